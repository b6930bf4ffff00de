import { constants, copyFile, open, realpath } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { PlanContext } from '../../contracts/context.ts';
import { fileError } from '../../formats/file-errors.ts';
import { binaryKindOf, SIGNATURE_BYTES } from '../../formats/signatures.ts';
import { alsoAllowing } from '../../storage/access/access.ts';
import { destinationOf } from '../../storage/access/local-paths.ts';
import { cannotRead, FileChanged } from '../../storage/failures.ts';
import { checkPermission, displayLocation, isOnDisk, readBytes, storageFor } from '../../storage/index.ts';
import { isWebAddress } from '../../storage/locations.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { matchLocation } from '../../tables/listing/match-location.ts';
import { readWal, WAL_HEADER_BYTES, type Wal } from './wal.ts';

const MAGIC = 'SQLite format 3\0';
const JOURNAL_MAGIC = 'd9d505f920a163d7';
const ATTEMPTS = 8;
const CLOCK_TICK_MS = 20;

/** One committed state of a database, as plain JSON. No lock is taken, so reading it fails if the file changes. */
export interface Database {
  readonly file: FileInfo;
  readonly wal?: Wal | undefined;
}

interface Companion {
  readonly file: FileInfo;
  /** May read it. */
  readonly context: PlanContext;
}

/** The journal or log beside a database. To access rules it is part of the database, unless it is a link. */
async function companionOf(database: FileInfo, suffix: string, query: PlanContext): Promise<Companion | undefined> {
  const location = (isOnDisk(database) ? await realpath(database.location) : database.location) + suffix;
  // A signed address is good for one file only.
  if (isWebAddress(location) && (suffix !== '-wal' || displayLocation(location) !== location)) return undefined;
  const isLink = isOnDisk(database) && (await destinationOf(location)) !== location;
  const context = isLink ? query : alsoAllowing(query, location);
  const file = database.member
    ? (await matchLocation(location, query).catch(() => undefined))?.base
    : await (await storageFor(location)).stat(location, context);
  return file?.kind === 'file' && file.size > 0 ? { file, context } : undefined;
}

async function localHead(path: string, length: number): Promise<Buffer> {
  const handle = await open(path);
  return (await handle.read(Buffer.alloc(length), 0, length, 0).finally(() => handle.close())).buffer;
}

/** Whether a transaction may have written some of its pages. SQLite wipes or removes the journal to commit. */
async function isHalfWritten(file: FileInfo, context: PlanContext): Promise<boolean> {
  const journal = await companionOf(file, '-journal', context);
  if (!journal) return false;
  const head = await readBytes(journal.file, { start: 0, end: Math.min(8, journal.file.size) }, journal.context);
  return Buffer.from(head).toString('hex') === JOURNAL_MAGIC;
}

/** A local copy of the log. False if a writer has started the log again meanwhile, which it does header first. */
async function copyOfWal(file: FileInfo, context: PlanContext): Promise<string | undefined | false> {
  const log = await companionOf(file, '-wal', context);
  if (!log) return undefined;
  if (!isOnDisk(log.file)) return context.cache.fetch(log.file, undefined, log.context);
  const path = context.scratchPath();
  await copyFile(log.file.location, path, constants.COPYFILE_FICLONE);
  return (await localHead(path, WAL_HEADER_BYTES)).equals(await localHead(log.file.location, WAL_HEADER_BYTES)) && path;
}

async function findFile(location: string, context: PlanContext): Promise<FileInfo> {
  const { base, isPattern } = await matchLocation(location, context);
  if (isPattern || base.kind !== 'file') throw cannotRead('INVALID_QUERY', location, 'a SQLite database is one file');
  await checkPermission(base, context);
  // A write within the same tick of the file system's clock would leave the identity as it is, so it must be over first.
  if (isOnDisk(base) && Math.abs(Date.now() - (base.modified ?? 0)) < CLOCK_TICK_MS) await sleep(CLOCK_TICK_MS);
  return { location: base.location, size: base.size, identity: base.identity, member: base.member };
}

/** Undefined if a writer is in the way. */
async function tryOpening(file: FileInfo, context: PlanContext): Promise<Database | undefined> {
  const head = Buffer.from(await readBytes(file, { start: 0, end: Math.min(SIGNATURE_BYTES, file.size) }, context));
  if (head.toString('latin1', 0, MAGIC.length) !== MAGIC) {
    const kind = file.size === 0 ? 'empty' : (binaryKindOf(head)?.description ?? 'text');
    throw cannotRead(
      'UNSUPPORTED',
      file.location,
      `it is ${kind}. ATTACH takes a SQLite file that is not encrypted, or a database's URL`,
    );
  }
  if (head[18] !== 2) return (await isHalfWritten(file, context)) ? undefined : { file };
  const path = await copyOfWal(file, context);
  return path === false ? undefined : { file, wal: path ? await readWal(path, context.signal) : undefined };
}

/** Waits a second or so for a writer. The copy of the log lasts until the context's clean-ups run. */
export async function openDatabase(location: string, context: PlanContext): Promise<Database> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const file = await findFile(location, context);
    try {
      const database = await tryOpening(file, context);
      if (database) return database;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EACCES') throw cannotRead('ACCESS_DENIED', location, 'its -wal file may not be read');
      const hasChanged = error instanceof FileChanged || code === 'NOT_FOUND';
      if (!hasChanged && code !== 'ENOENT') throw fileError(location, 'SQLite database', error);
    }
    await sleep(5 << attempt);
  }
  const problem =
    'a transaction is writing it, or was cut short. Try again, or open it once with SQLite, which mends it';
  throw cannotRead('BAD_DATA', location, problem);
}
