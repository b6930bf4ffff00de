import type { BitReader } from './bit-reader.ts';

export const MAX_CODE_BITS = 20;
export const QUICK_BITS = 10;

/** A Huffman code. An entry is a symbol times 32, plus the length of its code. */
export interface Code {
  /** By the next `QUICK_BITS` bits. 0 where the code is longer. */
  readonly quick: Int32Array;
  /** For each length, the first value of `MAX_CODE_BITS` bits that belongs to a longer code, and its place in `entries`. */
  readonly limits: Int32Array;
  readonly places: Int32Array;
  /** In the order of their codes. */
  readonly entries: Int32Array;
}

/** Each symbol's length is written as steps up or down from the one before it. */
export function readCode(bits: BitReader, symbolCount: number): Code {
  const entries = new Int32Array(symbolCount);
  for (let symbol = 0, length = bits.read(5); symbol < symbolCount; symbol++) {
    while (length >= 1 && length <= MAX_CODE_BITS && bits.read(1)) length += bits.read(1) ? -1 : 1;
    if (length < 1 || length > MAX_CODE_BITS) throw new Error('a code has an impossible length');
    entries[symbol] = (symbol << 5) | length;
  }
  entries.sort((a, b) => (a & 31) - (b & 31) || a - b);
  const quick = new Int32Array(1 << QUICK_BITS);
  const [limits, places] = [new Int32Array(MAX_CODE_BITS + 1), new Int32Array(MAX_CODE_BITS + 1)];
  const shift = MAX_CODE_BITS - QUICK_BITS;
  let next = 0;
  for (const [place, entry] of entries.entries()) {
    const length = entry & 31;
    const start = next;
    next += 1 << (MAX_CODE_BITS - length);
    if (length <= QUICK_BITS) quick.fill(entry, start >> shift, next >> shift);
    limits.fill(next, length);
    places.fill(place + 1, length);
  }
  return { quick, limits, places, entries };
}

/** The entry of a code that `quick` lacks, from the next `MAX_CODE_BITS` bits. */
export function longEntry({ limits, places, entries }: Code, value: number): number {
  for (let length = QUICK_BITS + 1; length <= MAX_CODE_BITS; length++) {
    if (value >= (limits[length] as number)) continue;
    const rank = (value - (limits[length - 1] as number)) >> (MAX_CODE_BITS - length);
    return entries[(places[length - 1] as number) + rank] as number;
  }
  throw new Error('a code is unknown');
}

/** The code of each group of symbols. They are named by their places in a list that moves each one to its front. */
export function readGroupCodes(bits: BitReader, symbolCount: number): Code[] {
  const [codeCount, groupCount] = [bits.read(3), bits.read(15)];
  if (codeCount < 2 || codeCount > 6) throw new Error('a block has an impossible number of codes');
  const recent = Uint8Array.of(0, 1, 2, 3, 4, 5);
  const choices: number[] = [];
  for (let group = 0; group < groupCount; group++) {
    let place = 0;
    while (bits.read(1)) if (++place === codeCount) throw new Error('a block names a code that it lacks');
    const choice = recent[place] as number;
    for (; place > 0; place--) recent[place] = recent[place - 1] as number;
    recent[0] = choice;
    choices.push(choice);
  }
  const codes = Array.from({ length: codeCount }, () => readCode(bits, symbolCount));
  return choices.map((choice) => codes[choice] as Code);
}
