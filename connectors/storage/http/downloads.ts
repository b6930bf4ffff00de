import { createHash, randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough, type Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { SpringbokError, throwIfCancelled } from '../../../base/errors.ts';
import { chunksOf } from '../bodies.ts';
import { cannotRead, reasonOf } from '../failures.ts';
import type { ByteRange } from '../storage.ts';
import { DIGEST_PREFIX } from '../versions.ts';

const MAX_GIB = 8;
const CHUNK_BYTES = 1 << 20;
const KEEP_MS = 5 * 60_000;
const KEEP_COUNT = 64;

/** By identity. */
export const downloads = new LRUCache<string, Download>({
  max: KEEP_COUNT,
  ttl: KEEP_MS,
  ttlAutopurge: true,
  updateAgeOnGet: true,
  dispose: (download) => void download.drop(),
});

/**
 * A private copy of a file that its server cannot give in parts, or whose versions it does not tell apart.
 * Its identity is the digest of its content. It has no name on disk, so not even a crash leaves it behind.
 */
export class Download {
  readonly identity: string;
  readonly size: number;
  readonly #handle: FileHandle;
  #readers = 0;
  #dropped = false;

  constructor(handle: FileHandle, identity: string, size: number) {
    this.#handle = handle;
    this.identity = identity;
    this.size = size;
  }

  async *read({ start, end }: ByteRange, signal: AbortSignal): AsyncIterable<Uint8Array> {
    this.#readers++;
    try {
      for (let position = start; position < end; ) {
        throwIfCancelled(signal);
        const buffer = Buffer.allocUnsafeSlow(Math.min(CHUNK_BYTES, end - position));
        const { bytesRead } = await this.#handle.read(buffer, 0, buffer.length, position);
        position += bytesRead;
        yield buffer.subarray(0, bytesRead);
      }
    } finally {
      if (--this.#readers === 0 && this.#dropped) await this.#handle.close();
    }
  }

  /** Reads under way finish first. */
  async drop(): Promise<void> {
    this.#dropped = true;
    if (this.#readers === 0) await this.#handle.close();
  }
}

export async function dropDownloads(): Promise<void> {
  const closing = [...downloads.values()].map((download) => download.drop());
  downloads.clear();
  await Promise.all(closing);
}

/** Saves the whole body of a reply. */
export async function download(response: IncomingMessage, location: string, signal: AbortSignal): Promise<Download> {
  const path = join(tmpdir(), `springbok-download-${randomUUID()}`);
  let handle: FileHandle | undefined;
  try {
    checkSize(Number(response.headers['content-length'] ?? 0), location);
    const decoder = decoderFor(response, location);
    const file = await open(path, 'wx+', 0o600);
    handle = file;
    await unlink(path);
    const digest = createHash('sha256');
    let size = 0;
    await pipeline(chunksOf(response, signal), decoder, async (chunks: AsyncIterable<Buffer>) => {
      for await (const chunk of chunks) {
        throwIfCancelled(signal);
        size += chunk.length;
        checkSize(size, location);
        digest.update(chunk);
        await file.writeFile(chunk);
      }
    });
    const copy = new Download(file, DIGEST_PREFIX + digest.digest('hex'), size);
    downloads.set(copy.identity, copy);
    return copy;
  } catch (error) {
    response.destroy();
    await handle?.close();
    if (error instanceof SpringbokError) throw error;
    throw cannotRead('UNAVAILABLE', location, `the download failed: ${reasonOf(error)}`);
  }
}

function checkSize(size: number, location: string): void {
  if (size <= MAX_GIB * 2 ** 30) return;
  throw cannotRead('LIMIT_EXCEEDED', location, `it must be downloaded whole, and is larger than ${MAX_GIB} GiB`);
}

export function encodingOf(response: IncomingMessage, location: string): string {
  const encoding = response.headers['content-encoding']?.toLowerCase().replace('x-gzip', 'gzip') || 'identity';
  // Servers often label a .gz file's own compression as an encoding. Its reader expects it compressed.
  return encoding === 'gzip' && /\.gz$/i.test(new URL(location).pathname) ? 'identity' : encoding;
}

function decoderFor(response: IncomingMessage, location: string): Transform {
  const encoding = encodingOf(response, location);
  if (encoding === 'identity') return new PassThrough();
  if (encoding === 'gzip' || encoding === 'deflate') return createUnzip();
  if (encoding === 'br') return createBrotliDecompress();
  throw cannotRead('UNSUPPORTED', location, `the server sent it with the content encoding '${encoding}'`);
}
