import { createReadStream } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf, SpringbokError, throwIfCancelled } from '../../../kernel/index.ts';
import type { ReadContext } from '../../context.ts';
import type { ByteRange, FileInfo } from '../../storage/storage.ts';
import { decompress } from './decompress.ts';
import { badLine } from './errors.ts';
import type { Compression, TextOptions } from './options.ts';

/** How a file's bytes hold its text. */
export interface Packing {
  readonly compression: Compression;
  readonly encoding: string;
  /** The length of the byte order mark. */
  readonly markBytes: number;
}

/** A file whose bytes can be read at `path`. */
export interface TextFile extends FileInfo {
  readonly path: string;
  readonly packing: Packing;
  readonly signal: AbortSignal;
}

export const CHUNK_BYTES = 1 << 18;

const MARKS = Object.entries({ efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' });
const OTHER_FILES: readonly (readonly [RegExp, string])[] = [
  [/^504b0304/, 'a zip archive or a workbook'],
  [/^425a683.314159/, 'compressed with bzip2'],
  [/^fd377a585a00/, 'compressed with xz'],
  [/^04224d18/, 'compressed with LZ4'],
];

/** Whether offsets in the text's UTF-8 are offsets in the file. */
export const isSeekable = ({ compression, encoding }: Packing): boolean =>
  compression === 'none' && encoding === 'utf-8';

export async function* readBytes(file: Omit<TextFile, 'packing'>, range: ByteRange): AsyncGenerator<Uint8Array> {
  if (range.start >= range.end) return;
  let missing = range.end - range.start;
  try {
    for await (const chunk of createReadStream(file.path, { ...range, end: range.end - 1, highWaterMark: 1 << 20 })) {
      throwIfCancelled(file.signal);
      missing -= chunk.length;
      yield chunk;
    }
  } catch (error) {
    if (error instanceof SpringbokError) throw error;
    const code = (error as NodeJS.ErrnoException).code === 'EACCES' ? 'ACCESS_DENIED' : 'UNAVAILABLE';
    throw new SpringbokError(code, `Cannot read '${file.location}': ${messageOf(error)}`);
  }
  if (missing > 0) throw new SpringbokError('UNAVAILABLE', `'${file.location}' changed while it was being read`);
}

async function firstBytesAsHex(chunks: AsyncIterable<Uint8Array>): Promise<string> {
  let hex = '';
  for await (const chunk of chunks) {
    hex += Buffer.from(chunk.subarray(0, 8)).toString('hex');
    if (hex.length >= 16) break;
  }
  return hex;
}

export async function openTextFile(info: FileInfo, options: TextOptions, context: ReadContext): Promise<TextFile> {
  const { location, size, identity } = info;
  const path = await context.cache.fetch(info, undefined, context);
  const file = { location, size, identity, path, signal: context.signal };
  let start = await firstBytesAsHex(readBytes(file, { start: 0, end: Math.min(size, 8) }));
  const compression =
    options.compression ?? (start.startsWith('1f8b') ? 'gzip' : /^(28b52ffd|5.2a4d18)/.test(start) ? 'zstd' : 'none');
  if (compression !== 'none') {
    start = await firstBytesAsHex(decompress(readBytes(file, { start: 0, end: size }), compression, location));
  }
  const other = OTHER_FILES.find(([magic]) => magic.test(start));
  if (other) {
    const message = `Cannot read '${location}' as text: it is ${other[1]}. Text may be plain, gzip or zstd`;
    throw new SpringbokError('UNSUPPORTED', message);
  }
  const [mark = '', encoding = options.encoding ?? 'utf-8'] = MARKS.find(([hex]) => start.startsWith(hex)) ?? [];
  return { ...file, packing: { compression, encoding, markBytes: mark.length / 2 } };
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
  const advice = "Name the file's encoding, as in encoding => 'windows-1252'";
  return badLine(file.location, line, `the bytes are not valid ${encoding.toUpperCase()}. ${advice}`);
}

/** Lets the event loop run between two stretches of work. */
export async function pause({ signal }: TextFile): Promise<void> {
  await nextTurn();
  throwIfCancelled(signal);
}

/** The text in chunks, each in its own turn of the event loop. Only a seekable file can be read in part. */
export async function* readText(file: TextFile, range: ByteRange, chunkBytes = CHUNK_BYTES): AsyncGenerator<string> {
  const decoder = new TextDecoder(file.packing.encoding, { fatal: true, ignoreBOM: range.start > 0 });
  try {
    for await (const bytes of decompress(readBytes(file, range), file.packing.compression, file.location)) {
      for (let at = 0; at < bytes.length; at += chunkBytes) {
        // Without `stream`, Node 20 decodes windows-1252 as Latin-1.
        yield decoder.decode(bytes.subarray(at, at + chunkBytes), { stream: true });
        await pause(file);
      }
    }
    yield decoder.decode();
  } catch (error) {
    const isInvalid = (error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA';
    throw isInvalid ? await undecodable(file) : error;
  }
}

/** The start of the text: at least `length` characters, unless it is `complete`. */
export async function readHead(file: TextFile, length: number): Promise<{ text: string; complete: boolean }> {
  let text = '';
  let complete = true;
  for await (const chunk of readText(file, { start: 0, end: file.size })) {
    complete = text.length < length || chunk === '';
    if (!complete) break;
    text += chunk;
  }
  if (/^[^\0]?\0[^\0]\0|^\0\0/.test(text) || /^[^\r\n]*\0[^\0]\0[^\0]\0/.test(text.slice(0, 200))) {
    const advice = "If it is text without a byte order mark, name its encoding, as in encoding => 'utf-16le'";
    throw badLine(file.location, 1, `it holds NUL bytes. ${advice}`);
  }
  return { text, complete };
}
