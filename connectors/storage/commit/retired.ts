import { posix } from 'node:path';
import { getOrCreate, mapBounded } from '../../../base/index.ts';
import { storageFor, writerFor } from '../index.ts';
import { childLocation } from '../locations.ts';
import type { CommitContext, Entry, FileInfo, StorageContext } from '../storage.ts';
import { type Head, listLog, logOf, nameOf, orNothing, PARALLEL_CHANGES } from './log.ts';
import { markKept, pinsOn } from './pins.ts';
import { type CommitRecord, versionOf, writeOf } from './record.ts';

// A commit does not delete a file that a query has pinned. The file is retired to the log's folder, where other engines
// do not look, and is removed when the query has ended.

/** The commit's number, and where its files go in the end. */
const RETIRED_FOLDER = /^(\d{10})\.(trash|purge)$/;
/** The ending keeps a retired file from a pattern such as `**.parquet`. */
const ENDING = '.retired';
const RETIRED_FILE = /\/_springbok\/\d{10}\.(?:trash|purge)(\/.*)\.retired$/s;
/** For the pins of other processes, whose end nothing announces. */
const LOOK_AGAIN_MS = 1000;

/** By root: the oldest commit whose files are still retired, and the context in which to remove them. */
const unswept = new Map<string, { readonly number: number; readonly context: CommitContext }>();
let timer: NodeJS.Timeout | undefined;

export const isRetiredFolder = ({ name }: Entry): boolean => RETIRED_FOLDER.test(name);
const commitOf = ({ name }: Entry): number => Number.parseInt(name, 10);

/** Where a file was before it was retired, or else where it is. */
export function originalLocation(location: string): string {
  return location.replace(RETIRED_FILE, '$1');
}

async function discard(location: string, purges: boolean | undefined, context: StorageContext): Promise<void> {
  const writer = await writerFor(location);
  if (writer.trash && !purges) await writer.trash(location, context, originalLocation(location));
  else await writer.removeFile(location, context);
}

/** Gives the function that moves a file of `root` to the same path in `folder`, and tells whether it was there. */
async function retirerFor(
  root: string,
  folder: string,
  context: StorageContext,
): Promise<(path: string) => Promise<boolean>> {
  const [storage, writer] = [await storageFor(root), await writerFor(root)];
  const made = new Map<string, Promise<void>>();
  // A partition's folder may be all that keeps its files from others, so its stand-in is no more open.
  const makeFolder = (path: string): Promise<void> =>
    getOrCreate(made, path, async () => {
      if (path === '.') return writer.makeSharedFolder(folder, context);
      await makeFolder(posix.dirname(path));
      await writer.makeSharedFolder(`${folder}/${path}`, context, childLocation(root, path));
    });
  return async (path: string): Promise<boolean> => {
    const location = childLocation(root, path);
    try {
      await makeFolder(posix.dirname(path));
    } catch (error) {
      // Another process has been here first.
      if (await storage.stat(location, context)) throw error;
    }
    return writer.move(location, `${folder}/${path}${ENDING}`, context);
  };
}

/** Takes a commit's old files out of its folder. Tells whether any may have been retired. */
export async function removeFiles(
  { root, number }: Head,
  { remove, purges }: CommitRecord,
  context: CommitContext,
): Promise<boolean> {
  if (remove.length === 0) return false;
  const storage = await storageFor(root);
  const pins = (await pinsOn(root, context)).filter((pin) => pin.number < number);
  const folder = `${logOf(root)}/${nameOf(number, purges ? 'purge' : 'trash')}`;
  const retire = await retirerFor(root, folder, context);
  const retired = await mapBounded(remove, PARALLEL_CHANGES, async ({ path, version }) => {
    const location = childLocation(root, path);
    const file = version === undefined ? undefined : await storage.stat(location, context);
    if (version !== (file && versionOf(file))) return false;
    // A query that stalls keeps only the files that it may have listed, and not all that come and go meanwhile.
    if (pins.some(({ since }) => (writeOf(path)?.start ?? 0) <= since)) return retire(path);
    await discard(location, purges, context);
    return false;
  });
  if (retired.includes(true)) await Promise.all(pins.map(markKept));
  return pins.length > 0;
}

/** A file of the commit `read`, if one of the commits up to `now` has retired it. */
export async function findRetired(
  location: string,
  read: Head,
  now: Head,
  context: StorageContext,
): Promise<FileInfo | undefined> {
  const storage = await storageFor(location);
  const path = location.slice(childLocation(read.root, '').length);
  const folders = now.entries.filter((entry) => isRetiredFolder(entry) && commitOf(entry) > read.number);
  // Another program may have used the name again, so the earliest folder with the name has the file.
  for (const folder of folders.sort((a, b) => commitOf(a) - commitOf(b))) {
    const file = await storage.stat(`${childLocation(logOf(read.root), folder.name)}/${path}${ENDING}`, context);
    if (file) return { location: file.location, size: file.size, identity: file.identity };
  }
  return undefined;
}

async function trashAll(folder: string, context: StorageContext): Promise<void> {
  const entries = await (await storageFor(folder)).list(folder, context).catch(orNothing);
  for (const { kind, location } of entries) if (kind === 'directory') await trashAll(location, context);
  const files = entries.filter(({ kind }) => kind === 'file');
  await mapBounded(files, PARALLEL_CHANGES, ({ location }) => discard(location, false, context));
}

async function oldestPin(root: string, context: CommitContext): Promise<number> {
  return Math.min(...(await pinsOn(root, context)).map(({ number }) => number));
}

/** Removes the retired files that no query has pinned, and pinned ones later. A failure is left to the next commit. */
export async function sweep(root: string, { metrics, access, pinDirectory }: CommitContext): Promise<void> {
  // The sweep may outlive the statement.
  const context = { metrics, access, pinDirectory, signal: new AbortController().signal };
  try {
    const [head, writer] = [await listLog(root, context), await writerFor(root)];
    const folders = head.entries.filter(
      (entry) => isRetiredFolder(entry) && (head.isDone || commitOf(entry) < head.number),
    );
    const pinned = await oldestPin(root, context);
    const kept = folders.filter((folder) => commitOf(folder) > pinned);
    if (kept.length > 0) {
      unswept.set(root, { number: Math.min(...kept.map(commitOf)), context });
      timer ??= setInterval(sweepReleased, LOOK_AGAIN_MS).unref();
      // The query may have ended before this was noted.
      if ((await oldestPin(root, context)) !== pinned) await sweepReleased();
    }
    for (const { name, location } of folders.filter((folder) => !kept.includes(folder))) {
      if (writer.trash && name.endsWith('trash')) await trashAll(location, context);
      await writer.removeTree(location, context);
    }
  } catch {
    // The files take room, and are in no table.
  }
}

/** Removes what this process has retired for queries that have ended since. */
export async function sweepReleased(): Promise<void> {
  for (const [root, waiting] of [...unswept]) {
    const isReleased = (await oldestPin(root, waiting.context)) >= waiting.number;
    if (isReleased && unswept.get(root) === waiting && unswept.delete(root)) await sweep(root, waiting.context);
  }
  if (unswept.size > 0) return;
  clearInterval(timer);
  timer = undefined;
}
