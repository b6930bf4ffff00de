import type { ColumnId } from '../expression.ts';
import { columnsOf, type Expression } from '../expression.ts';
import type { PlanNode } from '../plan.ts';
import { rewriteBottomUp } from '../plan-tree.ts';

const SAFE_OPERATORS = ['=', '<>', '!=', '<', '<=', '>', '>=', 'IS NOT NULL'];

/** It cannot fail, so no other condition is there to guard it. */
function isPlainTest(predicate: Expression): boolean {
  return (
    predicate.kind === 'operator' &&
    SAFE_OPERATORS.includes(predicate.op) &&
    predicate.args.every((operand) => operand.kind === 'column' || columnsOf(operand).length === 0)
  );
}

function withoutNullTests(node: PlanNode, keys: readonly ColumnId[]): PlanNode {
  if (node.kind === 'project' && node.computed.length === 0)
    return { ...node, input: withoutNullTests(node.input, keys) };
  if (node.kind !== 'scan' || !node.table.readsInPlace || !node.predicates.every(isPlainTest)) return node;
  const isImplied = (test: Expression): boolean =>
    test.kind === 'operator' && test.op === 'IS NOT NULL' && columnsOf(test).some((id) => keys.includes(id));
  return { ...node, predicates: node.predicates.filter((test) => !isImplied(test)) };
}

/**
 * The optimiser writes `key IS NOT NULL` below a semi join, which drops those rows anyway. A fragment's kernel would take
 * that for a selective condition, and build its hash table from the larger side.
 */
export function dropImpliedNullTests(plan: PlanNode): PlanNode {
  return rewriteBottomUp(plan, (node) => {
    if (node.kind !== 'join' || (node.type !== 'semi' && node.type !== 'right_semi')) return node;
    const keys = node.keys.flatMap(({ left, right, nullSafe }) => (nullSafe ? [] : [left, right]));
    return { ...node, left: withoutNullTests(node.left, keys), right: withoutNullTests(node.right, keys) };
  });
}
