import { type FileHandle, open } from 'node:fs/promises';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { sizedCache } from '../../../base/caches.ts';
import { throwIfCancelled } from '../../../base/index.ts';
import { loadCrcs } from '../../storage/crcs.ts';
import { cannotRead, notFound, reasonOf } from '../../storage/failures.ts';
import type { ByteRange, FileInfo } from '../../storage/storage.ts';
import { damaged, type Footer, type Thrift } from './footer.ts';
import type { ParquetPiece } from './split.ts';

/** Holds most page headers. One with the bounds of long texts takes more. */
const HEADER_BYTES = 256;
const MAX_HEADER_BYTES = 64 << 20;
const WINDOW_BYTES = 1 << 20;

/** For each version of a file, the starts of the chunks that were found sound or without checksums. */
const checkedChunks = sizedCache<Set<number>>(1_000_000);

interface Page extends ByteRange {
  readonly crc: number | undefined;
}

/** Reads one chunk after another through a single buffer. */
class ChunkReader {
  readonly #handle: FileHandle;
  #buffer = Buffer.alloc(0);
  #held: ByteRange = { start: 0, end: 0 };

  constructor(handle: FileHandle) {
    this.#handle = handle;
  }

  /** At least the range, unless the file ends first, and perhaps more up to `limit`. Valid until the next call. */
  async bytesOf({ start, end }: ByteRange, limit: number): Promise<Buffer> {
    if (start < this.#held.start || end > this.#held.end) {
      const length = Math.max(end - start, Math.min(limit - start, WINDOW_BYTES));
      if (this.#buffer.length < length) this.#buffer = Buffer.allocUnsafe(length);
      const { bytesRead } = await this.#handle.read(this.#buffer, 0, length, start);
      this.#held = { start, end: start + bytesRead };
    }
    return this.#buffer.subarray(start - this.#held.start, Math.min(limit, this.#held.end) - this.#held.start);
  }

  /** The body of the page whose header starts here. Undefined if the header is damaged. */
  async pageAt(start: number, chunkEnd: number, readsAhead: boolean): Promise<Page | undefined> {
    for (let length = HEADER_BYTES; length <= MAX_HEADER_BYTES; length *= 8) {
      const end = Math.min(start + length, chunkEnd);
      const page = parseHeader(await this.bytesOf({ start, end }, readsAhead ? chunkEnd : end), start);
      if (page || end === chunkEnd) return page;
    }
    return undefined;
  }

  async crcOf({ start, end }: ByteRange, chunkEnd: number): Promise<number> {
    const { crc32 } = await loadCrcs();
    let crc = 0;
    for (let position = start; position < end; ) {
      const bytes = await this.bytesOf({ start: position, end: position + 1 }, chunkEnd);
      if (bytes.length === 0) break;
      crc = crc32(bytes.subarray(0, end - position), crc);
      position += bytes.length;
    }
    return crc;
  }
}

function parseHeader(bytes: Buffer, position: number): Page | undefined {
  const reader = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
  try {
    const { field_3: length, field_4: crc }: Thrift = deserializeTCompactProtocol(reader);
    if (typeof length !== 'number' || length < 0) return undefined;
    const start = position + reader.offset;
    // Some writers put 0 for "no checksum".
    return { start, end: start + length, crc: typeof crc === 'number' && crc !== 0 ? crc >>> 0 : undefined };
  } catch {
    return undefined;
  }
}

/** Where the first page that fails its checksum starts. */
async function findDamage(reader: ChunkReader, chunk: ByteRange): Promise<number | undefined> {
  for (let position = chunk.start; position < chunk.end; ) {
    const page = await reader.pageAt(position, chunk.end, true);
    if (!page || page.end > chunk.end) return position;
    if (page.crc !== undefined && page.crc !== (await reader.crcOf(page, chunk.end))) return position;
    position = page.end;
  }
  return undefined;
}

const keyOf = ({ location, identity }: FileInfo): string => JSON.stringify([location, identity]);

/** Spares `verifyPages` the opening of a small file that is at hand, if it has no checksums. */
export function noteUnchecksummed(file: FileInfo, { groups }: Footer, bytes: Buffer): void {
  const plain = groups.filter(({ chunks: [first] }) => {
    const page = first && parseHeader(bytes.subarray(first.start, first.start + first.length), first.start);
    return page && page.crc === undefined;
  });
  const starts = new Set(plain.flatMap(({ chunks }) => chunks.map(({ start }) => start)));
  checkedChunks.set(keyOf(file), starts, { size: starts.size + 10 });
}

/**
 * Checks the CRCs of the pages that are about to be read, which the kernel ignores. The footer does not say whether
 * there are any, so the first page of each row group stands for the others.
 */
export async function verifyPages(
  file: FileInfo,
  path: string,
  pieces: readonly ParquetPiece[],
  signal: AbortSignal,
): Promise<void> {
  const key = keyOf(file);
  const checked = checkedChunks.get(key) ?? new Set();
  const unchecked = pieces.flatMap(({ group, chunks }) => {
    const [first, ...others] = chunks.filter(({ start }) => !checked.has(start));
    return first ? [{ group, first, all: [first, ...others] }] : [];
  });
  if (unchecked.length === 0) return;
  const handle = await open(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT'
      ? notFound(file.location)
      : cannotRead('INVALID_QUERY', file.location, reasonOf(error));
  });
  try {
    const reader = new ChunkReader(handle);
    for (const { group, first, all } of unchecked) {
      const hasChecksums = (await reader.pageAt(first.start, first.end, false))?.crc !== undefined;
      for (const chunk of all) {
        throwIfCancelled(signal);
        const position = hasChecksums ? await findDamage(reader, chunk) : undefined;
        if (position !== undefined) {
          throw damaged(file, `the page at byte ${position}, in row group ${group}, is damaged: it fails its checksum`);
        }
        checked.add(chunk.start);
      }
    }
  } finally {
    checkedChunks.set(key, new Set(checked), { size: checked.size + 10 });
    await handle.close();
  }
}
