import { Refusal } from '../file-errors.ts';
import { LOOKAHEAD_BYTES, type Stream } from './stream.ts';
import { MAX_SHORT_PRECISION, type OrcType } from './types.ts';

// A decimal is a varint of its digits, with the sign in the lowest bit. Each has a scale of its own.

const WORD = 2 ** 32;
const MAX_VARINT_BYTES = 19;
const VALUES_IN_SIGHT = Math.floor(LOOKAHEAD_BYTES / MAX_VARINT_BYTES);
/** A word times the last of these is still exact. */
const POWERS = Float64Array.of(1, 10, 100, 1e3, 1e4, 1e5, 1e6);
const MAX_STEP = POWERS.length - 1;
const MAX_SHIFT = 100;

/** The size of one value, from its lowest word up. */
const MAGNITUDE = new Uint32Array(5);

function multiply(factor: number): void {
  let carry = 0;
  for (let at = 0; at < 4; at++) {
    const product = (MAGNITUDE[at] as number) * factor + carry;
    MAGNITUDE[at] = product;
    carry = Math.floor(product / WORD);
  }
  (MAGNITUDE[4] as number) |= carry;
}

/** Gives the remainder. */
function divide(divisor: number): number {
  let rest = 0;
  for (let at = 4; at >= 0; at--) {
    const dividend = rest * WORD + (MAGNITUDE[at] as number);
    rest = dividend % divisor;
    MAGNITUDE[at] = (dividend - rest) / divisor;
  }
  return rest;
}

/** Reads a varint into `MAGNITUDE`, and gives the place after it. */
function readMagnitude(bytes: Uint8Array, start: number): number {
  const first = bytes[start] as number;
  MAGNITUDE[0] = (first & 127) >> 1;
  for (let word = 1; word < 5; word++) MAGNITUDE[word] = 0;
  let at = start + 1;
  for (let bit = 6, byte = first; byte > 127; bit += 7) {
    if (at === start + MAX_VARINT_BYTES) throw new Error('a decimal is too long');
    byte = bytes[at++] as number;
    (MAGNITUDE[bit >> 5] as number) |= (byte & 127) << (bit & 31);
    if ((bit & 31) > 25) (MAGNITUDE[(bit >> 5) + 1] as number) |= (byte & 127) >> (32 - (bit & 31));
  }
  // A negative number is stored as its size less one.
  for (let word = 0, carry = first & 1; carry && word < 5; word++) {
    (MAGNITUDE[word] as number)++;
    carry = MAGNITUDE[word] === 0 ? 1 : 0;
  }
  return at;
}

export class Decimals {
  /** The words of each value. */
  readonly width: 2 | 4;
  readonly #stream: Stream;
  readonly #scale: number;
  /** The least size that has too many digits, roughly and in words. */
  readonly #limit: number;
  readonly #limitWords: Uint32Array;
  readonly #misfit: () => Refusal;

  constructor(stream: Stream, { precision = 0, scale = 0 }: OrcType, column: string) {
    this.width = precision > MAX_SHORT_PRECISION ? 4 : 2;
    this.#stream = stream;
    this.#scale = scale;
    this.#limit = 10 ** precision;
    this.#limitWords = Uint32Array.from(MAGNITUDE, (_, at) =>
      Number(BigInt.asUintN(32, (10n ** BigInt(precision)) >> BigInt(32 * at))),
    );
    this.#misfit = () =>
      new Refusal('BAD_DATA', `column "${column}" has a value that DECIMAL(${precision},${scale}) does not hold`);
  }

  /** Reads as many values as there are scales, in the column's own scale. */
  read(target: Int32Array, scales: Int32Array): void {
    for (let row = 0; row < scales.length; row += VALUES_IN_SIGHT) {
      this.#stream.prepare();
      this.#stream.advance(this.#readSome(target, scales, row, Math.min(scales.length, row + VALUES_IN_SIGHT)));
    }
  }

  #readSome(target: Int32Array, scales: Int32Array, first: number, end: number): number {
    const { bytes, view } = this.#stream;
    const { width } = this;
    const scale = this.#scale;
    const limit = this.#limit;
    let { at } = this.#stream;
    for (let row = first, to = width * first; row < end; row++, to += width) {
      const shift = scale - (scales[row] as number);
      // Most values end within four bytes, and this finds where without a branch.
      const word = view.getInt32(at, true);
      const ends = ~word & 0x80808080;
      if (ends === 0 || shift < 0 || shift > MAX_STEP) {
        at = this.#readLong(bytes, at, shift, target, to);
        continue;
      }
      const unused = Math.clz32(ends & -ends);
      const own = word & (-1 >>> unused);
      at += 4 - (unused >> 3);
      const stored = (own & 0x7f) | ((own >> 1) & 0x3f80) | ((own >> 2) & 0x1fc000) | ((own >> 3) & 0xfe00000);
      const digits = (stored >> 1) ^ -(stored & 1);
      const sign = digits >> 31;
      const value = digits * (POWERS[shift] as number);
      if (Math.abs(value) >= limit) throw this.#misfit();
      target[to] = value;
      target[to + 1] = value === (value | 0) ? sign : Math.floor(value / WORD);
      if (width === 4) {
        target[to + 2] = sign;
        target[to + 3] = sign;
      }
    }
    return at;
  }

  #readLong(bytes: Uint8Array, start: number, shift: number, target: Int32Array, to: number): number {
    const end = readMagnitude(bytes, start);
    if (Math.abs(shift) > MAX_SHIFT) throw new Error('a scale is out of range');
    for (let left = Math.abs(shift); left > 0; left -= MAX_STEP) {
      const power = POWERS[Math.min(left, MAX_STEP)] as number;
      if (shift > 0) multiply(power);
      else if (divide(power) !== 0) throw this.#misfit();
    }
    let top = 4;
    while (top > 0 && MAGNITUDE[top] === this.#limitWords[top]) top--;
    if ((MAGNITUDE[top] as number) >= (this.#limitWords[top] as number)) throw this.#misfit();
    const sign = -((bytes[start] as number) & 1);
    for (let word = 0, carry = sign & 1; word < this.width; word++) {
      target[to + word] = ((MAGNITUDE[word] as number) ^ sign) + carry;
      if (MAGNITUDE[word] !== 0) carry = 0;
    }
    return end;
  }
}
