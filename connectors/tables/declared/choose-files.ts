import type { Column } from '../../../base/index.ts';
import type { ScanRequest } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { PathValue } from '../partition-values.ts';
import { columnsIn, pruneFiles } from '../scan/prune-files.ts';
import type { DeclaredColumn, StoredFormat } from './declared-table.ts';
import { withOpenedFolders } from './opened-folders.ts';
import type { Partition } from './partitions.ts';
import { inspectStored, type StoredFile } from './stored-files.ts';

/** A table whose partitions' values are known, and whose files need not be until a scan keeps them. */
export interface PartitionedTable {
  readonly columns: readonly DeclaredColumn[];
  readonly partitionColumns: readonly Column[];
  readonly openedFolders?: readonly string[] | undefined;
  /** Of each partition, in their order. */
  readonly values: ReadonlyArray<readonly PathValue[]>;
  load(indexes: readonly number[], context: PlanContext): Promise<Partition[]>;
}

type PlacedFile = StoredFile & { readonly values: readonly PathValue[] };

/** Loads and inspects only the partitions that can match, and under a limit only the first that hold enough rows. */
export async function chooseFiles(
  table: PartitionedTable,
  request: ScanRequest,
  context: PlanContext,
): Promise<{ partitions: Partition[]; files: PlacedFile[] }> {
  const { columns, partitionColumns, values, openedFolders } = table;
  const pathColumns = partitionColumns.map((column, at) => ({
    ...column,
    values: values.map((own) => own[at] ?? null),
  }));
  const kept = values.length === 0 ? [] : await pruneFiles(values.length, pathColumns, request, context);
  const { limit, filters } = request;
  const keepsEveryRow = filters
    .flatMap(columnsIn)
    .every((name) => partitionColumns.some((column) => column.name === name));
  let missingRows = limit?.orderBy.length === 0 && keepsEveryRow ? limit.rows : Infinity;

  let partitions: Partition[] = [];
  let files: PlacedFile[] = [];
  for (
    let start = 0, count = missingRows === Infinity ? kept.length : 1;
    start < kept.length && missingRows > 0;
    start += count, count *= 8
  ) {
    const loaded = await table.load(kept.slice(start, start + count), context);
    const inspected = await inspectPartitions(loaded, columns, withOpenedFolders(context, openedFolders));
    // Only Parquet's estimate is a count.
    for (const { formatName, schema } of inspected) if (formatName === 'parquet') missingRows -= schema.estimatedRows;
    [partitions, files] = [partitions.concat(loaded), files.concat(inspected)];
  }
  return { partitions, files };
}

/** All files of one format are inspected together, whatever their partitions, and keep their order. */
async function inspectPartitions(
  partitions: readonly Partition[],
  columns: readonly Column[],
  context: PlanContext,
): Promise<PlacedFile[]> {
  const all = partitions.flatMap(({ files, format, values }) => {
    const key = JSON.stringify(format);
    return files.map((file) => ({ file, key, values }));
  });
  const placed = new Array<PlacedFile>(all.length);
  for (const key of new Set(all.map((file) => file.key))) {
    const own = all.flatMap((file, index) => (file.key === key ? [{ ...file, index }] : []));
    const files = own.map(({ file }) => file);
    const inspected = await inspectStored(files, JSON.parse(key) as StoredFormat, columns, context);
    for (const [at, { index, values }] of own.entries()) placed[index] = { ...(inspected[at] as StoredFile), values };
  }
  return placed;
}
