import { quoteText } from '../../../base/index.ts';
import { INFORMATION_TABLES, listedDatabases } from '../../analyzer/information-schema.ts';
import { tableFunctions } from '../../analyzer/table-functions.ts';
import { DEFAULT_DATABASE, INFORMATION_SCHEMA, TEMPORARY_DATABASE } from '../../catalog/definitions.ts';
import { currentDatabase, type DatabasePlace, locateDatabase } from '../../catalog/locate.ts';
import { rowsAsQuery, textColumns } from '../../sql/rows-as-query.ts';
import type { Command, DdlContext, Outcome } from '../context.ts';
import { requireDatabase } from '../ddl/names.ts';

/** The rows whose names match, sorted. A pattern has Impala's `*` and `|`, and `%` as well. */
function listing(pattern: string, columns: readonly string[], rows: ReadonlyArray<readonly unknown[]>): Outcome {
  const choices = pattern.split('|').map((choice) => choice.trim().replace(/[!_]/g, '!$&').replaceAll('*', '%'));
  const condition = choices.map((choice) => `name ILIKE ${quoteText(choice)} ESCAPE '!'`).join(' OR ');
  const all = rowsAsQuery(textColumns(...columns), rows);
  return { query: `SELECT DISTINCT * FROM (${all}) WHERE ${condition} ORDER BY 1` };
}

function listNames(pattern: string, names: readonly string[]): Outcome {
  const rows = names.map((name) => [name]);
  return listing(pattern, ['name'], rows);
}

async function tablesOfSource(source: string, prefix: readonly string[], ddl: DdlContext): Promise<string[][]> {
  return (await ddl.pool.named(ddl.sourceUrls, source)).listTables(prefix, ddl.context);
}

async function namesIn(place: DatabasePlace, onlyViews: boolean, ddl: DdlContext): Promise<string[]> {
  if (place.kind === 'source') {
    const source = await ddl.pool.named(ddl.sourceUrls, place.source);
    if (onlyViews && place.path.length === 1)
      return [...((await source.listViews?.(place.path[0] ?? '', ddl.context)) ?? [])];
    const paths = onlyViews ? [] : await tablesOfSource(place.source, place.path, ddl);
    return paths.map((path) => path.slice(place.path.length).join('.'));
  }
  if (place.database === INFORMATION_SCHEMA) return [...INFORMATION_TABLES];
  const { relations } = await requireDatabase(place.database, ddl);
  return relations.filter(({ kind }) => !onlyViews || kind === 'view').map(({ name }) => name);
}

/** Lists each table by the name that a query can use from where the listing was asked for. */
export const showTables: Command<'showTables'> = async ({ path, onlyViews, pattern }, ddl) => {
  const names = await namesIn(path ? await locateDatabase(path, ddl) : await currentDatabase(ddl), onlyViews, ddl);
  const temporary = path ? [] : await namesIn({ kind: 'own', database: TEMPORARY_DATABASE }, onlyViews, ddl);
  const showsSources = !path && !onlyViews && ddl.database === DEFAULT_DATABASE && ddl.settings.dialect === 'standard';
  const ofSources = await Promise.all(
    Object.keys(showsSources ? ddl.sourceUrls : {}).map(async (source) =>
      (await tablesOfSource(source, [], ddl)).map((table) => [source, ...table].join('.')),
    ),
  );
  return listNames(pattern, [...names, ...temporary, ...ofSources.flat()]);
};

async function databasesOfSource(name: string, ddl: DdlContext): Promise<ReadonlyArray<string | undefined>> {
  const source = await ddl.pool.named(ddl.sourceUrls, name);
  return (
    source.listDatabases?.(ddl.context) ?? (await source.listTables([], ddl.context)).map(([database]) => database)
  );
}

export const showDatabases: Command<'showDatabases'> = async ({ source, pattern }, ddl) => {
  const rows = source
    ? (await databasesOfSource(source, ddl)).map((name) => [name, ''])
    : listedDatabases(await ddl.tables.databases()).map(({ name, comment = '' }) => [name, comment]);
  return listing(pattern, ['name', 'comment'], rows);
};

export const showSources: Command<'showSources'> = async ({ pattern }, { pool, sourceUrls }) => {
  const rows = Object.keys(sourceUrls).map(async (name) => [name, (await pool.named(sourceUrls, name)).displayUrl]);
  return listing(pattern, ['name', 'url'], await Promise.all(rows));
};

const KERNEL_FUNCTIONS = `(SELECT to_json(list(DISTINCT function_name)) FROM duckdb_functions()
  WHERE function_type IN ('scalar', 'aggregate', 'window', 'macro') AND function_name SIMILAR TO '[a-z]\\w*')`;

export const showFunctions: Command<'showFunctions'> = async ({ pattern }, { binder, context }) => {
  const { ADDED_FUNCTIONS } = await import('../../sql/dialect/functions/index.ts');
  const kernels: string[] = JSON.parse(await binder.evaluate(KERNEL_FUNCTIONS, context.statement));
  return listNames(pattern, [...kernels, ...ADDED_FUNCTIONS, ...tableFunctions()]);
};
