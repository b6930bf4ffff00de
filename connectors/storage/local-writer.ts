import { constants } from 'node:fs';
import {
  access,
  chmod,
  chown,
  copyFile,
  link,
  lstat,
  mkdir,
  open,
  rename,
  rm,
  rmdir,
  stat,
  writeFile,
} from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, SpringbokError, throwIfCancelled } from '../../base/errors.ts';
import { groupBy } from '../../base/index.ts';
import { isRestricted } from './access/access.ts';
import { cannotWrite, stickyBitForbids } from './failures.ts';
import { parentLocation } from './locations.ts';
import type { StorageContext } from './storage.ts';
import { TEMPORARY_PREFIX, withWriteId } from './write-ids.ts';
import type { Content, PutMode, StorageWriter } from './writer.ts';

const MAKE_ATTEMPTS = 20;
const STICKY = 0o1000;
const WRITABLE_BY_OTHERS = 0o022;

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? '';

/** False if the call fails with one of these codes. */
function succeeds(call: Promise<unknown>, ...codes: readonly string[]): Promise<boolean> {
  return call.then(
    () => true,
    (error: unknown) => (codes.includes(codeOf(error)) ? false : Promise.reject(error)),
  );
}

/** Some file systems have no modes, and another process may have removed the path. */
async function setMode(path: string, mode: number): Promise<void> {
  await succeeds(chmod(path, mode), 'EPERM', 'ENOTSUP', 'ENOENT');
}

/** Without this, a power cut could keep a later step of a commit and lose an earlier one. */
async function flush(path: string): Promise<void> {
  const handle = await open(path);
  await succeeds(handle.sync(), 'EINVAL').finally(() => handle.close());
}

/** A server's umask keeps all that it makes private, which would close a shared table to everyone else. */
async function openAsItsFolder(path: string, bits: number, context: StorageContext): Promise<void> {
  if (!isRestricted(context.access)) return;
  const { mode } = await stat(dirname(path));
  await setMode(path, mode & bits & (mode & STICKY ? ~WRITABLE_BY_OTHERS : ~0));
}

async function makeFolders(path: string, context: StorageContext): Promise<void> {
  const first = await mkdir(path, { recursive: true });
  const made: string[] = [];
  for (let folder = path; first && folder.length >= first.length; folder = dirname(folder)) made.unshift(folder);
  for (const folder of made) await openAsItsFolder(folder, 0o2777, context);
}

async function writeWhole(path: string, content: Content, context: StorageContext): Promise<void> {
  await (content instanceof Uint8Array ? writeFile(path, content) : copyFile(content.path, path));
  await openAsItsFolder(path, 0o666, context);
  await flush(path);
}

async function put(path: string, content: Content, mode: PutMode, context: StorageContext): Promise<boolean> {
  const folder = dirname(path);
  if (mode === 'direct') {
    await writeWhole(path, content, context);
    await flush(folder);
    return true;
  }
  await makeFolders(folder, context);
  return withWriteId(async (id) => {
    const temporary = join(folder, TEMPORARY_PREFIX + id);
    try {
      await writeWhole(temporary, content, context);
      throwIfCancelled(context.signal);
      const old = mode === 'replace' ? await stat(path).catch(() => undefined) : undefined;
      // A private file stays private.
      if (old) await setMode(temporary, old.mode & 0o777);
      const isPut = await succeeds((mode === 'replace' ? rename : link)(temporary, path), 'EEXIST');
      await flush(folder);
      return isPut;
    } finally {
      await rm(temporary, { force: true });
    }
  });
}

async function move(path: string, target: string, context: StorageContext): Promise<boolean> {
  // Another process may remove the folder while it is still empty.
  while (await succeeds(access(path), 'ENOENT')) {
    await makeFolders(dirname(target), context);
    if (!(await succeeds(rename(path, target), 'ENOENT'))) continue;
    await succeeds(flush(dirname(target)), 'ENOENT');
    return true;
  }
  return false;
}

async function makeSharedFolder(path: string, context: StorageContext, model?: string): Promise<void> {
  await makeFolders(dirname(path), context);
  const { mode, gid } = await stat(model ?? dirname(path));
  if (!(await succeeds(mkdir(path), 'EEXIST'))) return;
  const hasGroup = model === undefined || (await succeeds(chown(path, -1, gid), 'EPERM', 'ENOTSUP'));
  await setMode(path, mode & (hasGroup ? 0o7777 : 0o7707));
}

/** Another process may remove a new folder while it is still empty. A broken link fails in the same way, but every time. */
async function despiteRemovals(path: string, make: () => Promise<void>): Promise<void> {
  for (let attempt = 1; attempt < MAKE_ATTEMPTS; attempt++)
    if (await explained(path, succeeds(make(), 'ENOENT'))) return;
  await explained(path, make());
}

async function checkRemovable(paths: readonly string[]): Promise<void> {
  const user = process.geteuid?.();
  // No sticky bit binds root, and Windows has none.
  if (!user) return;
  for (const [folder, entries] of groupBy(paths, parentLocation)) {
    const above = await stat(folder).catch(() => undefined);
    if (!above || !(above.mode & STICKY) || above.uid === user) continue;
    for (const path of entries) {
      const entry = await lstat(path).catch(() => undefined);
      if (entry && entry.uid !== user) throw stickyBitForbids(path);
    }
  }
}

async function checkWritable(path: string): Promise<void> {
  if (!(await succeeds(stat(path), 'ENOENT'))) return checkWritable(dirname(path));
  await access(`${path}/`, constants.W_OK | constants.X_OK);
}

async function explained<T>(location: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof SpringbokError) throw error;
    const code = codeOf(error);
    if (code === 'EACCES' || code === 'EPERM') throw cannotWrite('ACCESS_DENIED', location, 'permission denied');
    if (code === 'EROFS') throw cannotWrite('ACCESS_DENIED', location, 'its file system is read-only');
    if (code === 'ENOSPC' || code === 'EDQUOT') throw cannotWrite('LIMIT_EXCEEDED', location, 'the disk is full');
    const reason = code === 'ENOTDIR' || code === 'EEXIST' ? 'a file is in the place of a folder' : messageOf(error);
    throw cannotWrite('INVALID_QUERY', location, reason);
  }
}

export const writer: StorageWriter = {
  put: (path, content, mode, context) => explained(path, put(path, content, mode, context)),
  move: (path, target, context) => explained(target, move(path, target, context)),
  removeFile: (path) => explained(path, rm(path, { force: true })),
  async removeFolderIfEmpty(path) {
    await explained(path, succeeds(rmdir(path), 'ENOENT', 'ENOTEMPTY', 'EEXIST', 'ENOTDIR'));
  },
  removeTree: (path) => explained(path, rm(path, { recursive: true, force: true, maxRetries: 3 })),
  makeFolder: (path, context) => despiteRemovals(path, () => makeFolders(path, context)),
  checkRemovable,
  makeSharedFolder: (path, context, model) => despiteRemovals(path, () => makeSharedFolder(path, context, model)),
  checkWritable: (path) => explained(path, checkWritable(path)),
};
