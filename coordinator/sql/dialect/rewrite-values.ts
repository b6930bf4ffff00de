import { rewriteClause } from './rewrite-expression.ts';
import type { Scope } from './scope.ts';
import type { Source, Span } from './source.ts';
import { fragment, type Sql, separated, sequence } from './sql.ts';

/** Impala lets the rows stand in a further pair of brackets. */
function rowsOf(source: Source, list: Span): Span[] {
  const rows = source.items(list);
  const inner = rows.length === 1 && source.isImpala ? source.items(source.inside(list.start)) : [];
  const isRow = ({ start, end }: Span): boolean =>
    source.is(start, '(') && source.inside(start).end === end - 1 && !source.is(start + 1, 'SELECT');
  return inner.length > 0 && inner.every(isRow) ? inner : rows;
}

/** Impala names the columns of VALUES by aliases in the first row. */
export async function rewriteValues(span: Span, scope: Scope): Promise<Sql> {
  const { source } = scope;
  const [end = span.end] = source.find(span, (index) => source.is(index, 'ORDER', 'LIMIT', 'OFFSET'));
  const list = { start: span.start + 1, end };
  const rows = rowsOf(source, list);
  const isNamed = (item: Span): boolean => source.is(item.end - 2, 'AS');
  const header = rows[0] && source.is(rows[0].start, '(') ? source.items(source.inside(rows[0].start)) : [];
  if (!header.some(isNamed) && (rows[0]?.start ?? list.start) === list.start) {
    const rest = { start: list.start, end: span.end };
    return source.copy(span, [[rest, await rewriteClause(rest, scope)]]);
  }

  const rewriteItem = (item: Span): Promise<Sql> =>
    rewriteClause(isNamed(item) ? { ...item, end: item.end - 2 } : item, scope);
  const rewriteRow = async ({ start }: Span): Promise<Sql> =>
    fragment`(${separated(await Promise.all(source.items(source.inside(start)).map(rewriteItem)))})`;
  const names = header.map((item, index) => (isNamed(item) ? source.aliasAt(item.end - 1) : `col${index}`));
  const values = separated(await Promise.all(rows.map(rewriteRow)));
  const modifiers = await rewriteClause({ start: end, end: span.end }, scope);
  return source.standingFor(
    span,
    sequence([fragment`SELECT * FROM (VALUES ${values}) AS _values(${separated(names)}) `, modifiers]),
  );
}
