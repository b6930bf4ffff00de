import { type ColumnId, column, columnsOf, type Expression, infix, NULL_SAFE_EQUAL, toSql } from '../expression.ts';
import type { Join, JoinKey, PlanNode } from '../plan.ts';
import { belowNarrowing, rewriteBottomUp } from '../plan-tree.ts';

const SAFE_OPERATORS = ['=', '<>', '!=', '<', '<=', '>', '>=', 'IS NOT NULL'];

/** A plain test cannot fail, so no other condition is there to guard it. */
function isPlainTest(predicate: Expression): boolean {
  return (
    predicate.kind === 'operator' &&
    SAFE_OPERATORS.includes(predicate.op) &&
    predicate.args.every((operand) => operand.kind === 'column' || columnsOf(operand).length === 0)
  );
}

function testsForNull(test: Expression, ids: readonly ColumnId[]): boolean {
  const operand = test.kind === 'operator' && test.op === 'IS NOT NULL' ? test.args[0] : undefined;
  return operand?.kind === 'column' && ids.includes(operand.id);
}

function withoutNullTests(node: PlanNode, keys: readonly ColumnId[]): PlanNode {
  if (node.kind === 'project' && node.computed.length === 0)
    return { ...node, input: withoutNullTests(node.input, keys) };
  if (node.kind !== 'scan' || !node.table.readsInPlace || !node.predicates.every(isPlainTest)) return node;
  return { ...node, predicates: node.predicates.filter((test) => !testsForNull(test, keys)) };
}

function isNeverNull(node: PlanNode, id: ColumnId): boolean {
  const scan = belowNarrowing(node);
  return scan.kind === 'scan' && scan.predicates.some((test) => testsForNull(test, [id]));
}

/** Where one side has no NULL key, `IS NOT DISTINCT FROM` is `=`, by which the kernel can filter the other side's scan. */
function withPlainEquality(join: Join): Join {
  const plain = join.keys.filter(
    ({ left, right, nullSafe }) => nullSafe && (isNeverNull(join.left, left) || isNeverNull(join.right, right)),
  );
  const equality = (op: string, { left, right }: JoinKey): Expression => infix(op, [column(left), column(right)]);
  return {
    ...join,
    keys: join.keys.map((key) => (plain.includes(key) ? { ...key, nullSafe: false } : key)),
    conditions: join.conditions.map((condition) => {
      const key = plain.find((one) => toSql(equality(NULL_SAFE_EQUAL, one)) === toSql(condition));
      return key ? equality('=', key) : condition;
    }),
  };
}

/**
 * The optimiser writes `key IS NOT NULL` below semi and anti joins, where those rows would match nothing anyway. A
 * fragment's kernel would take that for a selective condition, and build its hash table from the larger side.
 */
export function dropImpliedNullTests(plan: PlanNode): PlanNode {
  return rewriteBottomUp(plan, (node) => {
    if (node.kind !== 'join' || !['semi', 'right_semi', 'anti', 'right_anti'].includes(node.type)) return node;
    const join = withPlainEquality(node);
    const keys = join.keys.flatMap(({ left, right, nullSafe }) => (nullSafe ? [] : [left, right]));
    // An anti join keeps the unmatched rows of one side.
    const left = join.type === 'anti' ? join.left : withoutNullTests(join.left, keys);
    const right = join.type === 'right_anti' ? join.right : withoutNullTests(join.right, keys);
    return { ...join, left, right };
  });
}
