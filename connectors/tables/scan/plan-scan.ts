import { mapBounded } from '../../../base/index.ts';
import type { ScanPlan, ScanRequest, Split } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Format, InspectedFile, MergedSchema } from '../../formats/format.ts';
import { isOnDisk, mayDifferElsewhere } from '../../storage/index.ts';
import type { ListedFile } from '../listing/listing.ts';
import type { PathColumn } from '../partition-values.ts';
import type { FilesPart, FilesScan } from './connector.ts';
import { blocksOf, dataNodesOf } from './locality.ts';
import { columnsIn, conjuncts, pruneFiles } from './prune-files.ts';

export interface FileTable {
  readonly formatName: string;
  readonly format: Format;
  readonly schema: MergedSchema<unknown>;
  readonly files: ReadonlyArray<ListedFile & InspectedFile<unknown>>;
  /** The columns that no file stores. */
  readonly pathColumns: readonly PathColumn[];
  /** Stored columns, with a partition's value for each file that lacks them. */
  readonly fillers: readonly PathColumn[];
}

export const PARALLEL_LOOKUPS = 16;

export async function planScan(
  table: FileTable,
  request: ScanRequest,
  context: PlanContext,
): Promise<ScanPlan<FilesScan, FilesPart>> {
  const { schema, files, pathColumns, fillers } = table;
  const pathByName = new Map([...pathColumns, ...fillers].map((column) => [column.name, column]));
  const isStored = (name: string): boolean => !pathColumns.some((column) => column.name === name);
  const storedRequest = narrow(request, isStored, (name) => !pathByName.has(name));
  const fromPath = request.columns.flatMap(({ name }) => pathByName.get(name) ?? []);

  const kept = await pruneFiles(files.length, pathColumns, request, context);
  const planned = await mapBounded(kept, PARALLEL_LOOKUPS, (fileIndex) => {
    const values = fromPath.map((column) => column.values[fileIndex] ?? null);
    return splitFile(
      files[fileIndex] as FileTable['files'][number],
      table,
      storedRequest,
      { fileIndex, values },
      context,
    );
  });
  const splits = planned.flatMap((file) => file.splits);

  const notes = [`format: ${table.formatName}`];
  notes.push(
    kept.length < files.length ? `files: ${kept.length} of ${files.length}, pruned by path` : `files: ${files.length}`,
  );
  notes.push(...statisticsNotes(planned));
  const scan: FilesScan = {
    format: table.formatName,
    layout: schema.layout,
    columns: request.columns.map(({ name, type }) => ({
      name,
      type,
      stored: isStored(name),
      fromPath: pathByName.has(name),
    })),
  };
  return { connector: 'files', scan, splits, notes, isQuickToRepeat: table.formatName === 'parquet' };
}

interface FileSplits {
  readonly splits: ReadonlyArray<Split<FilesPart>>;
  /** How many there would be without the filters. */
  readonly unfilteredCount: number;
}

export async function splitFile(
  listed: InspectedFile<unknown> & Pick<ListedFile, 'shown'>,
  { format, schema }: Pick<FileTable, 'format' | 'schema'>,
  request: ScanRequest,
  place: Pick<FilesPart, 'fileIndex' | 'values'>,
  context: PlanContext,
): Promise<FileSplits> {
  const { file, shown } = listed;
  const pieces = format.split(listed, schema, request);
  const unfiltered =
    request.filters.length > 0 ? format.split(listed, schema, { columns: [], filters: [], predicates: [] }) : pieces;
  const blocks = pieces.length > 0 ? await blocksOf(file, context) : [];
  const splits = pieces.map(({ piece, label, range, bytes, bounds }) => ({
    part: { file, ...place, piece },
    label: label ? `${shown} ${label}` : shown,
    bytes,
    bounds,
    cacheBytes: isOnDisk(file) && !file.location.endsWith('.bz2') ? 0 : bytes,
    dataNodes: dataNodesOf(blocks, range),
    localFile: mayDifferElsewhere(file) ? file : undefined,
  }));
  return { splits, unfilteredCount: unfiltered.length };
}

export function statisticsNotes(files: readonly FileSplits[]): string[] {
  const kept = files.reduce((sum, { splits }) => sum + splits.length, 0);
  const all = files.reduce((sum, { unfilteredCount }) => sum + unfilteredCount, 0);
  return kept < all ? [`splits: ${kept} of ${all}, pruned by statistics`] : [];
}

/** The request as the format may see it: its own columns, and conditions on those whose values are all its own. */
export function narrow(
  request: ScanRequest,
  isStored: (name: string) => boolean,
  isOwn: (name: string) => boolean,
): ScanRequest {
  const all = conjuncts(request.filters);
  const filters = all.filter((filter) => columnsIn(filter).every(isOwn));
  const seesAll = filters.length === all.length && request.limit?.orderBy.every(({ column }) => isOwn(column));
  return {
    columns: request.columns.filter(({ name }) => isStored(name)),
    filters,
    predicates: request.predicates.filter(({ columns }) => columns.every(isOwn)),
    bounded: request.bounded?.filter(isOwn),
    limit: seesAll ? request.limit : undefined,
  };
}
