import { groupBy, sumBy } from '../../../base/index.ts';
import { displayLocation, listIcebergFiles, type OpenTable, type PlanContext } from '../../../connectors/index.ts';
import { rowsAsQuery, textColumns } from '../../sql/rows-as-query.ts';
import type { Outcome } from '../context.ts';
import { counts } from '../show/show-table.ts';

export async function showFiles(table: OpenTable['table'], context: PlanContext): Promise<Outcome> {
  const files = await listIcebergFiles(table, context);
  const rows = files.map(({ location, size, partition }) => [displayLocation(location), size, partition]);
  const columns = [...textColumns('path'), ...counts('size'), ...textColumns('partition')];
  return { query: `FROM (${rowsAsQuery(columns, rows)}) ORDER BY 3, 1` };
}

/** The rows are those of the data files, before any delete files apply. */
export async function showPartitions(table: OpenTable['table'], context: PlanContext): Promise<Outcome> {
  const groups = groupBy(await listIcebergFiles(table, context), ({ partition }) => partition);
  const rows = [...groups].map(([partition, files]) => [
    partition,
    sumBy(files, (file) => file.rows ?? 0),
    files.length,
    sumBy(files, ({ size }) => size),
  ]);
  return {
    query: `FROM (${rowsAsQuery([...textColumns('partition'), ...counts('#rows', '#files', 'size')], rows)}) ORDER BY 1`,
  };
}
