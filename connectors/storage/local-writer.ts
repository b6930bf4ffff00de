import { constants } from 'node:fs';
import { access, chmod, copyFile, link, mkdir, open, rename, rm, rmdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, SpringbokError, throwIfCancelled } from '../../kernel/errors.ts';
import { cannotWrite } from './failures.ts';
import { TEMPORARY_PREFIX, withWriteId } from './write-ids.ts';
import type { Content, PutMode, StorageWriter } from './writer.ts';

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? '';

/** False if the call fails with one of these codes. */
function succeeds(call: Promise<unknown>, ...codes: readonly string[]): Promise<boolean> {
  return call.then(
    () => true,
    (error: unknown) => (codes.includes(codeOf(error)) ? false : Promise.reject(error)),
  );
}

/** Without this, a power cut could keep a later step of a commit and lose an earlier one. */
async function flush(path: string): Promise<void> {
  const handle = await open(path);
  await succeeds(handle.sync(), 'EINVAL').finally(() => handle.close());
}

async function writeWhole(path: string, content: Content): Promise<void> {
  await (content instanceof Uint8Array ? writeFile(path, content) : copyFile(content.path, path));
  await flush(path);
}

async function put(path: string, content: Content, mode: PutMode, signal: AbortSignal): Promise<boolean> {
  const folder = dirname(path);
  if (mode === 'direct') {
    await writeWhole(path, content);
    await flush(folder);
    return true;
  }
  await mkdir(folder, { recursive: true });
  return withWriteId(async (id) => {
    const temporary = join(folder, TEMPORARY_PREFIX + id);
    try {
      await writeWhole(temporary, content);
      throwIfCancelled(signal);
      const old = mode === 'replace' ? await stat(path).catch(() => undefined) : undefined;
      // A private file stays private.
      if (old) await chmod(temporary, old.mode & 0o777);
      const isPut = await succeeds((mode === 'replace' ? rename : link)(temporary, path), 'EEXIST');
      await flush(folder);
      return isPut;
    } finally {
      await rm(temporary, { force: true });
    }
  });
}

async function move(path: string, target: string): Promise<boolean> {
  // Another process may remove the folder while it is still empty.
  while (await succeeds(access(path), 'ENOENT')) {
    await mkdir(dirname(target), { recursive: true });
    if (!(await succeeds(rename(path, target), 'ENOENT'))) continue;
    await succeeds(flush(dirname(target)), 'ENOENT');
    return true;
  }
  return false;
}

async function makeSharedFolder(path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const { mode } = await stat(dirname(path));
  if (await succeeds(mkdir(path), 'EEXIST')) await succeeds(chmod(path, mode & 0o7777), 'EPERM', 'ENOTSUP');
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
    const isFileInTheWay = code === 'ENOTDIR' || code === 'EEXIST';
    throw cannotWrite(
      'INVALID_QUERY',
      location,
      isFileInTheWay ? 'a file is in the place of a folder' : messageOf(error),
    );
  }
}

export const writer: StorageWriter = {
  put: (path, content, mode, { signal }) => explained(path, put(path, content, mode, signal)),
  move: (path, target) => explained(target, move(path, target)),
  removeFile: (path) => explained(path, rm(path, { force: true })),
  async removeFolderIfEmpty(path) {
    await explained(path, succeeds(rmdir(path), 'ENOENT', 'ENOTEMPTY', 'EEXIST', 'ENOTDIR'));
  },
  removeTree: (path) => explained(path, rm(path, { recursive: true, force: true, maxRetries: 3 })),
  makeSharedFolder: (path) => explained(path, makeSharedFolder(path)),
  checkWritable: (path) => explained(path, checkWritable(path)),
};
