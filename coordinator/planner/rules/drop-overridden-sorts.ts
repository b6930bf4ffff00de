import type { PlanNode } from '../plan.ts';
import { rewriteBottomUp } from '../plan-tree.ts';

function unsorted(node: PlanNode): PlanNode {
  if (node.kind === 'sort') return node.input;
  return node.kind === 'project' || node.kind === 'filter' ? { ...node, input: unsorted(node.input) } : node;
}

/** A sort whose rows are only sorted again would cost an exchange for nothing. */
export function dropOverriddenSorts(plan: PlanNode): PlanNode {
  return rewriteBottomUp(plan, (node) => (node.kind === 'sort' ? { ...node, input: unsorted(node.input) } : node));
}
