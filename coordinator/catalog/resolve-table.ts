import type { ResolveRequest, Table } from '../../connectors/connector.ts';
import type { PlanContext } from '../../connectors/context.ts';
import { resolveFiles } from '../../connectors/files/index.ts';
import { absoluteLocation, checkPermission, displayLocation, storageFor } from '../../connectors/storage/index.ts';
import { messageOf, SpringbokError } from '../../kernel/index.ts';
import { checkResolved } from '../access/check-query.ts';
import type { Binder } from '../sql/binder.ts';
import { rowsAsQuery } from '../sql/rows-as-query.ts';
import type { FunctionTarget, NamedTarget } from '../sql/table-references.ts';
import { findSourceName, type SourcePool, type SourceUrls } from './sources.ts';

export interface Catalog extends ResolveRequest {
  readonly binder: Binder;
  readonly pool: SourcePool;
  readonly sourceUrls: SourceUrls;
  readonly context: PlanContext;
}

/** A table, or a query that stands in its place, and the name that it goes by if it has no alias. */
export type Resolved = { readonly name: string } & ({ readonly table: Table } | { readonly query: string });

const FORMAT_BY_FUNCTION: ReadonlyMap<string, string> = new Map([
  ['read_parquet', 'parquet'],
  ['parquet_scan', 'parquet'],
  ['read_csv', 'csv'],
  ['read_csv_auto', 'csv'],
  ['read_json', 'json'],
  ['read_json_auto', 'json'],
  ['read_ndjson', 'json'],
  ['read_ndjson_auto', 'json'],
  ['read_excel', 'excel'],
  ['read_xlsx', 'excel'],
  ['read_avro', 'avro'],
]);

const SHEETS_FUNCTION = 'excel_sheets';

export function isTableFunction(name: string): boolean {
  return FORMAT_BY_FUNCTION.has(name) || name === SHEETS_FUNCTION;
}

/** `sales` for `data/sales.csv.gz`, `data/sales/` and `data/sales/*.parquet`. */
function stemOf(location: string): string {
  const stems = displayLocation(location)
    .split('/')
    .map((part) => part.split('.', 1)[0]);
  return stems.findLast((stem) => stem && !/[*?[{]/.test(stem)) ?? 'files';
}

async function resolveName({ path, isQuoted }: NamedTarget, catalog: Catalog): Promise<Resolved> {
  const { pool, sourceUrls, context, mentionedNames } = catalog;
  const [first = '', ...rest] = path;
  const location = rest.length === 0 && isQuoted ? first : first.toLowerCase() === 'dfs' ? rest.join('.') : '';
  if (location) {
    const table = await resolveFiles({ locations: [location], options: {}, mentionedNames }, context);
    return { table, name: stemOf(location) };
  }
  if (rest.length === 0 || !findSourceName(sourceUrls, first)) {
    const sources = Object.keys(sourceUrls).join(', ') || 'none';
    const hint = `Put a file's or folder's path in single quotes, or start with a source's name (sources: ${sources})`;
    throw new SpringbokError('NOT_FOUND', `There is no table named ${path.join('.')}. ${hint}`);
  }
  const source = await pool.named(sourceUrls, first);
  return { table: await source.resolve(rest, { mentionedNames }, context), name: rest.at(-1) ?? first };
}

async function valueOfArgument(sql: string, target: FunctionTarget, { binder, context }: Catalog): Promise<unknown> {
  // A bare word, as in `types = {id: VARCHAR}`, is text.
  const quoted = sql.replace(/^[a-z_]\w*$/i, (word) => (/^(true|false|null)$/i.test(word) ? word : `'${word}'`));
  const expression = `to_json(${quoted})`;
  try {
    const query = `SELECT ${expression}`;
    if (context.access) checkResolved(query, await binder.parse(query, context.statement), []);
    return JSON.parse(await binder.evaluate(expression, context.statement));
  } catch (error) {
    context.signal.throwIfAborted();
    const cause = messageOf(error).split('\n', 1)[0];
    throw new SpringbokError('INVALID_QUERY', `The arguments of ${target.name} must be constants: ${cause}`);
  }
}

async function sheetsQuery(location: string, context: PlanContext): Promise<string> {
  const absolute = absoluteLocation(location, context.workingDirectory);
  const file = await (await storageFor(absolute)).stat(absolute, context);
  if (file?.kind !== 'file') throw new SpringbokError('NOT_FOUND', `There is no file at ${displayLocation(absolute)}`);
  await checkPermission(file, context);
  const { listSheets } = await import('../../connectors/formats/excel/index.ts');
  const columns = Object.entries({ name: 'VARCHAR', position: 'INTEGER', hidden: 'BOOLEAN', range: 'VARCHAR' });
  return rowsAsQuery(
    columns.map(([name, type]) => ({ name, type })),
    (await listSheets(file, context)).map(({ name, position, hidden, range }) => [name, position, hidden, range]),
  );
}

async function resolveFunction(target: FunctionTarget, catalog: Catalog): Promise<Resolved> {
  const { name, positional, named } = target;
  const { context, mentionedNames } = catalog;
  const locations = positional.length === 1 ? [await valueOfArgument(positional[0] ?? '', target, catalog)].flat() : [];
  if (locations.length === 0 || !locations.every((location) => typeof location === 'string')) {
    throw new SpringbokError('INVALID_QUERY', `${name} takes a path or a list of paths, then options as name => value`);
  }
  if (name === SHEETS_FUNCTION) {
    if (locations.length > 1 || named.length > 0) throw new SpringbokError('INVALID_QUERY', `${name} takes one path`);
    return { name, query: await sheetsQuery(locations[0] ?? '', context) };
  }
  const entries = await Promise.all(
    named.map(async ([key, sql]) => [key, await valueOfArgument(sql, target, catalog)]),
  );
  const request = {
    locations,
    format: FORMAT_BY_FUNCTION.get(name),
    options: Object.fromEntries(entries),
    mentionedNames,
  };
  return { name, table: await resolveFiles(request, context) };
}

export function resolveTable(target: NamedTarget | FunctionTarget, catalog: Catalog): Promise<Resolved> {
  return target.kind === 'name' ? resolveName(target, catalog) : resolveFunction(target, catalog);
}
