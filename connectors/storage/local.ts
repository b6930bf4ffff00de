import fs, { type BigIntStats, type Dirent } from 'node:fs';
import { lstat, realpath } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, SpringbokError, throwIfCancelled } from '../../base/errors.ts';
import { isRestricted, mayRead } from './access/access.ts';
import { isWithin, spellingsOf } from './access/local-paths.ts';
import { cannotRead, checkRange, FileChanged, notFound } from './failures.ts';
import { childLocation } from './locations.ts';
import { countBytes } from './scan-metrics.ts';
import type { ByteRange, ClientAccess, Entry, FileInfo, Storage, StorageContext } from './storage.ts';
import { isStillCurrent } from './versions.ts';

const CHUNK_BYTES = 1 << 20;

// For a table of thousands of small files, these cost much less than the calls and handles of `fs/promises`.
const stat = promisify(fs.stat);
const readdir = promisify(fs.readdir);
const open = promisify(fs.open);
const readAt = promisify(fs.read);
const fstat = promisify(fs.fstat);
const close = promisify(fs.close);

export const storage: Storage = { name: 'local', stat: statPath, list, read };

async function statPath(location: string, { signal }: StorageContext): Promise<Entry | undefined> {
  throwIfCancelled(signal);
  try {
    const stats = await stat(location, { bigint: true });
    if (stats.isFile() || stats.isDirectory()) return entryOf(location, stats);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw explain(error, location);
  }
  throw cannotRead('UNSUPPORTED', location, 'it is a pipe, socket or device. Save its data to a file first');
}

async function list(location: string, { signal, access }: StorageContext): Promise<Entry[]> {
  throwIfCancelled(signal);
  try {
    const children = await readdir(location, { withFileTypes: true });
    const closed = isRestricted(access) ? await closedNames(location, children, access) : new Set();
    const entries = await Promise.all(
      children.map(({ name }) => (closed.has(name) ? closedEntry : listedEntry)(childLocation(location, name))),
    );
    return entries.filter((entry) => entry !== undefined);
  } catch (error) {
    throw explain(error, location);
  }
}

async function closedNames(folder: string, children: readonly Dirent[], access: ClientAccess): Promise<Set<string>> {
  const [real, denied] = await Promise.all([realpath(folder), spellingsOf(access.deny)]);
  const closed = children.map(async (child) => {
    const path = join(real, child.name);
    const isDoubtful = child.isSymbolicLink() || isWithin(path, denied);
    return isDoubtful && !(await mayRead(path, access)) ? [child.name] : [];
  });
  return new Set((await Promise.all(closed)).flat());
}

/** A closed entry always shows as a folder. That reveals nothing, and a table that may include the entry is refused. */
async function closedEntry(location: string): Promise<Entry> {
  return { location, kind: 'directory', name: basename(location), size: 0, identity: 'closed' };
}

async function listedEntry(location: string): Promise<Entry | undefined> {
  try {
    // A broken link is listed as a file, so that a table that includes it fails instead of losing rows.
    const stats = await stat(location, { bigint: true }).catch(() => lstat(location, { bigint: true }));
    return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink() ? entryOf(location, stats) : undefined;
  } catch (error) {
    if (!isMissing(error)) throw error;
    if (location.includes('\uFFFD')) throw cannotRead('UNSUPPORTED', location, 'its name is not valid UTF-8');
    return undefined;
  }
}

async function* read(file: FileInfo, range: ByteRange, { signal, metrics }: StorageContext): AsyncIterable<Uint8Array> {
  checkRange(file, range);
  let handle: number | undefined;
  try {
    handle = await open(file.location, 'r');
    for (let position = range.start; position < range.end; ) {
      throwIfCancelled(signal);
      const buffer = Buffer.allocUnsafeSlow(Math.min(CHUNK_BYTES, range.end - position));
      const { bytesRead } = await readAt(handle, buffer, 0, buffer.length, position);
      const identity = identityOf(await fstat(handle, { bigint: true }));
      if (bytesRead === 0 || !isStillCurrent(file, identity)) throw new FileChanged(file.location);
      position += bytesRead;
      countBytes(metrics, storage.name, 'local', bytesRead);
      yield buffer.subarray(0, bytesRead);
    }
  } catch (error) {
    throw explain(error, file.location);
  } finally {
    if (handle !== undefined) await close(handle);
  }
}

function entryOf(location: string, stats: BigIntStats): Entry {
  const kind = stats.isDirectory() ? 'directory' : 'file';
  const size = kind === 'file' ? Number(stats.size) : 0;
  const modified = Number(stats.mtimeMs);
  return { location, kind, name: basename(location), size, identity: identityOf(stats), modified };
}

/** Programs can set the time of modification back, but not the time of change. */
function identityOf(stats: BigIntStats): string {
  return `${stats.ino}-${stats.size}-${stats.mtimeNs}-${stats.ctimeNs}`;
}

function isMissing(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'ENOENT' || code === 'ENOTDIR';
}

function explain(error: unknown, location: string): SpringbokError {
  if (error instanceof SpringbokError) return error;
  if (isMissing(error)) return notFound(location);
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'EACCES' || code === 'EPERM') return cannotRead('ACCESS_DENIED', location, 'permission denied');
  return cannotRead('INVALID_QUERY', location, messageOf(error));
}
