import { groupBy, mapBounded, maxOf, sizedCache } from '../../../base/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import { storageFor } from '../../storage/index.ts';
import { isLocal } from '../../storage/locations.ts';
import type { Entry, StorageContext } from '../../storage/storage.ts';
import { noSuchVersion } from '../lake/versions.ts';
import type { TablePlace } from '../table-format.ts';

/** A commit, a checkpoint in one file, or a part of one. The last group is how many parts it has. */
const LOG_FILE =
  /^(\d{20})\.(?:(json)|checkpoint\.(?:parquet|[\da-f-]{36}\.(?:json|parquet)|\d{10}\.(\d{10})\.parquet))$/;

/** What a table's log folder holds. */
export interface Log {
  readonly commits: ReadonlyMap<number, Entry>;
  /** The files of one whole checkpoint for each version that has any. */
  readonly checkpoints: ReadonlyMap<number, readonly Entry[]>;
  readonly newest: number;
}

/** The files that make up one version. */
export interface Segment {
  readonly version: number;
  readonly checkpoint: readonly Entry[];
  readonly commits: readonly Entry[];
}

interface Newest extends Segment {
  /** The version's own commit, even if a checkpoint stands for it. */
  readonly last: Entry;
}

/** A log may keep a month of commits, and two requests tell whether it has had another. */
const newestSegments = sizedCache<Newest>(100_000);

export const logFolderOf = ({ location }: TablePlace): string => `${location}/_delta_log`;

const commitAt = (place: TablePlace, version: number): string =>
  `${logFolderOf(place)}/${String(version).padStart(20, '0')}.json`;

export async function listLog(place: TablePlace, context: StorageContext): Promise<Log> {
  const folder = logFolderOf(place);
  const entries = await (await storageFor(folder)).list(folder, context);
  const files = entries.flatMap((entry) => {
    const [, version, isCommit, parts] = (entry.kind === 'file' && LOG_FILE.exec(entry.name)) || [];
    return version ? [{ entry, version: Number(version), isCommit, parts }] : [];
  });
  const commits = new Map(files.filter(({ isCommit }) => isCommit).map(({ version, entry }) => [version, entry]));
  // A checkpoint is not written in one step, so it may be empty or lack parts.
  const written = files.filter(({ isCommit, entry }) => !isCommit && entry.size > 0);
  const whole = [
    ...groupBy(written, ({ version, parts, entry }) => (parts ? `${version} ${parts}` : entry.name)).values(),
  ].filter((group) => group.length === Number(group[0].parts ?? 1));
  const checkpoints = new Map(
    whole.map((group) => [
      group[0].version,
      group.map(({ entry }) => entry).sort((a, b) => (a.name < b.name ? -1 : 1)),
    ]),
  );
  return { commits, checkpoints, newest: maxOf(files, ({ version }) => version, 0) };
}

/** Throws if a file of the version is missing. */
export function segmentOf({ commits, checkpoints, newest }: Log, version: number, place: TablePlace): Segment {
  const start = maxOf([...checkpoints.keys()], (own) => (own <= version ? own : -1), -1);
  const needed: Entry[] = [];
  for (let next = version; next > start; next--) {
    const commit = commits.get(next);
    // The oldest commits are cleared away in time.
    if (!commit && version !== newest && ![...commits.keys()].some((own) => own < next))
      throw noSuchVersion(String(version), place.name);
    if (!commit)
      throw cannotRead(
        'NOT_FOUND',
        commitAt(place, next),
        `it does not exist, and the table ${place.name} has no later checkpoint`,
      );
    needed.push(commit);
  }
  return { version, checkpoint: checkpoints.get(start) ?? [], commits: needed.reverse() };
}

async function isStillNewest(
  { version, commits, checkpoint, last }: Newest,
  place: TablePlace,
  context: StorageContext,
): Promise<boolean> {
  const storage = await storageFor(place.location);
  // Commits are cleared away from the oldest on, so the next is looked for first.
  if (await storage.stat(commitAt(place, version + 1), context)) return false;
  const watched = isLocal(place.location) ? [...checkpoint, ...commits, last] : [last];
  const now = await mapBounded(watched, 16, ({ location }) => storage.stat(location, context));
  return watched.every(({ identity }, at) => now[at]?.identity === identity);
}

export async function newestSegment(place: TablePlace, context: StorageContext): Promise<Segment> {
  const known = newestSegments.get(place.location);
  if (known && (await isStillNewest(known, place, context))) return known;
  const log = await listLog(place, context);
  const segment = segmentOf(log, log.newest, place);
  // A checkpoint outlives the commit after it, so it could not tell that the log has moved on.
  const own = log.commits.get(log.newest);
  if (own) newestSegments.set(place.location, { ...segment, last: own }, { size: 1 + segment.commits.length });
  return segment;
}
