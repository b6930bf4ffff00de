import { mapBounded } from '../../../base/index.ts';
import type { ScanPlan, ScanRequest, Split } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { originalLocation } from '../../storage/commit/retired.ts';
import { displayLocation } from '../../storage/index.ts';
import { narrow, PARALLEL_LOOKUPS, splitFile, statisticsNotes } from '../scan/plan-scan.ts';
import { chooseFiles, type PartitionedTable } from './choose-files.ts';
import type { Reading, TablePart, TableScan } from './connector.ts';
import { withOpenedFolders } from './opened-folders.ts';
import { readingOf, storedColumns } from './reading.ts';

export async function planScan(
  table: PartitionedTable,
  request: ScanRequest,
  given: PlanContext,
): Promise<ScanPlan<TableScan, TablePart>> {
  const { columns, partitionColumns, values, openedFolders } = table;
  const { partitions, files } = await chooseFiles(table, request, given);
  const context = withOpenedFolders(given, openedFolders);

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
    const shown = displayLocation(originalLocation(file.file.location));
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
    ...(partitionColumns.length > 0 ? [`partitions: ${partitions.length} of ${values.length}`] : []),
    `files: ${files.length}`,
    ...statisticsNotes(planned),
  ];
  const scan = { columns: request.columns, readings, openedFolders };
  const isQuickToRepeat = files.every(({ formatName }) => formatName === 'parquet');
  return { connector: 'tables', scan, splits: planned.flatMap(({ splits }) => splits), notes, isQuickToRepeat };
}
