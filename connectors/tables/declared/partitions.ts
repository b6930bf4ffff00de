import { getOrCreate, mapBounded, SpringbokError } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { withCommittedView } from '../../storage/commit/with-view.ts';
import { absoluteLocation, displayLocation } from '../../storage/index.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { type ListedFile, listTableFolder } from '../listing/listing.ts';
import { type PathValue, parsePartitionFolder } from '../partition-values.ts';
import { withOpenedFolders } from '../scan/opened-folders.ts';
import { castPartitions } from './cast-partitions.ts';
import { isDocument } from './data-files.ts';
import { type DeclaredTable, isInLayout, type StoredFormat } from './declared-table.ts';

export interface Partition {
  /** In the canonical text of their types. */
  readonly values: readonly PathValue[];
  /** Where folders spell the same values in several ways, the first of them. */
  readonly location: string;
  readonly format: StoredFormat;
  readonly files: readonly FileInfo[];
}

const PARALLEL_LISTINGS = 16;

/** The partitions that have files or are declared, sorted by their values. A table without any has one, with no values. */
export async function listPartitions(table: DeclaredTable, context: PlanContext): Promise<Partition[]> {
  const { snapshot } = context;
  const opened = withOpenedFolders(context, table.openedFolders);
  const list = (): Promise<Partition[]> =>
    withCommittedView(opened, (viewing) => partitionsOf(table, viewing), table.id !== undefined);
  if (!snapshot) return list();
  const partitions = await snapshot.once(JSON.stringify(table), list);
  return partitions.map((partition) => ({ ...partition, files: partition.files.map((file) => snapshot.locate(file)) }));
}

export function missingFolder({ name }: DeclaredTable, folder: string): SpringbokError {
  const advice = 'Put it back, or name the folder again with ALTER TABLE ... SET LOCATION, which makes it anew';
  const problem = `The folder '${displayLocation(folder)}' of table ${name} does not exist`;
  return new SpringbokError('NOT_FOUND', `${problem}. ${advice}`);
}

async function listFolder(folder: string, table: DeclaredTable, context: PlanContext): Promise<ListedFile[]> {
  const listed = await listTableFolder(folder, context);
  if (!listed && table.requiresFolders && (folder === table.location || !isInLayout(folder, table)))
    throw missingFolder(table, folder);
  return (listed ?? []).filter(({ name, isNamed }) => isNamed || !isDocument(name));
}

async function partitionsOf(table: DeclaredTable, context: PlanContext): Promise<Partition[]> {
  const { name, location, format, partitionColumns, ignoresFolders } = table;
  const listed = ignoresFolders ? [] : await listFolder(location, table, context);
  if (partitionColumns.length === 0) return [{ values: [], location, format, files: listed.map(({ file }) => file) }];

  const folderOf = (typed: string): string => absoluteLocation(typed, context.workingDirectory).replace(/\/+$/, '');
  const claimed = new Set(ignoresFolders ? [] : table.partitions.map((partition) => folderOf(partition.location)));
  // A partition that is declared at the table's own folder, or above it, does not swallow the other partitions.
  const firstKey = `${partitionColumns[0]?.name.toLowerCase()}=`;
  const unclaimed = listed.filter(
    (file) => !liesIn(claimed, file, file.folders[0]?.toLowerCase().startsWith(firstKey) ? 1 : 0),
  );
  const taken = new Set(claimed.size > 0 ? unclaimed.map(({ file }) => file.location) : []);
  const declared = await mapBounded(table.partitions, PARALLEL_LISTINGS, async (partition): Promise<Partition> => {
    const own = (await listFolder(partition.location, table, context)).filter(
      (file) => !liesIn(claimed, file, 1) && !taken.has(file.file.location),
    );
    return { ...partition, format: partition.format ?? format, files: own.map(({ file }) => file) };
  });
  const all = [...declared, ...partitionFolders(table, unclaimed)];
  const spelled = all.map(({ values, location }) => ({ values, origin: displayLocation(location) }));
  const cast = await castPartitions(name, partitionColumns, spelled, context);

  const merged = new Map<string, Partition & { rank: number }>();
  const declaredRanks = new Set(cast.slice(0, declared.length).map(({ rank }) => rank));
  for (const [index, { values, rank }] of cast.entries()) {
    if (index >= declared.length && declaredRanks.has(rank)) continue;
    const partition = all[index] as Partition;
    const key = JSON.stringify([rank, partition.format]);
    const same = merged.get(key);
    merged.set(key, same ? { ...same, files: [...same.files, ...partition.files] } : { ...partition, values, rank });
  }
  return [...merged.values()].sort((a, b) => a.rank - b.rank).map(({ rank: _rank, ...partition }) => partition);
}

/** The location of the folder that is `depth` levels below where the file's listing began. */
function folderAt({ start, folders }: ListedFile, depth: number): string {
  return [start.replace(/\/+$/, ''), ...folders.slice(0, depth)].join('/');
}

/** A declared partition may lie within the table's folder or another partition's, and its files must count once. */
function liesIn(locations: ReadonlySet<string>, file: ListedFile, fromDepth: number): boolean {
  if (locations.size === 0) return false;
  for (let depth = fromDepth; depth <= file.folders.length; depth++) {
    if (locations.has(folderAt(file, depth))) return true;
  }
  return false;
}

function partitionFolders(
  { name, partitionColumns, format }: DeclaredTable,
  files: readonly ListedFile[],
): Partition[] {
  const byLocation = new Map<string, Partition & { files: FileInfo[] }>();
  for (const listed of files) {
    const parts = listed.folders.slice(0, partitionColumns.length).map(parsePartitionFolder);
    const fits = partitionColumns.every(
      (column, level) =>
        listed.folders[level]?.includes('=') && parts[level]?.name.toLowerCase() === column.name.toLowerCase(),
    );
    if (!fits) {
      const layout = partitionColumns.map((column) => `${column.name}=.../`).join('');
      const problem = `'${listed.shown}' is not in a partition's folder, ${layout}. Move it, or add its folder as a partition`;
      throw new SpringbokError('BAD_DATA', `Cannot read table ${name}: ${problem}`);
    }
    const location = folderAt(listed, partitionColumns.length);
    const values = parts.map(({ value }) => value);
    getOrCreate(byLocation, location, () => ({ values, location, format, files: [] })).files.push(listed.file);
  }
  return [...byLocation.values()];
}
