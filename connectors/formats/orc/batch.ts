import type { BatchMemory } from '../batch-memory.ts';
import { Refusal } from '../file-errors.ts';
import type { Integers } from './integers.ts';

const MAX_BYTES = 1 << 30;

/** Lends the memory of one batch or one dictionary, up to a limit, since the file says how much is needed. */
export class Batch {
  usedBytes = 0;
  readonly #memory: Pick<BatchMemory, 'take'>;

  constructor(memory: Pick<BatchMemory, 'take'>) {
    this.#memory = memory;
  }

  /** They have any content, and are followed by 16 more that may be read. */
  bytes(length: number): Buffer {
    this.usedBytes += length;
    if (this.usedBytes > MAX_BYTES)
      throw new Refusal('LIMIT_EXCEEDED', 'it claims more than 1 GiB for a few neighbouring rows or a dictionary');
    return this.#memory.take(length);
  }

  words(count: number): Int32Array {
    const { buffer, byteOffset } = this.bytes(4 * count);
    return new Int32Array(buffer, byteOffset, count);
  }
}

/** Some rows of a column. Its streams hold only the values that are not NULL. */
export interface Rows {
  readonly length: number;
  readonly valueCount: number;
  /** For each row, 1 if it has a value and else 0. Undefined if all have one. */
  readonly flags: Uint8Array | undefined;
}

export const allOf = (length: number): Rows => ({ length, valueCount: length, flags: undefined });

/** Moves values of `width` words from the array's start to their rows, and gives the other rows zeros. */
export function spreadWords(words: Int32Array, width: number, { length, valueCount, flags }: Rows): Int32Array {
  if (!flags) return words;
  let from = width * valueCount;
  for (let row = length - 1, to = width * length; to > from; row--) {
    if (flags[row] === 0) for (let left = width; left > 0; left--) words[--to] = 0;
    else for (let left = width; left > 0; left--) words[--to] = words[--from] as number;
  }
  return words;
}

/** As `spreadWords`. One loop for both kinds of array would be slow for each. */
export function spreadBytes(bytes: Uint8Array, { length, valueCount, flags }: Rows): Uint8Array {
  if (!flags) return bytes;
  for (let row = length - 1, from = valueCount; row >= from; row--)
    bytes[row] = flags[row] ? (bytes[--from] as number) : 0;
  return bytes;
}

/** Arrow's bitmap of some flags. */
export function packFlags(flags: Uint8Array, batch: Batch): Uint8Array {
  const bitmap = batch.bytes(Math.ceil(flags.length / 8)).fill(0);
  for (let row = 0; row < flags.length; row++) (bitmap[row >> 3] as number) |= (flags[row] as number) << (row & 7);
  return bitmap;
}

/** Where each row's bytes or items start, and where the last one's end. */
export function readOffsets(lengths: Integers, rows: Rows, batch: Batch): Int32Array {
  const offsets = batch.words(rows.length + 1);
  lengths.read32(offsets, rows.valueCount);
  spreadWords(offsets, 1, rows);
  let [total, signs] = [0, 0];
  for (let row = 0; row < rows.length; row++) {
    const length = offsets[row] as number;
    offsets[row] = total;
    total = (total + length) | 0;
    signs |= length | total;
  }
  if (signs < 0) throw new Error('a length is out of range');
  offsets[rows.length] = total;
  return offsets;
}
