import { quoteName, quoteText } from '../../../base/index.ts';
import type { ScanRequest } from '../../contracts/connector.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { columnsIn, conjuncts, type Filter, type Literal } from '../../contracts/filter.ts';
import { listSql, type PathColumn } from '../partition-values.ts';

/** The indexes of the partitions whose values can satisfy the request. The kernel judges, so the meaning is the query's. */
export async function prunePartitions(
  count: number,
  pathColumns: readonly PathColumn[],
  { filters, predicates }: ScanRequest,
  context: ReadContext,
): Promise<number[]> {
  const names = new Set(pathColumns.map(({ name }) => name));
  const decidable = predicates.filter(({ columns }) => columns.length > 0 && columns.every((name) => names.has(name)));
  const conditions = [
    // A partition stays if the test fails on it: another condition may keep the query from ever meeting that failure.
    ...decidable.map(({ sql }) => `coalesce(TRY((${sql}) IS TRUE), true)`),
    ...conjuncts(filters).flatMap((filter) => impliedSql(filter, names) ?? []),
  ];
  if (conditions.length === 0 || count === 0) return Array.from({ length: count }, (_, index) => index);

  const used = new Set([...decidable.flatMap(({ columns }) => columns), ...filters.flatMap(columnsIn)]);
  const lists = pathColumns
    .filter(({ name }) => used.has(name))
    .map(({ name, type, values }) => `unnest(${listSql(values, type)}) AS ${quoteName(name)}`);
  // No folder's name holds a slash, so no partition has this name.
  const paths = `SELECT unnest(range(${count})) AS "/", ${lists.join(', ')}`;
  const sql = `SELECT CAST("/" AS INTEGER) AS file FROM (${paths}) WHERE ${conditions.join(' AND ')} ORDER BY 1`;
  return (await context.kernel.rows<{ file: number }>(sql, context.statement)).map(({ file }) => file);
}

/** A condition on the named columns alone that holds wherever the filter does, if there is one. */
function impliedSql(filter: Filter, names: ReadonlySet<string>): string | undefined {
  if ('filters' in filter) {
    const parts = filter.filters.flatMap((child) => impliedSql(child, names) ?? []);
    if (parts.length === 0 || (filter.kind === 'or' && parts.length < filter.filters.length)) return undefined;
    return `(${parts.join(` ${filter.kind} `)})`;
  }
  if (!names.has(filter.column[0])) return undefined;
  const column = quoteName(filter.column[0]);
  const constant = ({ type, text }: Literal): string => `CAST(${quoteText(text)} AS ${type})`;
  switch (filter.kind) {
    case 'compare':
      return `${column} ${filter.op} ${constant(filter.value)}`;
    case 'isNull':
      return `${column} IS NULL`;
    case 'isNotNull':
      return `${column} IS NOT NULL`;
    case 'in':
      return filter.values.length === 0
        ? `(${column} IS NULL AND false)`
        : `${column} IN (${filter.values.map(constant)})`;
    case 'notIn':
      return filter.values.length === 0 ? undefined : `${column} NOT IN (${filter.values.map(constant)})`;
  }
}
