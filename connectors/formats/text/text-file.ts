import { isAscii } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import type { ReadContext, Unpacked } from '../../contracts/context.ts';
import { type Compression, compressionOf, decompress } from '../../storage/compression/decompress.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { ByteRange, FileInfo } from '../../storage/storage.ts';
import { binaryKindOf, headOf, notText, SIGNATURE_BYTES, UNKNOWN_BINARY } from '../signatures.ts';
import { kindOfZip } from '../sniff.ts';
import { badLine } from './errors.ts';
import type { TextOptions } from './options.ts';

/** How a file's bytes hold its text. */
export interface Packing {
  readonly compression: Compression;
  readonly encoding: string;
  /** The length of the byte order mark. */
  readonly markBytes: number;
  /** The rest, and all offsets, are of the file's unpacked copy. */
  readonly isUnpackedCopy?: boolean | undefined;
}

/** A file whose bytes can be read at `path`. */
export interface TextFile extends FileInfo {
  readonly path: string;
  readonly packing: Packing;
  readonly signal: AbortSignal;
}

export const CHUNK_BYTES = 1 << 18;

const MARKS = Object.entries({ efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' });

/** The encoding that a byte order mark at the start of these bytes names. */
export function encodingOfMark(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 3);
  return MARKS.find(([hex]) => start.startsWith(hex))?.[1];
}

/** Whether offsets in the text's UTF-8 are offsets in the file. */
export const isSeekable = ({ compression, encoding }: Packing): boolean =>
  compression === 'none' && encoding === 'utf-8';

const READ_BYTES = 1 << 20;

/** Reads ahead into one of two buffers while the other is lent. */
async function* lentChunks(path: string, { start, end }: ByteRange): AsyncGenerator<Buffer> {
  const buffers = [0, 1].map(() => Buffer.allocUnsafe(Math.min(READ_BYTES, end - start)));
  const handle = await open(path);
  const readAt = (position: number): Promise<Buffer> => {
    const [buffer] = buffers.reverse() as [Buffer];
    const reading = handle
      .read(buffer, 0, Math.min(buffer.length, end - position), position)
      .then(({ bytesRead }) => buffer.subarray(0, bytesRead));
    // A failure is thrown when its chunk is due.
    reading.catch(() => undefined);
    return reading;
  };
  try {
    let next = readAt(start);
    for (let [position, chunk] = [start, await next]; chunk.length > 0; chunk = await next) {
      position += chunk.length;
      next = readAt(position);
      yield chunk;
    }
  } finally {
    await handle.close();
  }
}

/** A chunk that `isLent` is overwritten once the next is asked for. That is quicker, as fresh memory must be mapped. */
export async function* readBytes(
  file: Omit<TextFile, 'packing'>,
  range: ByteRange,
  isLent = false,
): AsyncGenerator<Uint8Array> {
  if (range.start >= range.end) return;
  let missing = range.end - range.start;
  try {
    const settings = { start: range.start, end: range.end - 1, highWaterMark: READ_BYTES };
    for await (const chunk of isLent ? lentChunks(file.path, range) : createReadStream(file.path, settings)) {
      throwIfCancelled(file.signal);
      missing -= chunk.length;
      yield chunk;
    }
  } catch (error) {
    if (error instanceof SpringbokError) throw error;
    const code = (error as NodeJS.ErrnoException).code === 'EACCES' ? 'ACCESS_DENIED' : 'UNAVAILABLE';
    throw cannotRead(code, file.location, messageOf(error));
  }
  if (missing > 0) throw new SpringbokError('UNAVAILABLE', `'${file.location}' changed while it was being read`);
}

/** The file's bytes on the local disk. bzip2 is so slow that it is unpacked only once, into the cache. */
export async function fetchText(
  info: FileInfo,
  { isUnpackedCopy }: Pick<Packing, 'isUnpackedCopy'>,
  ranges: readonly ByteRange[] | undefined,
  context: ReadContext,
): Promise<Omit<TextFile, 'packing'>> {
  const { location, identity } = info;
  const path = await context.cache.fetch(info, isUnpackedCopy ? undefined : ranges, context);
  const file = { location, size: info.size, identity, path, signal: context.signal };
  if (!isUnpackedCopy) return file;
  const whole = { start: 0, end: file.size };
  const unpacked: Unpacked = ({ signal }) => decompress(readBytes({ ...file, signal }, whole), 'bzip2', location);
  const copy = await context.cache.unpack(info, unpacked, context);
  return { ...file, path: copy.path, size: copy.size };
}

export async function openTextFile(info: FileInfo, options: TextOptions, context: ReadContext): Promise<TextFile> {
  const { location } = info;
  let file = await fetchText(info, {}, undefined, context);
  const headAs = (compression: Compression): Promise<Buffer> => {
    const end = compression === 'none' ? Math.min(file.size, SIGNATURE_BYTES) : file.size;
    return headOf(decompress(readBytes(file, { start: 0, end }), compression, location));
  };
  const storedHead = await headAs('none');
  const stored = options.compression ?? compressionOf(storedHead);
  const isUnpackedCopy = stored === 'bzip2' || undefined;
  if (isUnpackedCopy) file = await fetchText(info, { isUnpackedCopy }, undefined, context);
  const compression = isUnpackedCopy ? 'none' : stored;
  const head = stored === 'none' ? storedHead : await headAs(compression);
  const marked = encodingOfMark(head);
  const encoding = marked ?? options.encoding ?? 'utf-8';
  const markBytes = marked === undefined ? 0 : marked === 'utf-8' ? 3 : 2;
  const kind = binaryKindOf(head);
  // UTF-16 of most scripts looks like any other bytes.
  if (kind && !(kind === UNKNOWN_BINARY && /^utf-?16/i.test(encoding))) {
    const isZip = kind.format === 'zip' && stored === 'none';
    throw cannotRead('UNSUPPORTED', location, notText(isZip ? await kindOfZip(info, context) : kind));
  }
  return { ...file, packing: { compression, encoding, markBytes, isUnpackedCopy } };
}

export function countLineBreaks(text: string, start: number, end: number): number {
  const part = text.slice(start, end);
  let count = 0;
  for (let at = part.indexOf('\n'); at >= 0; at = part.indexOf('\n', at + 1)) count++;
  for (let at = part.indexOf('\r'); at >= 0; at = part.indexOf('\r', at + 1)) {
    if (text[start + at + 1] !== '\n') count++;
  }
  return count;
}

export function invalidBytes(location: string, line: number, encoding: string): SpringbokError {
  const advice = "Name the file's encoding, as in encoding => 'windows-1252'";
  return badLine(location, line, `the bytes are not valid ${encoding.toUpperCase()}. ${advice}`);
}

/** Reads the file again, leniently, to find the line of its first invalid bytes. */
async function undecodable(file: TextFile): Promise<SpringbokError> {
  const { compression, encoding } = file.packing;
  const decoder = new TextDecoder(encoding);
  let line = 1;
  let carried = '';
  for await (const bytes of decompress(readBytes(file, { start: 0, end: file.size }), compression, file.location)) {
    const text = carried + decoder.decode(bytes, { stream: true });
    const invalidAt = text.indexOf('\ufffd');
    line += countLineBreaks(text, 0, invalidAt < 0 ? text.length - 1 : invalidAt);
    carried = text.slice(-1);
    if (invalidAt >= 0) break;
  }
  return invalidBytes(file.location, line, encoding);
}

/** Lets the event loop run between two stretches of work. */
export async function pause({ signal }: TextFile): Promise<void> {
  await nextTurn();
  throwIfCancelled(signal);
}

export interface TextChunk {
  readonly text: string;
  /** False if that is not known. */
  readonly isAscii: boolean;
}

/** The text in chunks, between which the event loop gets turns. Only a seekable file can be read in part. */
export async function* readText(file: TextFile, range: ByteRange, chunkBytes = CHUNK_BYTES): AsyncGenerator<TextChunk> {
  const { compression, encoding } = file.packing;
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: range.start > 0 });
  let [followsAscii, unpaused] = [false, 0];
  try {
    for await (const bytes of decompress(readBytes(file, range, compression === 'none'), compression, file.location)) {
      for (let rest = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length); rest.length > 0; ) {
        // A chunk that ends with a line mostly ends with a record, and so need not be joined to the next.
        const chunk = rest.subarray(
          0,
          (rest.length > chunkBytes && rest.lastIndexOf(0x0a, chunkBytes - 1) + 1) || chunkBytes,
        );
        rest = rest.subarray(chunk.length);
        // ASCII is copied, which is several times quicker. Without `stream`, Node 20 decodes windows-1252 as Latin-1.
        const isCopied = followsAscii && isAscii(chunk);
        yield {
          text: isCopied ? chunk.toString('latin1') : decoder.decode(chunk, { stream: true }),
          isAscii: isCopied,
        };
        followsAscii = encoding === 'utf-8' && (chunk.at(-1) as number) < 0x80;
        unpaused += chunk.length;
        if (unpaused < CHUNK_BYTES / 2) continue;
        unpaused = 0;
        await pause(file);
      }
    }
    yield { text: decoder.decode(), isAscii: false };
  } catch (error) {
    const isInvalid = (error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA';
    throw isInvalid ? await undecodable(file) : error;
  }
}

/** The start of the text: at least `length` characters, unless it is `complete`. */
export async function readHead(file: TextFile, length: number): Promise<{ text: string; complete: boolean }> {
  let text = '';
  let complete = true;
  for await (const { text: chunk } of readText(file, { start: 0, end: file.size })) {
    complete = text.length < length || chunk === '';
    if (!complete) break;
    text += chunk;
  }
  refuseWideText(text, file.location);
  return { text, complete };
}

/** Throws if this start of a file is UTF-16 that has been taken for another encoding. */
export function refuseWideText(text: string, location: string): void {
  if (/^[^\0]?\0[^\0]\0|^\0\0/.test(text) || /^[^\r\n]*\0[^\0]\0[^\0]\0/.test(text.slice(0, 200))) {
    const advice = "If it is text without a byte order mark, name its encoding, as in encoding => 'utf-16le'";
    throw badLine(location, 1, `it holds NUL bytes. ${advice}`);
  }
}
