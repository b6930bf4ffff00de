import { columnsOf, type Expression, isDeterministic } from '../expression.ts';
import type { PlanNode } from '../plan.ts';
import { filtered, idsOf, rewriteBottomUp } from '../plan-tree.ts';

function reachesScan(node: PlanNode): boolean {
  return node.kind === 'scan' || (node.kind === 'project' && reachesScan(node.input));
}

function push(node: PlanNode, predicates: readonly Expression[]): PlanNode {
  if (node.kind === 'scan') {
    const scan = { ...node, predicates: [...node.predicates, ...predicates.filter(isDeterministic)] };
    return filtered(
      scan,
      predicates.filter((predicate) => !isDeterministic(predicate)),
    );
  }
  if (node.kind !== 'project' || !reachesScan(node)) return filtered(node, predicates);
  const computed = new Set(idsOf(node.computed));
  const passes = (predicate: Expression): boolean =>
    isDeterministic(predicate) && !columnsOf(predicate).some((id) => computed.has(id));
  return filtered(
    { ...node, input: push(node.input, predicates.filter(passes)) },
    predicates.filter((predicate) => !passes(predicate)),
  );
}

/** The optimiser has moved each filter as far down as it may go. This makes those that reached a table part of its scan. */
export function pushFiltersIntoScans(plan: PlanNode): PlanNode {
  return rewriteBottomUp(plan, (node) => (node.kind === 'filter' ? push(node.input, node.predicates) : node));
}
