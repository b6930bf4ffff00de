import { buffer } from 'node:stream/consumers';
import type { ReadContext } from '../../contracts/context.ts';
import { ByteQueue } from '../../storage/compression/byte-queue.ts';
import type { ByteRange, FileInfo } from '../../storage/storage.ts';
import { bytesOf } from '../delimited/lines.ts';
import type { RowBlock } from '../delimited/scan.ts';
import { type Codec, checkBlockSize, codecNamed } from './codecs.ts';
import { Cursor } from './cursor.ts';
import type { Header } from './header.ts';

// As in Hadoop, the records after a marker belong to the piece in which that marker starts.

/** Writers leave 100 KB between markers, or a block of about 1 MB. */
const LOOK_BYTES = 256 << 10;
const GATHERED_BYTES = 1 << 20;
const LINE_FEED = 0x0a;
const MARKER_LENGTH = -1;
const MAX_LENGTH_BYTES = 5;

/** Where the first records start that belong to a piece at or after the offset. */
async function boundaryFrom(file: FileInfo, offset: number, header: Header, context: ReadContext): Promise<number> {
  if (offset === 0) return header.length;
  const marker = Buffer.from(header.marker, 'hex');
  for (let start = Math.max(offset, header.length); start < file.size; start += LOOK_BYTES) {
    const range = { start, end: Math.min(start + LOOK_BYTES + marker.length, file.size) };
    const found = (await buffer(bytesOf(file, range, context))).indexOf(marker);
    if (found >= 0) return start + found;
  }
  return file.size;
}

/** Gathers rows, with a line feed after each so that no delimiter or character spans two. */
class Gatherer {
  length = 0;
  readonly #hasTexts: boolean;
  #bytes = Buffer.alloc(0);
  #ends: number[] = [];

  constructor(hasTexts: boolean) {
    this.#hasTexts = hasTexts;
  }

  add(value: Buffer): void {
    const cursor = new Cursor(value);
    const length = this.#hasTexts ? cursor.length() : cursor.int();
    if (length !== cursor.left) throw new Error("a value is not of its record's length");
    const end = this.length + length;
    if (end >= this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], 2 * end + 1);
    value.copy(this.#bytes, this.length, cursor.at);
    this.#bytes[end] = LINE_FEED;
    this.#ends.push(end);
    this.length = end + 1;
  }

  /** The block must be used before the next row is added. */
  flush(): RowBlock {
    const [bytes, ends] = [this.#bytes.subarray(0, this.length), this.#ends];
    [this.length, this.#ends] = [0, []];
    return {
      bytes,
      eachRow(take) {
        for (let row = 0; row < ends.length; row++) take((ends[row - 1] ?? -1) + 1, ends[row] as number);
      },
    };
  }
}

async function takeLength(input: ByteQueue): Promise<number> {
  await input.has(MAX_LENGTH_BYTES);
  const cursor = new Cursor(input.held);
  const length = cursor.length();
  input.skip(cursor.at);
  return length;
}

/** A block is its number of records, and then four packed parts: the keys' lengths, the keys, the values' lengths and the values. */
async function addBlock(input: ByteQueue, codec: Codec, rows: Gatherer): Promise<void> {
  const part = async (): Promise<Buffer> => input.take(checkBlockSize(await takeLength(input)));
  const count = await takeLength(input);
  await part();
  await part();
  const lengths = new Cursor(await codec(await part()));
  const values = new Cursor(await codec(await part()));
  for (let row = 0; row < count; row++) rows.add(values.take(lengths.length()));
  if (lengths.left > 0 || values.left > 0) throw new Error('a block has more values than it counts');
}

/** The values of the records that belong to the range. */
export async function* valueBlocks(
  file: FileInfo,
  range: ByteRange,
  header: Header,
  context: ReadContext,
): AsyncGenerator<RowBlock> {
  const start = await boundaryFrom(file, range.start, header, context);
  const end = await boundaryFrom(file, range.end, header, context);
  const marker = Buffer.from(header.marker, 'hex');
  const codec = header.codec && (await codecNamed(header.codec, file.location));
  const input = new ByteQueue(bytesOf(file, { start, end }, context));
  const rows = new Gatherer(header.hasTexts);
  try {
    // Most records are at hand, and waiting for each would take longer than reading it.
    while (input.held.length >= 8 || (await input.has(8)) || input.held.length > 0) {
      const lengths = new Cursor(input.held);
      const length = lengths.int();
      if (length === MARKER_LENGTH || header.hasBlocks) {
        if (!marker.equals(await input.take(marker.length))) throw new Error('a marker is wrong');
        if (codec && header.hasBlocks && (await input.has(1))) await addBlock(input, codec, rows);
      } else {
        const keyLength = lengths.int();
        if (keyLength < 0 || keyLength > length) throw new Error('a key is longer than its record');
        const size = lengths.at + checkBlockSize(length);
        const value = (input.held.length >= size ? input.skip(size) : await input.take(size)).subarray(
          lengths.at + keyLength,
        );
        rows.add(codec ? await codec(value) : value);
      }
      if (rows.length >= GATHERED_BYTES) yield rows.flush();
    }
    yield rows.flush();
  } finally {
    await input.close();
  }
}
