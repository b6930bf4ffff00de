import {
  type ColumnId,
  type ColumnIds,
  column,
  columnsOf,
  type Expression,
  infix,
  isDeterministic,
  labelOf,
  NULL_SAFE_EQUAL,
} from '../expression.ts';
import type { Assignment, Join, JoinKey, PlanNode } from '../plan.ts';
import { extend, outputsOf, rewriteBottomUp } from '../plan-tree.ts';

/** The columns that one side of a join gives, and the keys that it must compute. */
type Side = { readonly outputs: ReadonlySet<ColumnId>; readonly computed: Assignment[] };

const sideOf = (plan: PlanNode): Side => ({ outputs: new Set(outputsOf(plan)), computed: [] });

function withKeys(join: Join, ids: ColumnIds): Join {
  const [left, right] = [sideOf(join.left), sideOf(join.right)];
  const isFrom = (side: Side, expression: Expression): boolean => {
    const columns = columnsOf(expression);
    return columns.length > 0 && columns.every((id) => side.outputs.has(id));
  };
  const columnFor = (side: Side, expression: Expression): ColumnId => {
    if (expression.kind === 'column') return expression.id;
    const id = ids.create(labelOf(columnsOf(expression)[0] as ColumnId));
    side.computed.push({ id, expression });
    return id;
  };

  const keys: JoinKey[] = [];
  const conditions = join.conditions.map((condition) => {
    if (condition.kind !== 'operator' || !isDeterministic(condition)) return condition;
    const nullSafe = condition.op === NULL_SAFE_EQUAL;
    // With `=`, a mark join's answer depends on NULLs and on emptiness anywhere in its right side.
    if (!nullSafe && (condition.op !== '=' || join.type === 'mark')) return condition;
    const [first, second] = condition.args as [Expression, Expression];
    const [ofLeft, ofRight] = isFrom(left, first) ? [first, second] : [second, first];
    if (!isFrom(left, ofLeft) || !isFrom(right, ofRight)) return condition;
    const key = { left: columnFor(left, ofLeft), right: columnFor(right, ofRight), nullSafe };
    keys.push(key);
    return infix(condition.op, [column(key.left), column(key.right)]);
  });
  return {
    ...join,
    left: extend(join.left, left.computed),
    right: extend(join.right, right.computed),
    conditions,
    keys,
  };
}

/** Finds each join's equality keys, and has its inputs compute those that are not plain columns. */
export function findJoinKeys(plan: PlanNode, ids: ColumnIds): PlanNode {
  return rewriteBottomUp(plan, (node) => (node.kind === 'join' ? withKeys(node, ids) : node));
}
