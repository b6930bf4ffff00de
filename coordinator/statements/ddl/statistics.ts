import { rm } from 'node:fs/promises';
import { forgetCached } from '../../../base/caches.ts';
import { quoteName } from '../../../base/index.ts';
import { bytesOf } from '../../analyzer/stored-table.ts';
import { allColumnsOf, type Statistics, type TableDefinition } from '../../catalog/definitions.ts';
import { locate } from '../../catalog/locate.ts';
import type { Found } from '../../catalog/table-target.ts';
import type { TokenReader } from '../../sql/parser/token-reader.ts';
import { listTable, updateRelation } from './change-table.ts';
import { indexOfColumn } from './columns.ts';
import { columnsOfQuery, type DdlContext, invalid, type Outcome } from './context.ts';
import { requireRelation, requireTable, sqlOfPlace } from './names.ts';
import { readPartitionSpec, selects } from './partitions.ts';

async function measure(
  { place, relation }: Found<TableDefinition>,
  names: readonly string[],
  ddl: DdlContext,
): Promise<Statistics> {
  const table = sqlOfPlace(place);
  const listed = await listTable({ place, relation }, ddl);
  const items = names.flatMap((name, at) => [
    `approx_count_distinct(${quoteName(name)}) AS d${at}`,
    `count(${quoteName(name)}) AS n${at}`,
  ]);
  const [totals = {}] = await ddl.rows(`SELECT ${['count(*) AS total', ...items].join(', ')} FROM ${table}`);
  const keys = relation.partitionColumns.map(({ name }) => `CAST(${quoteName(name)} AS VARCHAR)`).join(', ');
  const groups = keys ? await ddl.rows(`SELECT [${keys}] AS key, count(*) AS total FROM ${table} GROUP BY ALL`) : [];
  const rowsByKey = new Map(groups.map(({ key, total }) => [JSON.stringify(key), Number(total)]));
  const rows = Number(totals.total);
  return {
    rows,
    bytes: bytesOf(listed),
    columns: names.map((name, at) => {
      const present = Number(totals[`n${at}`]);
      return { name, distinct: Math.min(present, Number(totals[`d${at}`])), nulls: rows - present };
    }),
    partitions: listed.map((partition) => ({
      values: partition.values,
      rows: keys ? (rowsByKey.get(JSON.stringify(partition.values)) ?? 0) : rows,
      bytes: bytesOf([partition]),
    })),
  };
}

async function compute(
  path: readonly string[],
  wanted: readonly string[] | undefined,
  ddl: DdlContext,
): Promise<Outcome> {
  const found = await requireTable(path, ddl);
  const columns = allColumnsOf(found.relation);
  const names = wanted?.map(
    (name) =>
      columns[indexOfColumn(columns, name)]?.name ?? invalid(`${found.relation.name} has no column named ${name}`),
  );
  const statistics = await measure(found, names ?? columns.map(({ name }) => name), ddl);
  await updateRelation(found, ddl, (table) => {
    const others = table.statistics?.columns.filter(({ name }) => indexOfColumn(statistics.columns, name) < 0) ?? [];
    table.statistics = { ...statistics, columns: [...others, ...statistics.columns] };
  });
  return { info: `Counted ${statistics.rows} rows` };
}

/** What follows COMPUTE. The whole table is counted, even for one partition. */
export function computeStatistics(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  reader.expect('STATS', 'INCREMENTAL STATS');
  const path = reader.path();
  if (reader.accept('PARTITION')) readPartitionSpec(reader);
  const columns = reader.sees('(') ? reader.list(() => reader.name("a column's name")) : undefined;
  reader.end();
  return compute(path, columns, ddl);
}

/** What follows ANALYZE. */
export function analyze(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  reader.accept('TABLE');
  const path = reader.path();
  if (reader.accept('COMPUTE STATISTICS')) reader.accept('FOR COLUMNS', 'FOR ALL COLUMNS');
  reader.end();
  return compute(path, undefined, ddl);
}

export async function dropStatistics(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  const path = reader.path();
  if (reader.accept('PARTITION')) readPartitionSpec(reader);
  reader.end();
  await updateRelation(await requireTable(path, ddl), ddl, (table) => Object.assign(table, { statistics: undefined }));
  return {};
}

/** The count of a partition's rows, while its files have the size that they had when it was made. */
export function countedRows(
  statistics: Statistics | undefined,
  values: ReadonlyArray<string | null>,
  bytes: number,
): number | undefined {
  return bytes === 0 && statistics
    ? 0
    : statistics?.partitions.find((one) => one.bytes === bytes && selects(values, one.values))?.rows;
}

/** What follows REFRESH, INVALIDATE METADATA or MSCK REPAIR. Files are listed for each query, so this only frees caches. */
export async function refresh(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  reader.accept('TABLE');
  const path = reader.next && reader.path();
  if (reader.accept('PARTITION')) readPartitionSpec(reader);
  reader.end();
  const place = path && (await locate(path, ddl));
  if (place?.kind === 'source') await columnsOfQuery(`FROM ${sqlOfPlace(place)}`, ddl, 'standard');
  const relation = path && place?.kind === 'own' ? (await requireRelation(path, ddl)).relation : undefined;
  if (relation?.kind === 'table') {
    forgetCached([relation.location, ...relation.partitions.flatMap(({ location }) => location ?? [])]);
    return {};
  }
  forgetCached();
  if (!path) await rm(ddl.context.stateDirectory, { recursive: true, force: true, maxRetries: 3 });
  return {};
}
