import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { groupBy, mapBounded } from '../../../base/index.ts';
import { asWriteFailure, cannotWrite } from '../failures.ts';
import { childLocation, parentLocation } from '../locations.ts';
import type { Entry, StorageContext } from '../storage.ts';
import { cleanUpSignal } from '../timeouts.ts';
import { LOG_FOLDER, TEMPORARY_PREFIX, withWriteId } from '../write-ids.ts';
import { type Content, type PutMode, type StorageWriter, sizeOf } from '../writer.ts';
import { statTarget } from './namespace.ts';
import { resolveTarget, type Target } from './target.ts';
import { type Parameters, Refusal } from './webhdfs.ts';
import { change, deleteTree, makeFolder, rename } from './write/changes.ts';
import { checkStickyBit, inheritFrom, makeSharedFolder, parentOf } from './write/permissions.ts';
import { hasTrash, moveToTrash } from './write/trash.ts';
import { upload } from './write/upload.ts';

const MOVE_ATTEMPTS = 3;
const PARALLEL_CHECKS = 16;

async function call(location: string, parameters: Parameters, context: StorageContext): Promise<void> {
  await change(await resolveTarget(location, context), parameters);
}

async function stat(location: string, context: StorageContext): Promise<Entry | undefined> {
  return statTarget(await resolveTarget(location, context)).catch(asWriteFailure);
}

async function renameTo(location: string, target: string, replaces: boolean, context: StorageContext): Promise<void> {
  const { path: destination } = await resolveTarget(target, context);
  await rename(await resolveTarget(location, context), destination, replaces ? 'OVERWRITE' : 'NONE');
}

const removeFile: StorageWriter['removeFile'] = (location, context) => call(location, { op: 'DELETE' }, context);

async function put(location: string, content: Content, mode: PutMode, context: StorageContext): Promise<boolean> {
  const open = (): Readable =>
    content instanceof Uint8Array ? Readable.from([content]) : createReadStream(content.path);
  const uploadTo = async (place: string): Promise<Entry['identity']> =>
    (await upload(await resolveTarget(place, context), { size: sizeOf(content), open })).identity;
  if (mode === 'direct') return uploadTo(location).then(() => true);
  // HDFS would give a missing folder the permission of the one above it, whatever the umask.
  await makeFolder(parentOf(await resolveTarget(location, context)));
  return withWriteId(async (id) => {
    const temporary = childLocation(parentLocation(location), TEMPORARY_PREFIX + id);
    let identity: string | undefined;
    try {
      identity = await uploadTo(temporary);
      await renameTo(temporary, location, mode === 'replace', context);
      return true;
    } catch (error) {
      const cleaningUp = { ...context, signal: cleanUpSignal() };
      await removeFile(temporary, cleaningUp).catch(() => undefined);
      // A rename whose reply was lost fails when it is repeated.
      const there = identity === undefined ? undefined : await stat(location, cleaningUp);
      if (there && (there.identity === identity || mode === 'create')) return there.identity === identity;
      throw error;
    }
  });
}

async function move(location: string, target: string, context: StorageContext): Promise<boolean> {
  const [file, folder] = [await resolveTarget(location, context), parentOf(await resolveTarget(target, context))];
  for (let attempt = 1; ; attempt++) {
    try {
      // What a commit sets aside in its log keeps its own permissions.
      if (!folder.path.split('/').includes(LOG_FOLDER)) await inheritFrom(folder, file);
      await renameTo(location, target, false, context);
      return true;
    } catch (error) {
      if (!(await stat(location, context))) return false;
      if (attempt === MOVE_ATTEMPTS) throw error;
      await makeFolder(folder);
    }
  }
}

async function checkWritable(folder: string, context: StorageContext): Promise<void> {
  const entry = await stat(folder, context);
  if (!entry) return checkWritable(parentLocation(folder), context);
  if (entry.kind === 'file') throw cannotWrite('INVALID_QUERY', folder, 'a file is in the place of a folder');
  await call(folder, { op: 'CHECKACCESS', fsaction: '-wx' }, context);
}

async function checkRemovable(locations: readonly string[], context: StorageContext): Promise<void> {
  await mapBounded([...groupBy(locations, parentLocation).values()], PARALLEL_CHECKS, async (siblings) => {
    const targets = await Promise.all(siblings.map((location) => resolveTarget(location, context)));
    await checkStickyBit(targets as [Target, ...Target[]]);
  });
}

export const writer: StorageWriter = {
  put,
  move,
  removeFile,
  checkWritable,
  removeTree: async (location, context) => deleteTree(await resolveTarget(location, context)),
  checkRemovable,
  makeFolder: async (location, context) => makeFolder(await resolveTarget(location, context)),

  async hasTrash(locations, context) {
    const targets = await Promise.all(locations.map((location) => resolveTarget(location, context)));
    return hasTrash(targets).catch(asWriteFailure);
  },

  async trash(location, context, original = location) {
    const { path } = await resolveTarget(original, context);
    await moveToTrash(await resolveTarget(location, context), path).catch(asWriteFailure);
  },

  async removeFolderIfEmpty(location, context) {
    await removeFile(location, context).catch((error: unknown) => {
      const { cause } = error as Error;
      if (!(cause instanceof Refusal && cause.exception === 'PathIsNotEmptyDirectoryException')) throw error;
    });
  },

  async makeSharedFolder(location, context, model = parentLocation(location)) {
    await makeSharedFolder(await resolveTarget(location, context), await resolveTarget(model, context));
  },
};
