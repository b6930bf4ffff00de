import { invalid, mapBounded, succeeds, unique } from '../../../../base/index.ts';
import type { PlanContext } from '../../../contracts/context.ts';
import { writerFor } from '../../../storage/index.ts';
import { parentLocation } from '../../../storage/locations.ts';
import { type ManifestFile, PARALLEL_MANIFESTS, readEntries, readManifestList } from '../manifests.ts';
import { ancestorsOf, type Metadata, type Reference, type Snapshot } from '../metadata.ts';
import { type IcebergTable, locate, type OpenTable } from '../table.ts';
import { checkVersion, commitUpdates, reload } from './commit.ts';

/** The snapshots from before a moment that no branch or tag needs. */
function expiredOf(metadata: Metadata, time: number): Snapshot[] {
  const main: Reference = { 'snapshot-id': metadata['current-snapshot-id'] ?? -1n, type: 'branch' };
  const kept = [main, ...Object.values(metadata.refs)].flatMap((reference) => {
    const least = reference['min-snapshots-to-keep'] ?? metadata.properties['history.expire.min-snapshots-to-keep'];
    const since = Date.now() - Number(reference['max-snapshot-age-ms'] ?? Number.NaN);
    return ancestorsOf(metadata, reference['snapshot-id']).filter(
      (snapshot, at) =>
        at === 0 || (reference.type === 'branch' && (at < Number(least) || snapshot['timestamp-ms'] >= since)),
    );
  });
  const needed = new Set(kept);
  return metadata.snapshots.filter((snapshot) => snapshot['timestamp-ms'] < time && !needed.has(snapshot));
}

/** The locations of all files that these snapshots need. */
async function filesOf(snapshots: readonly Snapshot[], table: IcebergTable, context: PlanContext): Promise<string[]> {
  const manifests = new Map<string, ManifestFile>();
  await mapBounded(snapshots, PARALLEL_MANIFESTS, async (snapshot) => {
    for (const one of await readManifestList(snapshot, table, context)) manifests.set(one.manifest_path, one);
  });
  const ids = new Set(snapshots.map((snapshot) => snapshot['snapshot-id']));
  const statistics = [...table.metadata.statistics, ...table.metadata['partition-statistics']];
  const paths = [
    ...(await readEntries([...manifests.values()], table, context)).map(({ file }) => file.file_path),
    ...manifests.keys(),
    ...snapshots.flatMap((snapshot) => snapshot['manifest-list'] ?? []),
    ...statistics.flatMap((file) => (ids.has(file['snapshot-id']) ? file['statistics-path'] : [])),
  ];
  return unique(paths).map((path) => locate(table, path));
}

export interface Expiry {
  readonly snapshots: number;
  readonly deletedFiles: number;
  /** Files that no snapshot needs now, but that lie outside the table's folder or could not be deleted. */
  readonly keptFiles: number;
}

export async function expireSnapshots(open: OpenTable, time: number, context: PlanContext): Promise<Expiry> {
  await open.store.checkWritable(open.table, context);
  let [expired, candidates]: [Snapshot[], string[]] = [[], []];
  await commitUpdates(
    open,
    async (current) => {
      checkVersion(current);
      if (current.metadata.properties['gc.enabled']?.toLowerCase() === 'false')
        invalid(
          `The snapshots of ${current.name} cannot expire: gc.enabled is false, as other tables may share its files`,
        );
      expired = expiredOf(current.metadata, time);
      candidates = await filesOf(expired, current, context);
      const ids = expired.map((snapshot) => snapshot['snapshot-id']);
      return ids.length > 0 ? [{ action: 'remove-snapshots', 'snapshot-ids': ids }] : [];
    },
    context,
  );
  if (expired.length === 0) return { snapshots: 0, deletedFiles: 0, keptFiles: 0 };

  const table = await reload(open, context);
  const needed = new Set(await filesOf(table.metadata.snapshots, table, context));
  const unneeded = candidates.filter((location) => !needed.has(location));
  const own = unneeded.filter((location) => location.startsWith(`${table.location}/`) && !location.includes('/../'));
  const writer = await writerFor(table.location);
  const outcomes = await mapBounded(own, 16, (location) => succeeds(writer.removeFile(location, context)));
  const folders = unique(own.map(parentLocation)).filter(
    (folder) => folder.startsWith(`${table.location}/data/`) && !folder.includes('='),
  );
  await mapBounded(folders, 16, (folder) => succeeds(writer.removeFolderIfEmpty(folder, context)));
  const deletedFiles = outcomes.filter(Boolean).length;
  return { snapshots: expired.length, deletedFiles, keptFiles: unneeded.length - deletedFiles };
}
