import { quoteText } from '../../../base/index.ts';
import { INFORMATION_TABLES, listedDatabases } from '../../analyzer/information-schema.ts';
import { TABLE_FUNCTIONS } from '../../analyzer/table-functions.ts';
import { DEFAULT_DATABASE, INFORMATION_SCHEMA, TEMPORARY_DATABASE } from '../../catalog/definitions.ts';
import { currentDatabase, type DatabasePlace, locate, locateDatabase, relationAt } from '../../catalog/locate.ts';
import type { TokenReader } from '../../sql/parser/token-reader.ts';
import { rowsAsQuery } from '../../sql/rows-as-query.ts';
import { textColumns } from '../../sql/text-columns.ts';
import type { DdlContext, Outcome } from '../ddl/context.ts';
import { requireDatabase } from '../ddl/names.ts';
import { describe } from './describe.ts';
import { findDescribed } from './described.ts';
import { createStatementOf } from './show-create.ts';
import { filesQuery } from './show-files.ts';
import { columnStatisticsQuery, partitionsQuery, tableFilesQuery } from './show-table.ts';

type Listing = (reader: TokenReader, ddl: DdlContext) => Promise<string>;

/** Ends a statement that may have a pattern: Impala's `*` and `|`, and `%` as well. Gives what sorts and filters its rows. */
function readPattern(reader: TokenReader): (columns: string[], rows: ReadonlyArray<readonly unknown[]>) => string {
  const pattern = reader.accept('LIKE') || reader.next?.kind === 'string' ? reader.text('a pattern in quotes') : '*';
  reader.end();
  const choices = pattern.split('|').map((choice) => choice.trim().replace(/[!_]/g, '!$&').replaceAll('*', '%'));
  const condition = choices.map((choice) => `name ILIKE ${quoteText(choice)} ESCAPE '!'`).join(' OR ');
  return (columns, rows) =>
    `SELECT DISTINCT * FROM (${rowsAsQuery(textColumns(...columns), rows)}) WHERE ${condition} ORDER BY 1`;
}

async function tablesOfSource(source: string, prefix: readonly string[], ddl: DdlContext): Promise<string[][]> {
  const { pool } = ddl.queryEnvironment(ddl.context).catalog;
  return (await pool.named(ddl.sourceUrls, source)).listTables(prefix, ddl.context);
}

async function namesIn(place: DatabasePlace, onlyViews: boolean, ddl: DdlContext): Promise<string[]> {
  if (place.kind === 'source') {
    const paths = onlyViews ? [] : await tablesOfSource(place.source, place.path, ddl);
    return paths.map((path) => path.slice(place.path.length).join('.'));
  }
  if (place.database === INFORMATION_SCHEMA) return [...INFORMATION_TABLES];
  const { relations } = await requireDatabase(place.database, ddl);
  return relations.filter(({ kind }) => !onlyViews || kind === 'view').map(({ name }) => name);
}

/** Each by the name that a query can use from where the listing was asked for. */
async function tablesQuery(reader: TokenReader, onlyViews: boolean, ddl: DdlContext): Promise<string> {
  const path = reader.accept('IN', 'FROM') && reader.path("a database's or a source's name");
  const listing = readPattern(reader);
  const names = await namesIn(path ? await locateDatabase(path, ddl) : await currentDatabase(ddl), onlyViews, ddl);
  const temporary = path ? [] : await namesIn({ kind: 'own', database: TEMPORARY_DATABASE }, onlyViews, ddl);
  const showsSources = !path && !onlyViews && ddl.database === DEFAULT_DATABASE && ddl.settings.dialect === 'standard';
  const ofSources = await Promise.all(
    Object.keys(showsSources ? ddl.sourceUrls : {}).map(async (source) =>
      (await tablesOfSource(source, [], ddl)).map((table) => [source, ...table].join('.')),
    ),
  );
  return listing(
    ['name'],
    [...names, ...temporary, ...ofSources.flat()].map((name) => [name]),
  );
}

const databasesQuery: Listing = async (reader, ddl) => {
  const source = reader.accept('IN', 'FROM') && reader.name("a source's name");
  const listing = readPattern(reader);
  const rows = source
    ? (await tablesOfSource(source, [], ddl)).map(([name]) => [name, ''])
    : listedDatabases(await ddl.tables.databases()).map(({ name, comment = '' }) => [name, comment]);
  return listing(['name', 'comment'], rows);
};

const sourcesQuery: Listing = async (reader, ddl) => {
  const listing = readPattern(reader);
  const { pool } = ddl.queryEnvironment(ddl.context).catalog;
  const rows = Object.keys(ddl.sourceUrls).map(async (name) => [
    name,
    (await pool.named(ddl.sourceUrls, name)).displayUrl,
  ]);
  return listing(['name', 'url'], await Promise.all(rows));
};

const functionsQuery: Listing = async (reader, ddl) => {
  reader.accept('IN _IMPALA_BUILTINS');
  const listing = readPattern(reader);
  const { binder } = ddl.queryEnvironment(ddl.context).catalog;
  const own =
    "(SELECT to_json(list(DISTINCT function_name)) FROM duckdb_functions() WHERE function_type IN ('scalar', 'aggregate', 'window', 'macro') AND function_name SIMILAR TO '[a-z]\\w*')";
  const { addedFunctionNames } = await import('../../sql/dialect/function-names.ts');
  const names = [
    ...(JSON.parse(await binder.evaluate(own, ddl.context.statement)) as string[]),
    ...addedFunctionNames(ddl.settings.dialect),
    ...TABLE_FUNCTIONS,
  ];
  return listing(
    ['name'],
    names.map((name) => [name]),
  );
};

/** Of a table, or else of a folder. */
const anyFilesQuery: Listing = async (reader, ddl) => {
  const isGiven = reader.accept('IN', 'FROM') !== undefined;
  const isText = reader.next?.kind === 'string';
  const path = isGiven && !isText ? reader.path("a table's name, or a path in quotes") : [];
  const [first = '', ...rest] = path;
  const place = path.length > 0 && first.toLowerCase() !== 'dfs' ? await locate(path, ddl) : undefined;
  if (place && (rest.length > 0 || place.kind === 'source' || (await relationAt(place, ddl))))
    return tableFilesQuery(reader, path, ddl);
  const location = isGiven && isText ? reader.text() : (path.at(-1) ?? '.');
  reader.end();
  return filesQuery(location, ddl.context);
};

const createQuery: Listing = async (reader, ddl) => {
  const path = reader.path();
  reader.end();
  return rowsAsQuery(textColumns('result'), [
    [createStatementOf(await findDescribed(path, ddl), ddl.settings.dialect)],
  ]);
};

const LISTINGS: Readonly<Record<string, Listing>> = {
  DATABASES: databasesQuery,
  SCHEMAS: databasesQuery,
  TABLES: (reader, ddl) => tablesQuery(reader, false, ddl),
  VIEWS: (reader, ddl) => tablesQuery(reader, true, ddl),
  PARTITIONS: (reader, ddl) => partitionsQuery(reader, true, ddl),
  FILES: anyFilesQuery,
  'CREATE TABLE': createQuery,
  'CREATE VIEW': createQuery,
  'TABLE STATS': (reader, ddl) => partitionsQuery(reader, false, ddl),
  'COLUMN STATS': columnStatisticsQuery,
  SOURCES: sourcesQuery,
  FUNCTIONS: functionsQuery,
};

export async function show(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  if (reader.accept('COLUMNS IN', 'COLUMNS FROM')) return describe(reader, ddl);
  const subjects = Object.keys(LISTINGS);
  const subject = reader.accept(...subjects) ?? reader.expected(`${subjects.join(', ')} or QUERIES`);
  return { query: await (LISTINGS[subject] as Listing)(reader, ddl) };
}
