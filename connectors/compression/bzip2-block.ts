import type { BitReader } from './bit-reader.ts';
import { type Code, longEntry, MAX_CODE_BITS, QUICK_BITS, readGroupCodes } from './bzip2-codes.ts';
import { undoRandomising } from './bzip2-randomised.ts';

const GROUP_SYMBOLS = 50;
const MAX_RUN_BYTES = 255;

/** The byte values that occur in a block, from a bitmap of two levels. */
function readAlphabet(bits: BitReader): Uint8Array {
  const setBits = (word: number): number[] => [...Array(16).keys()].filter((bit) => word & (0x8000 >> bit));
  return Uint8Array.from(
    setBits(bits.read(16)).flatMap((high) => setBits(bits.read(16)).map((low) => 16 * high + low)),
  );
}

/**
 * Fills `column` with the last column of the block's sorted rotations, and gives its length. The symbols 0 and 1 are
 * digits of how often the front of `recent` repeats, the last symbol ends the block, and the others are places in `recent`.
 */
function readColumn(bits: BitReader, recent: Uint8Array, codes: readonly Code[], column: Uint8Array): number {
  const { view, end } = bits;
  const endSymbol = recent.length + 1;
  let { position } = bits;
  let length = 0;
  let weight = 1;
  for (const code of codes) {
    const { quick } = code;
    for (let left = GROUP_SYMBOLS; left > 0; left--) {
      const next = view.getInt32(position >>> 3) << (position & 7);
      const entry = quick[next >>> (32 - QUICK_BITS)] || longEntry(code, next >>> (32 - MAX_CODE_BITS));
      position += entry & 31;
      if (position > end) throw new Error('unexpected end');
      const symbol = entry >> 5;
      if (symbol < 2) {
        const runEnd = length + (weight << symbol);
        if (runEnd > column.length) throw new Error('a block is too long');
        const byte = recent[0] as number;
        if (weight > 16) column.fill(byte, length, runEnd);
        else for (let at = length; at < runEnd; at++) column[at] = byte;
        length = runEnd;
        weight <<= 1;
      } else if (symbol === endSymbol) {
        bits.position = position;
        return length;
      } else {
        if (length === column.length) throw new Error('a block is too long');
        const byte = recent[symbol - 1] as number;
        if (symbol > 32) recent.copyWithin(1, 0, symbol - 1);
        else for (let at = symbol - 1; at > 0; at--) recent[at] = recent[at - 1] as number;
        recent[0] = byte;
        column[length++] = byte;
        weight = 1;
      }
    }
  }
  throw new Error('a block does not end');
}

/**
 * Undoes the Burrows-Wheeler transform in place. Each step waits for memory, so the text is followed from both its ends
 * at once.
 */
function unsort(column: Uint8Array, origin: number, forwards: Int32Array, backwards: Int32Array): void {
  const { length } = column;
  const rows = new Int32Array(257);
  for (let at = 0; at < length; at++) (rows[(column[at] as number) + 1] as number)++;
  for (let byte = 1; byte < 256; byte++) (rows[byte] as number) += rows[byte - 1] as number;
  for (let at = 0; at < length; at++) {
    const byte = column[at] as number;
    const row = (rows[byte] as number)++;
    forwards[row] = (at << 8) | byte;
    backwards[at] = (row << 8) | byte;
  }
  let [ahead, behind] = [origin << 8, origin << 8];
  for (let first = 0, last = length - 1; first <= last; first++, last--) {
    ahead = forwards[ahead >> 8] as number;
    behind = backwards[behind >> 8] as number;
    column[first] = ahead;
    column[last] = behind;
  }
}

/** After four equal bytes comes a count of further ones. */
function expandRuns(text: Uint8Array): Uint8Array {
  let output = Buffer.allocUnsafe(text.length + (text.length >> 3));
  let length = 0;
  let previous = -1;
  let repeats = 0;
  for (let at = 0; at < text.length; at++) {
    const byte = text[at] as number;
    if (repeats < 3) {
      repeats = byte === previous ? repeats + 1 : 0;
      previous = byte;
      output[length++] = byte;
      continue;
    }
    if (length + byte + text.length - at > output.length) {
      output = Buffer.concat([output], 2 * output.length + MAX_RUN_BYTES);
    }
    for (let left = byte; left > 0; left--) output[length++] = previous;
    previous = -1;
    repeats = 0;
  }
  return output.subarray(0, length);
}

/** Decodes blocks of up to `capacity` bytes, from the bit after a block's checksum. */
export class BlockDecoder {
  readonly #column: Uint8Array;
  readonly #forwards: Int32Array;
  readonly #backwards: Int32Array;

  constructor(capacity: number) {
    this.#column = new Uint8Array(capacity);
    this.#forwards = new Int32Array(capacity);
    this.#backwards = new Int32Array(capacity);
  }

  decode(bits: BitReader): Uint8Array {
    const [isRandomised, origin] = [bits.read(1), bits.read(24)];
    const alphabet = readAlphabet(bits);
    if (alphabet.length === 0) throw new Error('a block has no bytes');
    const length = readColumn(bits, alphabet, readGroupCodes(bits, alphabet.length + 2), this.#column);
    if (origin >= length) throw new Error('a block starts outside itself');
    const text = this.#column.subarray(0, length);
    unsort(text, origin, this.#forwards, this.#backwards);
    if (isRandomised) undoRandomising(text);
    return expandRuns(text);
  }
}
