import { buffer } from 'node:stream/consumers';
import type { ReadContext } from '../../contracts/context.ts';
import type { Codec } from '../../storage/compression/decompress.ts';
import { decompress } from '../../storage/compression/decompress.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { ByteRange, FileInfo } from '../../storage/storage.ts';
import { BatchMemory } from '../batch-memory.ts';
import { MAX_RECORD_MEGABYTES } from '../text/errors.ts';
import { encodingOfMark, readBytes } from '../text/text-file.ts';

// As in Hadoop, a line ends with LF, CRLF or CR, and belongs to the piece in which it starts.
const LF = 0x0a;
const CR = 0x0d;
const MAX_LINE_BYTES = MAX_RECORD_MEGABYTES << 20;
const FIRST_LOOK_BYTES = 16 << 10;

/** What a file's start tells of its lines. */
export interface LineProfile {
  readonly codec: Codec;
  /** Of the whole file. */
  readonly estimatedRows: number;
}

const tooLong = ({ location }: FileInfo): Error =>
  cannotRead('LIMIT_EXCEEDED', location, `a line is longer than the limit of ${MAX_RECORD_MEGABYTES} MB`);

export async function* bytesOf(
  file: FileInfo,
  range: ByteRange,
  context: ReadContext,
  isLent = false,
): AsyncGenerator<Uint8Array> {
  if (range.start >= range.end) return;
  const path = await context.cache.fetch(file, [range], context);
  yield* readBytes({ ...file, path, signal: context.signal }, range, isLent);
}

/** Calls `take` for each line. The last needs no line end. */
export function eachLine(bytes: Buffer, take: (start: number, end: number) => void): void {
  const find = (byte: number, from: number): number => (bytes.indexOf(byte, from) + 1 || bytes.length + 1) - 1;
  let [lf, cr] = [-1, -1];
  for (let start = 0; start < bytes.length; ) {
    if (lf < start) lf = find(LF, start);
    if (cr < start) cr = find(CR, start);
    const end = Math.min(lf, cr);
    take(start, end);
    start = lf === cr + 1 ? end + 2 : end + 1;
  }
}

/** Where the first line that starts at or after the offset does. */
async function lineStartFrom(file: FileInfo, offset: number, context: ReadContext): Promise<number> {
  if (offset === 0 || offset >= file.size) return offset;
  for (let length = FIRST_LOOK_BYTES; length <= MAX_LINE_BYTES; length *= 4) {
    const range = { start: offset - 1, end: Math.min(offset + length, file.size) };
    const bytes = await buffer(bytesOf(file, range, context));
    const end = bytes.findIndex((byte) => byte === LF || byte === CR);
    if (end >= 0 && end + 1 < bytes.length) return offset + end + (bytes[end] === CR && bytes[end + 1] === LF ? 1 : 0);
    if (range.end === file.size) return file.size;
  }
  throw tooLong(file);
}

/**
 * The lines that start in the range, in blocks of whole lines, with no byte order mark. Without `memory`, a block is
 * overwritten once the next is asked for. A packed file can only be read whole.
 */
export async function* lineBlocks(
  file: FileInfo,
  range: ByteRange,
  codec: Codec,
  context: ReadContext,
  memory?: BatchMemory,
): AsyncGenerator<Buffer> {
  const start = await lineStartFrom(file, range.start, context);
  const end = await lineStartFrom(file, range.end, context);
  const own = new BatchMemory();
  /** The start of a line that has not ended. */
  const held: Buffer[] = [];
  let length = 0;
  let isFileStart = start === 0;
  const withoutMark = (block: Buffer): Buffer =>
    isFileStart && encodingOfMark(block) === 'utf-8' ? block.subarray(3) : block;
  for await (const chunk of decompress(
    bytesOf(file, { start, end }, context, codec === 'none'),
    codec,
    file.location,
  )) {
    // A CR at the very end may be half of a CRLF.
    const cut = chunk.lastIndexOf(LF) + 1 || chunk.subarray(0, -1).lastIndexOf(CR) + 1;
    if (cut > 0) {
      const block = (memory ?? own).take(length + cut);
      block.set(chunk.subarray(0, cut), Buffer.concat(held.splice(0)).copy(block));
      yield withoutMark(block);
      isFileStart = false;
      own.endBatch()();
      length = 0;
    }
    held.push(Buffer.from(chunk.subarray(cut)));
    length += chunk.length - cut;
    if (length > MAX_LINE_BYTES) throw tooLong(file);
  }
  if (length > 0) yield withoutMark(Buffer.concat(held));
}
