import { rm } from 'node:fs/promises';
import { forgetCached } from '../../../base/caches.ts';
import { invalid, quoteName } from '../../../base/index.ts';
import { findTableFormat } from '../../../connectors/index.ts';
import { bytesOf } from '../../analyzer/stored-table.ts';
import { allColumnsOf, foldersOf, type Statistics } from '../../catalog/definitions.ts';
import { locate } from '../../catalog/locate.ts';
import { asTable, type FoundTable } from '../../catalog/table-target.ts';
import type { Command, DdlContext } from '../context.ts';
import { columnsOfQuery, rowsOfQuery } from '../subqueries.ts';
import { listTable, updateRelation } from './change-table.ts';
import { indexOfColumn } from './columns.ts';
import { requireRelation, sqlOfPlace } from './names.ts';

async function measure(found: FoundTable, names: readonly string[], ddl: DdlContext): Promise<Statistics> {
  const table = sqlOfPlace(found.place);
  const listed = findTableFormat(found.relation.format.name) ? [] : await listTable(found, ddl);
  const items = names.flatMap((name, at) => [
    `approx_count_distinct(${quoteName(name)}) AS d${at}`,
    `count(${quoteName(name)}) AS n${at}`,
  ]);
  const [totals = {}] = await rowsOfQuery(`SELECT ${['count(*) AS total', ...items].join(', ')} FROM ${table}`, ddl);
  const keys = found.relation.partitionColumns.map(({ name }) => `CAST(${quoteName(name)} AS VARCHAR)`).join(', ');
  const groups = keys
    ? await rowsOfQuery(`SELECT [${keys}] AS key, count(*) AS total FROM ${table} GROUP BY ALL`, ddl)
    : [];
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

export const computeStats: Command<'computeStats'> = async ({ path, columns: wanted }, ddl) => {
  const found = asTable(await requireRelation(path, ddl));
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
};

export const dropStats: Command<'dropStats'> = async ({ path }, ddl) => {
  const found = asTable(await requireRelation(path, ddl));
  await updateRelation(found, ddl, (table) => Object.assign(table, { statistics: undefined }));
};

/** Files are listed for each query, so this only frees caches. */
export const refresh: Command<'refresh'> = async ({ path }, ddl) => {
  const place = path && (await locate(path, ddl));
  if (place?.kind === 'source') await columnsOfQuery(`FROM ${sqlOfPlace(place)}`, ddl, 'standard');
  const relation = path && place?.kind === 'own' ? (await requireRelation(path, ddl)).relation : undefined;
  if (relation?.kind === 'table') {
    forgetCached(foldersOf(relation));
    return;
  }
  forgetCached();
  if (!path) await rm(ddl.context.stateDirectory, { recursive: true, force: true, maxRetries: 3 });
};
