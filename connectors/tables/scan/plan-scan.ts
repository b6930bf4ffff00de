import { sizedCache } from '../../../base/caches.ts';
import { type Column, foldName, mapBounded } from '../../../base/index.ts';
import type { ScanPlan, ScanRequest, Split, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { columnsIn, conjuncts } from '../../contracts/filter.ts';
import type { MergedSchema } from '../../formats/format.ts';
import { storageFor } from '../../storage/index.ts';
import { isLocal, isOnHdfs } from '../../storage/locations.ts';
import type { Block, ByteRange, FileInfo, StorageContext } from '../../storage/storage.ts';
import { isOnDisk, mayDifferElsewhere } from '../../storage/versions.ts';
import type { DataFile, FileInputs, TableSnapshot } from '../table-snapshot.ts';
import { type FileReader, type FilesPart, type FilesScan, POSITION_INPUT } from './connector.ts';
import { withOpenedFolders } from './opened-folders.ts';
import { prunePartitions } from './prune-partitions.ts';
import { SplitIdentities } from './split-identities.ts';

const PARALLEL_LOOKUPS = 16;
export const NO_REQUEST: ScanRequest = { columns: [], filters: [], predicates: [] };

/** What the planner sees of any table of files. */
export function tableOfSnapshot<File extends DataFile>(snapshot: TableSnapshot<File>): Table {
  const { name, columns, estimatedRows, locations, pathColumns, inspectedFiles: files = [] } = snapshot;
  const format = files[0]?.format;
  return {
    name,
    columns,
    estimatedRows,
    readsInPlace: !snapshot.isPartitioned && locations.every(isLocal),
    isOnHdfs: locations.some(isOnHdfs),
    mayPruneBy: (path) => !format || !snapshot.isStoredAsIs(path[0]) || Boolean(format.isClusteredBy?.(files, path)),
    guessDistinct(column) {
      const fromPath = pathColumns.find(({ name }) => name === column);
      return fromPath ? new Set(fromPath.values).size : format?.guessDistinct?.(files, column);
    },
    positionOf: (column, value) => format?.positionOf?.(files, column, value),
    planScan: (request, context) => planScan(snapshot, request, context),
  };
}

/** Prunes partitions by their values and pieces of files by their statistics, and makes a split of each piece that is left. */
async function planScan<File extends DataFile>(
  snapshot: TableSnapshot<File>,
  request: ScanRequest,
  given: PlanContext,
): Promise<ScanPlan<FilesScan, FilesPart>> {
  const { partitionCount, pathColumns, openedFolders } = snapshot;
  const kept = await prunePartitions(partitionCount, pathColumns, request, given);
  const { files, notes } = await snapshot.filesOf(kept, request, given);
  const context = withOpenedFolders(given, openedFolders);
  const conditions = conditionsOn(request.keepsFilesWhole ? NO_REQUEST : request, snapshot.isStoredAsIs);
  const identities = new SplitIdentities(snapshot, request.columns);
  const { readers, numberOf } = readersFor(snapshot, request.columns);

  let unfilteredCount = 0;
  const planned = await mapBounded(files, PARALLEL_LOOKUPS, async (dataFile, fileIndex) => {
    const { file, shown, format, schema } = dataFile;
    const reader = numberOf(dataFile);
    const { inputs, hasPositions } = readers[reader] as FileReader;
    const values = inputs.filter((input) => input.fromPath).map(({ name }) => snapshot.pathValue(dataFile, name));
    const columns = inputs.filter((input) => !input.fromPath);
    // Rows that are counted by the piece keep their numbers only if no piece is left out.
    const countsRows = hasPositions && !format.givesPositions;
    const pieces = format.split(dataFile, schema, { ...(countsRows ? NO_REQUEST : conditions), columns });
    unfilteredCount += (conditions.filters.length > 0 ? format.split(dataFile, schema, NO_REQUEST) : pieces).length;
    const blocks = pieces.length > 0 ? await blocksOf(file, context) : [];
    const identityOf = identities.of(dataFile, reader, pieces);
    return pieces.map(
      ({ piece, label, range, bytes, rows, bounds }, pieceIndex): Split<FilesPart> => ({
        part: { file, fileIndex, reader, values, piece, ...(countsRows && { pieceIndex }) },
        label: label ? `${shown} ${label}` : shown,
        bytes,
        rows,
        bounds,
        cacheBytes: isOnDisk(file) && !file.location.endsWith('.bz2') ? 0 : bytes,
        dataNodes: dataNodesOf(blocks, range),
        localFile: mayDifferElsewhere(file) ? file : undefined,
        identity: identityOf[pieceIndex],
      }),
    );
  });
  const splits = planned.flat();
  const pruned =
    splits.length < unfilteredCount ? [`splits: ${splits.length} of ${unfilteredCount}, pruned by statistics`] : [];
  return {
    connector: 'files',
    scan: { readers, openedFolders },
    splits,
    notes: [...notes, ...pruned],
    isQuickToRepeat: files.every(({ format }) => format.isQuickToRepeat),
  };
}

/** What a format may see of a request: the conditions on the columns that `isOwn` accepts. */
function conditionsOn(request: ScanRequest, isOwn: (column: string) => boolean): Omit<ScanRequest, 'columns'> {
  return {
    filters: conjuncts(request.filters).filter((filter) => columnsIn(filter).every(isOwn)),
    predicates: request.predicates.filter(({ columns }) => columns.every(isOwn)),
    bounded: request.bounded?.filter(isOwn),
  };
}

/** Files that store the requested columns alike share a reader. `numberOf` adds one to `readers` when a file needs it. */
function readersFor<File extends DataFile>(
  snapshot: TableSnapshot<File>,
  requested: readonly Column[],
): { readers: readonly FileReader[]; numberOf(file: File): number } {
  const readers: FileReader[] = [];
  const numbers = new Map<string | MergedSchema<unknown>, number>();
  function numberOf(file: File): number {
    const { formatName, schema } = file;
    const known = numbers.get(schema);
    if (known !== undefined) return known;
    const byName = new Map(schema.columns.map((column) => [foldName(column.name), column]));
    const own = requested.map(({ name }) => byName.get(foldName(name)));
    const key = JSON.stringify([formatName, schema.layout, schema.writerZone, own]);
    const number = numbers.get(key) ?? readers.push(readerOf(snapshot, file, requested, own)) - 1;
    numbers.set(key, number).set(schema, number);
    return number;
  }
  return { readers, numberOf };
}

function readerOf<File extends DataFile>(
  snapshot: TableSnapshot<File>,
  file: File,
  requested: readonly Column[],
  own: ReadonlyArray<Column | undefined>,
): FileReader {
  const inputs: Array<FileReader['inputs'][number]> = [];
  const add = ({ name, type }: Column, fromPath: boolean): string => {
    const known = fromPath ? inputs.findIndex((input) => input.fromPath && input.name === name) : -1;
    return `c${known < 0 ? inputs.push({ name, type, fromPath }) - 1 : known}`;
  };
  let hasPositions = false;
  const adders: FileInputs = {
    stored: (column) => add(column, false),
    fromPath: (column) => add(column, true),
    position() {
      hasPositions = true;
      return POSITION_INPUT;
    },
  };
  const list = requested.map((column, position) => snapshot.columnSql(column, own[position], file, adders));
  const isPlain = list.length === inputs.length && list.every((sql, position) => sql === `c${position}`);
  // With no column requested, formats give any one, and the readers' SELECTs could not be joined.
  const selectList = list.length === 0 ? ['NULL'] : isPlain ? undefined : list;
  return { format: file.formatName, layout: file.schema.layout, inputs, hasPositions, selectList };
}

/** Replicas move rarely, and a stale place costs only a remote read. */
const FRESH_MS = 60_000;

const knownBlocks = sizedCache<{ readonly blocks: readonly Block[]; readonly time: number }>(200_000);

async function blocksOf(file: FileInfo, context: StorageContext): Promise<readonly Block[]> {
  const storage = await storageFor(file.location);
  if (!storage.locate || file.member) return [];
  const key = JSON.stringify([file.location, file.identity]);
  const known = knownBlocks.get(key);
  if (known && performance.now() - known.time < FRESH_MS) return known.blocks;
  const blocks = await storage.locate(file, context);
  knownBlocks.set(key, { blocks, time: performance.now() }, { size: blocks.length + 1 });
  return blocks;
}

/** A range that straddles blocks belongs to the one that holds its midpoint. */
function dataNodesOf(blocks: readonly Block[], range: ByteRange): readonly string[] | undefined {
  const midpoint = Math.floor((range.start + range.end) / 2);
  return blocks.find(({ start, end }) => start <= midpoint && midpoint < end)?.dataNodes;
}
