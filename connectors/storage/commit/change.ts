import { mapBounded } from '../../../base/index.ts';
import { checkMayWrite } from '../access/access.ts';
import { cannotWrite } from '../failures.ts';
import { storageFor, writerFor } from '../index.ts';
import { childLocation, parentLocation } from '../locations.ts';
import type { StorageContext } from '../storage.ts';
import { logOf, orNothing, PARALLEL_CHANGES, stagedFile, stagingOf } from './log.ts';
import type { CommitRecord } from './record.ts';

/** What a write does to one folder. The write's staging in that folder holds the files to add. */
export interface Change extends Pick<CommitRecord, 'add' | 'remove' | 'purges' | 'keepsFolders'> {
  readonly root: string;
  /** The commit also decides a change of the table's definition, which its catalog has announced. */
  readonly redefines?: boolean | undefined;
}

/** Others who may write the folder must be able to finish this write, or to clear it away. */
export async function makeStaging(root: string, write: string, context: StorageContext): Promise<void> {
  const writer = await writerFor(root);
  await writer.makeSharedFolder(logOf(root), context);
  await writer.makeSharedFolder(stagingOf(root, write), context);
}

export async function removeStaging(root: string, write: string, context: StorageContext): Promise<void> {
  const writer = await writerFor(root);
  await writer.removeTree(stagingOf(root, write), context);
  await writer.removeFolderIfEmpty(logOf(root), context);
}

/** Whatever would stop a commit half-way must stop it beforehand, or a user with more rights would finish the commit. */
export async function checkPossible({ root, add, remove }: Change, context: StorageContext): Promise<void> {
  const writer = await writerFor(root);
  const removed = remove.map(({ path }) => childLocation(root, path));
  const folders = new Set([...add.map((path) => childLocation(root, path)), ...removed].map(parentLocation));
  await mapBounded([...folders], PARALLEL_CHANGES, (folder) => writer.checkWritable(folder, context));
  await mapBounded(removed, PARALLEL_CHANGES, (location) => checkMayWrite(location, context.access));
  if (removed.length > 0) await writer.checkRemovable(removed, context);
}

/** Staging is discarded only by a commit, so what is there now stays until the next one. */
export async function checkStaged(write: string, { root, add }: Change, context: StorageContext): Promise<void> {
  if (add.length === 0) return;
  const staging = stagingOf(root, write);
  const entries = await (await storageFor(root)).list(staging, context).catch(orNothing);
  const staged = new Set(entries.map(({ location }) => location));
  if (add.every((path) => staged.has(stagedFile(staging, path)))) return;
  throw cannotWrite('UNAVAILABLE', root, 'files that were staged for it have been removed. Nothing was changed');
}
