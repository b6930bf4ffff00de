import { columnsOf, type Expression, isDeterministic } from '../expression.ts';
import type { PlanNode, Project, Scan } from '../plan.ts';
import { filtered, idsOf, rewriteBottomUp } from '../plan-tree.ts';

function reachesScan(node: PlanNode): node is Scan | Project {
  return node.kind === 'scan' || (node.kind === 'project' && reachesScan(node.input));
}

function push(node: PlanNode, predicates: readonly Expression[]): PlanNode {
  if (!reachesScan(node)) return filtered(node, predicates);
  const computed = new Set(node.kind === 'project' ? idsOf(node.computed) : []);
  const passes = (predicate: Expression): boolean =>
    isDeterministic(predicate) && !columnsOf(predicate).some((id) => computed.has(id));
  const [below, above] = [predicates.filter(passes), predicates.filter((predicate) => !passes(predicate))];
  if (node.kind === 'scan') return filtered({ ...node, predicates: [...node.predicates, ...below] }, above);
  return filtered({ ...node, input: push(node.input, below) }, above);
}

/** The optimiser has moved each filter as far down as it may go. This makes those that reached a table part of its scan. */
export function pushFiltersIntoScans(plan: PlanNode): PlanNode {
  return rewriteBottomUp(plan, (node) => (node.kind === 'filter' ? push(node.input, node.predicates) : node));
}
