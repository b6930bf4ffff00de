import { invalid, mapBounded } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { checkMayWrite } from '../../storage/access/access.ts';
import { fenceWriters } from '../../storage/commit/commit.ts';
import { hasWriters, listLog, orNothing } from '../../storage/commit/log.ts';
import { withCommittedView } from '../../storage/commit/with-view.ts';
import { asWriteFailure, cannotWrite } from '../../storage/failures.ts';
import { absoluteLocation, isLocal, storageFor, writerFor } from '../../storage/index.ts';
import { splitLocation } from '../../storage/locations.ts';
import type { Entry } from '../../storage/storage.ts';
import { LOG_FOLDER } from '../../storage/write-ids.ts';
import { refusalAbove, refusalOf } from '../listing/tracked-folders.ts';

/** A place to write, in its one spelling: absolute, and with a slash at its end only if it is the top of a storage. */
export function folderAt(typed: string, { workingDirectory }: PlanContext): string {
  if (typed.trim() === '' || typed.includes('\0')) invalid('A path cannot be empty or hold a NUL character');
  const location = absoluteLocation(typed, workingDirectory);
  if (isLocal(location)) return location;
  const { scheme, authority, path } = splitLocation(location);
  const names = path.split('/').filter((name) => name !== '');
  if (names.some((name) => name === '.' || name === '..'))
    throw cannotWrite('INVALID_QUERY', location, "a URL cannot have '.' or '..' in its path");
  return `${scheme}://${authority}/${names.join('/')}`;
}

/** Throws unless the statement may write there. Gives what is there now. */
export async function checkMayChange(location: string, context: PlanContext): Promise<Entry | undefined> {
  if (location.split('/').some((name) => name.toLowerCase() === LOG_FOLDER))
    throw cannotWrite('INVALID_QUERY', location, `the name ${LOG_FOLDER} is kept for the records of commits`);
  await checkMayWrite(location, context.access);
  await writerFor(location);
  return (await storageFor(location)).stat(location, context).catch(asWriteFailure);
}

/** Files that are added to a Delta Lake table and its like would not count, and others may not be removed. */
export async function checkIsPlain(folder: Entry, context: PlanContext): Promise<void> {
  if (folder.kind === 'file')
    throw cannotWrite('INVALID_QUERY', folder.location, 'it is a file, and a folder is needed');
  const storage = await storageFor(folder.location);
  const list = (location: string): Promise<Entry[]> => storage.list(location, context).catch(orNothing);
  const refusal =
    (await refusalOf(folder.location, await list(folder.location), list)) ??
    (await refusalAbove(folder.location, context));
  if (refusal) throw refusal;
}

/** For a path that a statement names: a file that is put anywhere inside such a table may be lost, or harm it. */
export async function checkIsOutsideTables(location: string, context: PlanContext): Promise<void> {
  const refusal = await refusalAbove(location, context, true);
  if (refusal) throw refusal;
}

/** Whether a folder is missing, or holds at most a log. */
export function isVacant(location: string, given: PlanContext): Promise<boolean> {
  return withCommittedView(given, async (context) => {
    const storage = context.view.over(await storageFor(location));
    const entry = await storage.stat(location, context);
    if (entry?.kind !== 'directory') return !entry;
    return (await storage.list(location, context).catch(orNothing)).every(({ name }) => name === LOG_FOLDER);
  });
}

/** A write that has been told that it may commit either does so now, or must ask again. */
export async function fenceFolders(folders: readonly string[], context: PlanContext): Promise<void> {
  await mapBounded(folders, 16, async (folder) => {
    const root = folderAt(folder, context);
    // A table whose storage cannot be reached can still be renamed or moved.
    if (await listLog(root, context).then(hasWriters, () => false)) await fenceWriters(root, context);
  });
}
