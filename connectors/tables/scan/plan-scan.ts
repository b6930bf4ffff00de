import { sizedCache } from '../../../base/caches.ts';
import { mapBounded } from '../../../base/index.ts';
import type { ScanPlan, ScanRequest, Split, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { storageFor } from '../../storage/index.ts';
import { isLocal, isOnHdfs } from '../../storage/locations.ts';
import type { Block, ByteRange, FileInfo, StorageContext } from '../../storage/storage.ts';
import { isOnDisk, mayDifferElsewhere } from '../../storage/versions.ts';
import type { DataFile, TableSnapshot } from '../table-snapshot.ts';
import type { FileReader, FilesPart, FilesScan } from './connector.ts';
import { fileConditions } from './file-conditions.ts';
import { readersFor } from './file-readers.ts';
import { withOpenedFolders } from './opened-folders.ts';
import { prunePartitions } from './prune-partitions.ts';
import { SplitIdentities, withKeyDeletes } from './split-identities.ts';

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
  const keyDeletes = (await snapshot.keyDeletesOf?.(files, context)) ?? [];
  const sets = await mapBounded(keyDeletes, 1, async ({ files: own, columns }) => {
    const { readers, splits } = await splitFiles(snapshot, own, { ...NO_REQUEST, columns }, context);
    return { width: columns.length, readers, parts: splits.map(({ part }) => part), columns };
  }).then((all) => all.filter(({ parts }) => parts.length > 0));
  const columns = [...request.columns, ...sets.flatMap((set) => set.columns)];
  const { readers, splits, unfilteredCount } = await splitFiles(snapshot, files, { ...request, columns }, context);
  const pruned =
    splits.length < unfilteredCount ? [`splits: ${splits.length} of ${unfilteredCount}, pruned by statistics`] : [];
  return {
    connector: 'files',
    scan: { readers, openedFolders, keyDeletes: sets.length > 0 ? { width: request.columns.length, sets } : undefined },
    splits: sets.length > 0 ? withKeyDeletes(splits, request.columns.length, sets) : splits,
    notes: [...notes, ...pruned],
    isQuickToRepeat: sets.length === 0 && files.every(({ format }) => format.isQuickToRepeat),
  };
}

async function splitFiles<File extends DataFile>(
  snapshot: TableSnapshot<File>,
  files: readonly File[],
  request: ScanRequest,
  context: PlanContext,
): Promise<{ readers: readonly FileReader[]; splits: Split<FilesPart>[]; unfilteredCount: number }> {
  const conditionsFor = fileConditions(request.keepsFilesWhole ? NO_REQUEST : request, snapshot.isStoredAsIs);
  const { readers, numberOf } = readersFor(snapshot, request.columns, files);
  const identities = new SplitIdentities(snapshot, request.columns);
  let unfilteredCount = 0;
  const planned = await mapBounded(files, PARALLEL_LOOKUPS, async (dataFile, fileIndex) => {
    const { file, shown, format, schema, deletes } = dataFile;
    const reader = numberOf(dataFile);
    const { inputs, hasPositions } = readers[reader] as FileReader;
    const values = inputs.filter((input) => input.fromPath).map(({ name }) => snapshot.pathValue(dataFile, name));
    const columns = inputs.filter((input) => !input.fromPath);
    const { conditions, renameBounds } = conditionsFor(dataFile);
    // Rows that are counted by the piece keep their numbers only if no piece is left out.
    const countsRows = hasPositions && !format.givesPositions;
    const pieces = format.split(dataFile, schema, { ...(countsRows ? NO_REQUEST : conditions), columns });
    unfilteredCount += (conditions.filters.length > 0 ? format.split(dataFile, schema, NO_REQUEST) : pieces).length;
    const blocks = pieces.length > 0 ? await blocksOf(file, context) : [];
    const identityOf = identities.of(dataFile, reader, pieces, (await storageFor(file.location)).name);
    return pieces.map(
      ({ piece, label, range, bytes, rows, bounds }, pieceIndex): Split<FilesPart> => ({
        part: {
          file,
          fileIndex,
          reader,
          values,
          piece,
          ...(countsRows && { pieceIndex }),
          ...(deletes && { deletes }),
        },
        label: label ? `${shown} ${label}` : shown,
        bytes,
        rows: deletes ? undefined : rows,
        bounds: bounds && renameBounds(bounds),
        cacheBytes: isOnDisk(file) && !file.location.endsWith('.bz2') ? 0 : bytes,
        dataNodes: dataNodesOf(blocks, range),
        localFile: mayDifferElsewhere(file) ? file : undefined,
        identity: identityOf[pieceIndex],
      }),
    );
  });
  return { readers, splits: planned.flat(), unfilteredCount };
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
