import { invalid, SpringbokError, sameLetters } from '../../../base/index.ts';
import type { Ask, Dialect, TableName } from './dialect.ts';

function preferring(tables: TableName[], isBetter: (table: TableName) => boolean): TableName[] {
  return tables.some(isBetter) ? tables.filter(isBetter) : tables;
}

/** Finds `[schema, table]` or `[table]` in any letter case. The exact spelling wins. */
export async function findTable(
  source: string,
  path: readonly string[],
  dialect: Dialect,
  ask: Ask,
): Promise<TableName> {
  const typed = [source, ...path].join('.');
  const advice = `Write ${source}.<${dialect.schemaWord}>.<table>`;
  const wanted = path.at(-1);
  const schemas = path.length === 1 ? await dialect.catalog.defaultSchemas(ask) : path.slice(0, 1);
  if (wanted === undefined || path.length > 2 || schemas.length === 0) {
    throw new SpringbokError('NOT_FOUND', `${typed} does not name a table. ${advice}`);
  }
  const inSearchOrder = (tables: TableName[]): TableName[] =>
    schemas.flatMap((name) => tables.filter(({ schema }) => schema === name));

  // The server finds the exact spelling without reading its whole catalog.
  const exact = inSearchOrder(await dialect.catalog.tables(ask, wanted)).find(({ table }) => table === wanted);
  if (exact) return exact;

  const namesakes = (await dialect.catalog.tables(ask)).filter(({ table }) => sameLetters(table, wanted));
  const reachable =
    path.length === 1
      ? inSearchOrder(namesakes)
      : namesakes.filter(({ schema }) => sameLetters(schema, schemas[0] as string));
  const firstSchema = path.length === 1 ? reachable[0]?.schema : schemas[0];
  const inBestSchema = preferring(reachable, ({ schema }) => schema === firstSchema);
  const [found, ...others] = preferring(inBestSchema, ({ table }) => table === wanted);
  const listed = (tables: TableName[]): string =>
    tables.map(({ schema, table }) => `${source}.${schema}.${table}`).join(' or ');
  if (!found) {
    const suggestion = namesakes.length > 0 ? `. Did you mean ${listed(namesakes.slice(0, 3))}?` : '';
    throw new SpringbokError('NOT_FOUND', `Table ${typed} does not exist${suggestion}`);
  }
  if (others.length > 0) invalid(`${typed} could be ${listed([found, ...others])}. Use the exact spelling`);
  return found;
}
