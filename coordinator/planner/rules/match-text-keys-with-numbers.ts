import { type ExpressionSyntax, type QuerySyntax, visitSyntax } from '../../sql/syntax-tree.ts';
import { type ColumnId, cast, type Expression, infix, operator, rewrite, toSql } from '../expression.ts';
import type { Join, PlanNode } from '../plan.ts';
import { rewriteBottomUp, unique } from '../plan-tree.ts';

const NUMBER_TYPE = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\(\d+,\d+\)|FLOAT|DOUBLE)$/;

/** Notes, for each column that holds a table's text unchanged, the names of the table columns that it comes from. */
function noteTextColumns(node: PlanNode, found: Map<ColumnId, string[]>): PlanNode {
  const branches = node.kind === 'shared' ? [node.definition] : node.kind === 'setOperation' ? node.branches : [];
  if (node.kind === 'scan') {
    for (const { id, source } of node.columns)
      if (source.type === 'VARCHAR') found.set(id, [source.name.toLowerCase()]);
  } else if (node.kind === 'shared' || node.kind === 'setOperation') {
    node.outputs.forEach((id, index) => {
      const names = branches.flatMap(({ columns }) => found.get(columns[index] ?? '') ?? []);
      if (names.length > 0) found.set(id, unique(names));
    });
  }
  return node;
}

/**
 * Tells whether the statement itself casts a column of one of these names. The optimised SQL spells the kernel's own
 * casts in the same way, and one that the user wrote must keep its meaning.
 */
function explicitCastsIn(syntax: QuerySyntax): (names: readonly string[]) => boolean {
  const castNames = new Set<string>();
  const aliases = new Set<string>();
  visitSyntax(syntax, (node) => {
    const { class: kind, child, alias } = node as Partial<ExpressionSyntax>;
    if (kind === 'CAST' && child?.column_names) castNames.add(child.column_names.at(-1)?.toLowerCase() ?? '');
    const own = [kind === 'COLUMN_REF' ? alias : undefined, node.column_name_alias, node.aliases].flat();
    for (const name of own) if (typeof name === 'string') aliases.add(name.toLowerCase());
  });
  const castsAnAlias = [...castNames].some((name) => aliases.has(name));
  return (names) => castsAnAlias || names.some((name) => castNames.has(name));
}

/** The number that a text spells, or NULL. A plain cast would fail at `TEMP`, and round `1.5` to match 2. */
function numberSpelledBy(text: Expression, type: string): Expression {
  const number = cast(text, type, true);
  if (type === 'DOUBLE' || type === 'FLOAT') return number;
  const isExact = infix('=', [cast(text, 'DOUBLE', true), cast(number, 'DOUBLE')]);
  return operator('CASE', 'CASE WHEN ', isExact, ' THEN ', number, ' END');
}

/** Lets a key that is text in one source and a number in another join: text that is not the number matches nothing. */
export function matchTextKeysWithNumbers(plan: PlanNode, syntax: QuerySyntax): PlanNode {
  const textColumns = new Map<ColumnId, string[]>();
  rewriteBottomUp(plan, (node) => noteTextColumns(node, textColumns));
  if (textColumns.size === 0) return plan;
  const isCastByUser = explicitCastsIn(syntax);
  const replacements = new Map<string, Expression>();
  const replaced = (expression: Expression): Expression =>
    rewrite(expression, (part) => (part.kind === 'cast' ? replacements.get(toSql(part)) : undefined));

  const withLenientKeys = (join: Join): Join => ({
    ...join,
    conditions: join.conditions.map((condition) => {
      if (condition.kind !== 'operator' || condition.op !== '=') return condition;
      for (const key of condition.args) {
        if (key.kind !== 'cast' || key.isTry || key.args[0].kind !== 'column' || !NUMBER_TYPE.test(key.type)) continue;
        const names = textColumns.get(key.args[0].id);
        if (names && !isCastByUser(names)) replacements.set(toSql(key), numberSpelledBy(key.args[0], key.type));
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
