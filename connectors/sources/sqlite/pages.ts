import { closeSync, openSync, readSync } from 'node:fs';
import type { ReadContext } from '../../contracts/context.ts';
import { withOwnCleanUps } from '../../contracts/read-context.ts';
import { fileError } from '../../formats/file-errors.ts';
import type { Database } from './database.ts';

export const FILE_HEADER_BYTES = 100;
const WINDOW_BYTES = 512 << 10;
const MIN_USABLE_BYTES = 480;
/** By the header's number, which is 0 until the first table is made. */
const ENCODINGS = ['utf-8', 'utf-8', 'utf-16le', 'utf-16be'];

function readExactly(descriptor: number, target: Buffer, position: number): Buffer {
  if (readSync(descriptor, target, 0, target.length, position) < target.length) throw new Error('unexpected end');
  return target;
}

/** A database's pages, numbered from 1, with those of its log in place of the file's. */
export class Pages {
  readonly pageBytes: number;
  /** Extensions keep the rest of each page. */
  readonly usableBytes: number;
  readonly count: number;
  readonly encoding: string;
  readonly #file: number;
  readonly #filePages: number;
  readonly #log: number;
  readonly #logOffsets: ReadonlyMap<number, number>;
  readonly #window = Buffer.allocUnsafeSlow(WINDOW_BYTES);
  #first = 0;
  #last = -1;

  constructor(database: Database, file: number, log: number) {
    const { wal } = database;
    this.#file = file;
    this.#log = log;
    this.#logOffsets = new Map(wal?.offsets);
    const logged = this.#logOffsets.get(1);
    const header = readExactly(logged ? log : file, Buffer.alloc(FILE_HEADER_BYTES), logged ?? 0);
    this.pageBytes = header.readUInt16BE(16) === 1 ? 65_536 : header.readUInt16BE(16);
    this.usableBytes = this.pageBytes - header.readUInt8(20);
    this.encoding = ENCODINGS[header.readUInt32BE(56)] ?? '';
    const isSize = Number.isInteger(Math.log2(this.pageBytes)) && this.pageBytes === (wal?.pageBytes ?? this.pageBytes);
    if (!isSize || this.usableBytes < MIN_USABLE_BYTES || !this.encoding) throw new Error('its header is not valid');
    this.#filePages = Math.floor(database.file.size / this.pageBytes);
    // Old writers left the header's count stale, which its copy of the change counter shows.
    const isCounted = header.readUInt32BE(24) === header.readUInt32BE(92);
    this.count = wal?.pageCount ?? ((isCounted && header.readUInt32BE(28)) || this.#filePages);
    if (!wal && this.count > this.#filePages) throw new Error('unexpected end');
  }

  /** Reads a page into a buffer of the caller's. */
  readInto(target: Buffer, page: number): Buffer {
    if (page < 1 || page > this.count) throw new Error(`it has no page ${page}`);
    const logged = this.#logOffsets.get(page);
    return readExactly(logged ? this.#log : this.#file, target, logged ?? (page - 1) * this.pageBytes);
  }

  /** One of some pages that are wanted in turn, and read together where they lie near. It is good until the next call. */
  among(pages: readonly number[], index: number): Buffer {
    const page = pages[index] as number;
    if (this.#logOffsets.has(page) || page < 1 || page > Math.min(this.count, this.#filePages)) {
      return this.readInto(Buffer.allocUnsafe(this.pageBytes), page);
    }
    if (page < this.#first || page > this.#last) {
      const limit = Math.min(page + WINDOW_BYTES / this.pageBytes - 1, this.#filePages);
      [this.#first, this.#last] = [page, page];
      for (let next = index + 1; (pages[next] ?? 0) > this.#last && (pages[next] as number) <= limit; next++) {
        this.#last = pages[next] as number;
      }
      readExactly(
        this.#file,
        this.#window.subarray(0, (this.#last - page + 1) * this.pageBytes),
        (page - 1) * this.pageBytes,
      );
    }
    const start = (page - this.#first) * this.pageBytes;
    return this.#window.subarray(start, start + this.pageBytes);
  }
}

/** `path` holds the database's file. Errors name it. */
export async function withPagesAt<T>(database: Database, path: string, work: (pages: Pages) => Promise<T>): Promise<T> {
  const descriptors: number[] = [];
  try {
    for (const one of database.wal ? [path, database.wal.path] : [path]) descriptors.push(openSync(one, 'r'));
    return await work(new Pages(database, descriptors[0] as number, descriptors.at(-1) as number));
  } catch (error) {
    throw fileError(database.file.location, 'SQLite database', error);
  } finally {
    descriptors.forEach(closeSync);
  }
}

/** The cache's clean-up fails if the file has changed, whatever damage that looked like. */
export function withPages<T>(database: Database, parent: ReadContext, work: (pages: Pages) => Promise<T>): Promise<T> {
  return withOwnCleanUps(parent, async (context) =>
    withPagesAt(database, await context.cache.fetch(database.file, undefined, context), work),
  );
}
