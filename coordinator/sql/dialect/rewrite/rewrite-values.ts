import { quoteName } from '../../../../base/index.ts';
import type { Source, Span } from '../source.ts';
import { fragment, type Sql, separated, sequence } from '../sql.ts';
import { aliasAfter } from '../syntax/expression-syntax.ts';
import { ExpressionParser } from '../syntax/parse-expression.ts';
import { rewriteClause } from './rewrite-parts.ts';
import { scopeOfResult } from './rewrite-sort-key.ts';
import type { Scope } from './scope.ts';

/** Impala lets the rows stand in a further pair of brackets. */
function rowsOf(source: Source, list: Span): Span[] {
  const rows = source.items(list);
  const inner = rows.length === 1 && source.isImpala ? source.items(source.inside(list.start)) : [];
  const isRow = ({ start, end }: Span): boolean =>
    source.is(start, '(') && source.inside(start).end === end - 1 && !source.is(start + 1, 'SELECT');
  return inner.length > 0 && inner.every(isRow) ? inner : rows;
}

/** An item's value, and the position of its alias. */
function splitItem(item: Span, source: Source): { value: Span; aliasAt: number | undefined } {
  const node = item.end - item.start > 1 ? new ExpressionParser(source, item.end).expression(item.start) : undefined;
  const aliasAt = node && aliasAfter(node, item, source);
  return { value: node && aliasAt !== undefined ? node : item, aliasAt };
}

/** Impala names the columns of VALUES by the first row: by an item's alias, or else as it is written. */
export async function rewriteValues(span: Span, scope: Scope): Promise<Sql> {
  const { source } = scope;
  const [end = span.end] = source.find(span, (index) => source.is(index, 'ORDER', 'LIMIT', 'OFFSET'));
  const rows = rowsOf(source, { start: span.start + 1, end });
  const itemsOf = ({ start }: Span): Array<ReturnType<typeof splitItem>> =>
    source.items(source.inside(start)).map((item) => splitItem(item, source));
  const isRow = (row: Span): boolean => source.is(row.start, '(') && source.inside(row.start).end === row.end - 1;
  const header = rows[0] && rows.every(isRow) ? itemsOf(rows[0]) : [];
  if (!header.some(({ aliasAt }) => source.isImpala || aliasAt !== undefined)) {
    const rest = { start: span.start + 1, end: span.end };
    return source.copy(span, [[rest, await rewriteClause(rest, scope)]]);
  }

  const rewriteRow = async (row: Span): Promise<Sql> =>
    fragment`(${separated(await Promise.all(itemsOf(row).map(({ value }) => rewriteClause(value, scope))))})`;
  const names = header.map(({ value, aliasAt }, index) => {
    if (aliasAt !== undefined) return source.aliasAt(aliasAt);
    return source.isImpala ? quoteName(source.written(value)) : `col${index}`;
  });
  const values = separated(await Promise.all(rows.map(rewriteRow)));
  const query = fragment`SELECT * FROM (VALUES ${values}) AS _values(${separated(names)})`;
  const modifiers = await rewriteClause({ start: end, end: span.end }, scopeOfResult(query, end, scope));
  return source.standingFor(span, sequence([query, ' ', modifiers]));
}
