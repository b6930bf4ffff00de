import { isNumber } from '../../../base/index.ts';
import { type ColumnId, cast, type Expression, infix, operator, rewrite, toSql } from '../expression.ts';
import type { Join, PlanNode } from '../plan.ts';
import { rewriteBottomUp } from '../plan-tree.ts';
import { markedCastOf } from '../written-casts.ts';

/** Functions that give text if their first argument is text. */
const TEXT_FUNCTION =
  /^(\|\||->>|concat(_ws)?|[lr]?trim|[lr]pad|lower|upper|[lu]case|left|right|substr(ing)?|replace|translate|reverse|split_part|regexp_(extract|replace)|json_extract_string)$/;

function isText(expression: Expression, textColumns: ReadonlySet<ColumnId>): boolean {
  if (expression.kind === 'column') return textColumns.has(expression.id);
  if (expression.kind === 'constant') return expression.literal?.type === 'VARCHAR';
  if (expression.kind === 'cast') return expression.type === 'VARCHAR';
  const keepsType =
    expression.kind === 'call' ? TEXT_FUNCTION.test(expression.name) : ['CASE', 'COALESCE'].includes(expression.op);
  const typed = expression.kind === 'call' ? expression.args[0] : expression.args.at(-1);
  return keepsType && typed !== undefined && isText(typed, textColumns);
}

function noteTextColumns(node: PlanNode, found: Set<ColumnId>): PlanNode {
  if (node.kind === 'scan') {
    for (const { id, source } of node.columns) if (source.type === 'VARCHAR') found.add(id);
  } else if (node.kind === 'project') {
    for (const { id, expression } of node.computed) if (isText(expression, found)) found.add(id);
  } else if (node.kind === 'shared' || node.kind === 'setOperation') {
    const branches = node.kind === 'shared' ? [node.definition] : node.branches;
    for (const [index, id] of node.outputs.entries())
      if (branches.some(({ columns }) => found.has(columns[index] ?? ''))) found.add(id);
  }
  return node;
}

/** The number that a text spells, or NULL. A plain cast would fail at `TEMP`, and round `1.5` to match 2. */
function numberSpelledBy(text: Expression, type: string): Expression {
  const number = cast(text, type, true);
  if (type === 'DOUBLE' || type === 'FLOAT') return number;
  const isExact = infix('=', [cast(text, 'DOUBLE', true), cast(number, 'DOUBLE')]);
  return operator('CASE', 'CASE WHEN ', isExact, ' THEN ', number, ' END');
}

/**
 * Lets a key that is text in one source and a number in another join: text that is not the number matches nothing. A
 * cast that is marked as the user's keeps its meaning. Gives the same plan if it has no such key.
 */
export function matchTextKeysWithNumbers(plan: PlanNode): PlanNode {
  const textColumns = new Set<ColumnId>();
  rewriteBottomUp(plan, (node) => noteTextColumns(node, textColumns));
  const replacements = new Map<string, Expression>();
  const replaced = (expression: Expression): Expression =>
    rewrite(expression, (part) => (part.kind === 'cast' ? replacements.get(toSql(part)) : markedCastOf(part)));

  const withLenientKeys = (join: Join): Join => ({
    ...join,
    conditions: join.conditions.map((condition) => {
      if (condition.kind !== 'operator' || condition.op !== '=') return condition;
      for (const key of condition.args) {
        if (key.kind === 'cast' && !key.isTry && isNumber(key.type) && isText(key.args[0], textColumns))
          replacements.set(toSql(key), numberSpelledBy(key.args[0], key.type));
      }
      return replaced(condition);
    }),
  });
  // In a mark join a NULL key means "unknown", so NOT IN would silently lose the row.
  const joined = rewriteBottomUp(plan, (node) =>
    node.kind === 'join' && node.type !== 'mark' ? withLenientKeys(node) : node,
  );
  if (replacements.size === 0) return plan;
  // The optimiser copies a filter on one side's key to the other side, with the same cast.
  return rewriteBottomUp(joined, (node) =>
    node.kind === 'filter' ? { ...node, predicates: node.predicates.map(replaced) } : node,
  );
}
