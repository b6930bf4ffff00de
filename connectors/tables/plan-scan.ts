import type { Column } from '../../kernel/index.ts';
import type { ScanPlan, ScanRequest, Split } from '../connector.ts';
import type { PlanContext } from '../context.ts';
import { mapBounded } from '../files/map-bounded.ts';
import type { PathValue } from '../files/partition-values.ts';
import { narrow, splitFile, statisticsNotes } from '../files/plan-scan.ts';
import { pruneFiles } from '../files/prune-files.ts';
import { displayLocation } from '../storage/index.ts';
import type { Reading, TablePart, TableScan } from './connector.ts';
import type { DeclaredColumn, StoredFormat } from './declared-table.ts';
import { withOpenedFolders } from './opened-folders.ts';
import type { Partition } from './partitions.ts';
import { readingOf, storedColumns } from './reading.ts';
import { inspectStored, type StoredFile } from './stored-files.ts';

/** A table whose partitions' values are known, and whose files need not be until a scan keeps them. */
export interface PartitionedTable {
  readonly columns: readonly DeclaredColumn[];
  readonly partitionColumns: readonly Column[];
  readonly openedFolders?: readonly string[] | undefined;
  /** Of each partition. */
  readonly values: ReadonlyArray<readonly PathValue[]>;
  load(indexes: readonly number[], context: PlanContext): Promise<Partition[]>;
}

type PlacedFile = StoredFile & { readonly values: readonly PathValue[] };

const PARALLEL_LOOKUPS = 16;

export async function planScan(
  table: PartitionedTable,
  request: ScanRequest,
  given: PlanContext,
): Promise<ScanPlan<TableScan, TablePart>> {
  const { columns, partitionColumns, values, openedFolders } = table;
  const context = withOpenedFolders(given, openedFolders);
  const pathColumns = partitionColumns.map((column, at) => ({
    ...column,
    values: values.map((own) => own[at] ?? null),
  }));
  const kept = values.length === 0 ? [] : await pruneFiles(values.length, pathColumns, request, context);
  const partitions = await table.load(kept, given);
  const files = await inspectPartitions(partitions, columns, context);

  const declared = new Map(columns.map((column) => [column.name, column]));
  const isStored = (name: string): boolean => declared.has(name);
  // A file's statistics are of its values with their padding.
  const isComparable = (name: string): boolean => isStored(name) && !declared.get(name)?.isPadded;
  const storedRequest = { ...narrow(request, isStored, isComparable), limit: undefined };
  const readings: Reading[] = [];
  const numberByKey = new Map<string, number>();
  const planned = await mapBounded(files, PARALLEL_LOOKUPS, async (file, fileIndex) => {
    const own = storedColumns(file, storedRequest.columns);
    const key = JSON.stringify([file.formatName, file.schema.layout, own]);
    const reading = numberByKey.get(key) ?? readings.push(readingOf(file, request.columns, declared)) - 1;
    numberByKey.set(key, reading);
    const shown = displayLocation(file.file.location);
    const pathValues = (readings[reading] as Reading).scan.columns
      .filter(({ fromPath }) => fromPath)
      .map((column) => {
        const position = partitionColumns.findIndex(({ name }) => name === column.name);
        return position < 0 ? shown : (file.values[position] ?? null);
      });
    const ownRequest = { ...storedRequest, columns: own.flatMap((column) => column ?? []) };
    const { splits, unfilteredCount } = await splitFile(
      { ...file, shown },
      file,
      ownRequest,
      { fileIndex, values: pathValues },
      context,
    );
    return {
      unfilteredCount,
      splits: splits.map((split): Split<TablePart> => ({ ...split, part: { ...split.part, reading } })),
    };
  });

  const formats = [...new Set(partitions.map(({ format }) => format.name))];
  const notes = [
    ...(formats.length > 0 ? [`format: ${formats.join(', ')}`] : []),
    ...(partitionColumns.length > 0 ? [`partitions: ${kept.length} of ${values.length}`] : []),
    `files: ${files.length}`,
    ...statisticsNotes(planned),
  ];
  const scan = { columns: request.columns, readings, openedFolders };
  return { connector: 'tables', scan, splits: planned.flatMap(({ splits }) => splits), notes };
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
