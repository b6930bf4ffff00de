import type { PlanContext } from '../../connectors/context.ts';
import { listFiles } from '../../connectors/files/index.ts';
import type { Column } from '../../kernel/index.ts';
import { rowsAsQuery } from '../sql/rows-as-query.ts';
import { findSourceName, type SourcePool, type SourceUrls } from './sources.ts';

export const textColumns = (...names: string[]): Column[] => names.map((name) => ({ name, type: 'VARCHAR' }));

export async function sourcesQuery(pool: SourcePool, urls: SourceUrls): Promise<string> {
  const rows = Object.keys(urls).map(async (name) => [name, (await pool.named(urls, name)).displayUrl]);
  return `${rowsAsQuery(textColumns('name', 'url'), await Promise.all(rows))} ORDER BY 1`;
}

/** The tables of one source, or of all. */
export async function tablesQuery(
  [sourceName, ...prefix]: readonly string[],
  pool: SourcePool,
  urls: SourceUrls,
  context: PlanContext,
): Promise<string> {
  const rows: string[][] = [];
  for (const name of sourceName === undefined ? Object.keys(urls) : [findSourceName(urls, sourceName) ?? sourceName]) {
    const paths = await (await pool.named(urls, name)).listTables(prefix, context);
    for (const [schema = '', ...table] of paths) rows.push([name, schema, table.join('.')]);
  }
  return `${rowsAsQuery(textColumns('source', 'schema', 'name'), rows)} ORDER BY ALL`;
}

export async function filesQuery(location: string, context: PlanContext): Promise<string> {
  const columns = [
    ...textColumns('name', 'kind'),
    { name: 'size', type: 'BIGINT' },
    { name: 'modified', type: 'TIMESTAMPTZ' },
  ];
  const rows = (await listFiles(location, context)).map(({ name, kind, size, modified }) => [
    name,
    kind,
    kind === 'file' ? size : null,
    modified === undefined ? null : new Date(modified),
  ]);
  return rowsAsQuery(columns, rows);
}
