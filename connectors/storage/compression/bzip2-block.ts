import type { BitReader } from './bit-reader.ts';
import { type Code, longEntry, MAX_CODE_BITS, QUICK_BITS, readGroupCodes } from './bzip2-codes.ts';
import { undoRandomising } from './bzip2-randomised.ts';
import { MAX_BLOCK_BYTES, unsort } from './bzip2-unsort.ts';

const GROUP_SYMBOLS = 50;
const MAX_RUN_BYTES = 255;
const COLUMN = new Uint8Array(MAX_BLOCK_BYTES);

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

/** Starts at the bit after the block's checksum. */
export function decodeBlock(bits: BitReader): Uint8Array {
  const [isRandomised, origin] = [bits.read(1), bits.read(24)];
  const alphabet = readAlphabet(bits);
  if (alphabet.length === 0) throw new Error('a block has no bytes');
  const length = readColumn(bits, alphabet, readGroupCodes(bits, alphabet.length + 2), COLUMN);
  if (origin >= length) throw new Error('a block starts outside itself');
  const text = COLUMN.subarray(0, length);
  unsort(text, origin);
  if (isRandomised) undoRandomising(text);
  return expandRuns(text);
}
