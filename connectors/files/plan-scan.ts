import type { ScanPlan, ScanRequest, Split } from '../connector.ts';
import type { PlanContext } from '../context.ts';
import type { Format, InspectedFile, MergedSchema } from '../formats/format.ts';
import { isLocal, mayDifferElsewhere } from '../storage/index.ts';
import type { FilesPart, FilesScan } from './connector.ts';
import type { ListedFile } from './listing.ts';
import { blocksOf, dataNodesOf } from './locality.ts';
import { mapBounded } from './map-bounded.ts';
import type { PathColumn } from './path-columns.ts';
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

const PARALLEL_LOOKUPS = 16;

export async function planScan(
  table: FileTable,
  request: ScanRequest,
  context: PlanContext,
): Promise<ScanPlan<FilesScan, FilesPart>> {
  const { format, schema, files, pathColumns, fillers } = table;
  const pathByName = new Map([...pathColumns, ...fillers].map((column) => [column.name, column]));
  const isStored = (name: string): boolean => !pathColumns.some((column) => column.name === name);
  const storedRequest = narrow(request, isStored, (name) => !pathByName.has(name));
  const fromPath = request.columns.flatMap(({ name }) => pathByName.get(name) ?? []);

  const kept = await pruneFiles(files.length, pathColumns, request, context);
  let unfilteredCount = 0;
  const splitsByFile = await mapBounded(kept, PARALLEL_LOOKUPS, async (index): Promise<Split<FilesPart>[]> => {
    const listed = files[index] as FileTable['files'][number];
    const { file, shown } = listed;
    const pieces = format.split(listed, schema, storedRequest);
    const isFiltered = storedRequest.filters.length > 0;
    unfilteredCount += (isFiltered ? format.split(listed, schema, { ...storedRequest, filters: [] }) : pieces).length;
    const blocks = pieces.length > 0 ? await blocksOf(file, context) : [];
    const local = isLocal(file.location);
    const values = fromPath.map((column) => column.values[index] ?? null);
    return pieces.map(({ piece, label, range, bytes }) => ({
      part: { file, fileIndex: index, values, piece },
      label: label ? `${shown} ${label}` : shown,
      bytes,
      cacheBytes: local ? 0 : bytes,
      dataNodes: dataNodesOf(blocks, range),
      localFile: mayDifferElsewhere(file) ? file : undefined,
    }));
  });
  const splits = splitsByFile.flat();

  const notes = [`format: ${table.formatName}`];
  notes.push(
    kept.length < files.length ? `files: ${kept.length} of ${files.length}, pruned by path` : `files: ${files.length}`,
  );
  if (splits.length < unfilteredCount)
    notes.push(`splits: ${splits.length} of ${unfilteredCount}, pruned by statistics`);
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
  return { connector: 'files', scan, splits, notes };
}

/** The request as the format may see it: its own columns, and conditions on those whose values are all its own. */
function narrow(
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
    limit: seesAll ? request.limit : undefined,
  };
}
