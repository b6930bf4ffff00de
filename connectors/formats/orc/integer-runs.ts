import type { Stream } from './stream.ts';

// ORC's two run-length encodings of integers. A 64-bit number is a low and a high word here, as a bigint would be an
// object. Most runs fit 32 bits, and then the high words are never written.

const MAX_RUN = 512;
const MIN_REPEAT = 3;
const INT32_LIMIT = 2 ** 31;

/** By their five-bit codes. */
const WIDTHS = Uint8Array.from([...Array.from({ length: 24 }, (_, code) => code + 1), 26, 28, 30, 32, 40, 48, 56, 64]);

const PATCH_LOW = new Int32Array(32);
const PATCH_HIGH = new Int32Array(32);

const carryOf = (sum: number, addend: number): number => (sum >>> 0 < addend >>> 0 ? 1 : 0);

/** Reads big-endian numbers of up to 32 bits into `low`, from `first` to `end`. Gives the place after them. */
function unpackNarrow(view: DataView, at: number, width: number, low: Int32Array, first: number, end: number): number {
  const unused = 32 - width;
  let bit = 8 * at;
  if (width === 30) {
    // No other width straddles five bytes.
    for (let index = first; index < end; index++, bit += width) {
      const word = (view.getInt32(bit >> 3) << (bit & 7)) | (view.getUint8((bit >> 3) + 4) >> (8 - (bit & 7)));
      low[index] = word >>> unused;
    }
  } else {
    for (let index = first; index < end; index++, bit += width)
      low[index] = (view.getInt32(bit >> 3) << (bit & 7)) >>> unused;
  }
  return (bit + 7) >> 3;
}

/** As `unpackNarrow`, for any width, with the high words. */
function unpackWide(
  view: DataView,
  start: number,
  width: number,
  low: Int32Array,
  high: Int32Array,
  first: number,
  end: number,
): number {
  if (width <= 32) {
    high.fill(0, first, end);
    return unpackNarrow(view, start, width, low, first, end);
  }
  const bytes = width >> 3;
  let at = start;
  for (let index = first; index < end; index++, at += bytes) {
    high[index] = view.getInt32(at) >>> (64 - width);
    low[index] = view.getInt32(at + bytes - 4);
  }
  return at;
}

/** Decodes one run at a time. */
export class IntegerRuns {
  readonly low = new Int32Array(MAX_RUN);
  readonly high = new Int32Array(MAX_RUN);
  /** Whether `high` holds the run's high words. If not, each value is its low word, with that word's sign. */
  isWide = false;
  readonly #stream: Stream;
  readonly #version: 1 | 2;
  readonly #isSigned: boolean;

  constructor(stream: Stream, version: 1 | 2, isSigned: boolean) {
    this.#stream = stream;
    this.#version = version;
    this.#isSigned = isSigned;
  }

  /** Decodes the next run, and gives its length. */
  next(): number {
    const stream = this.#stream;
    stream.prepare();
    const { bytes, at } = stream;
    const header = bytes[at] as number;
    let count: number;
    let end: number;
    if (this.#version === 1) {
      count = header < 128 ? header + MIN_REPEAT : 256 - header;
      end = header < 128 ? this.#steps(at + 1, count) : this.#literals(at + 1, count);
    } else if (header < 64) {
      count = (header & 7) + MIN_REPEAT;
      end = this.#shortRepeat(at + 1, count, (header >> 3) + 1);
    } else {
      count = (((header & 1) << 8) | (bytes[at + 1] as number)) + 1;
      const code = (header >> 1) & 31;
      const width = WIDTHS[code] as number;
      if (header < 128) end = this.#direct(at + 2, count, width);
      else if (header < 192) end = this.#patchedBase(at + 2, count, width);
      else end = this.#delta(at + 2, count, code === 0 ? 0 : width);
    }
    stream.advance(end);
    return count;
  }

  /** A signed number is stored with its sign in the lowest bit. */
  #set(index: number, low: number, high: number, isSigned: boolean): void {
    const sign = -(low & 1);
    this.low[index] = isSigned ? ((low >>> 1) | (high << 31)) ^ sign : low;
    this.high[index] = isSigned ? (high >>> 1) ^ sign : high;
  }

  #isNarrow(index: number): boolean {
    return this.high[index] === (this.low[index] as number) >> 31;
  }

  #varint(start: number, index: number, isSigned: boolean): number {
    const { bytes } = this.#stream;
    let low = 0;
    let high = 0;
    for (let at = start, shift = 0; shift < 64; shift += 7) {
      const byte = bytes[at++] as number;
      if (shift < 32) low |= (byte & 127) << shift;
      if (shift >= 28) high |= shift === 28 ? (byte & 127) >> 4 : (byte & 127) << (shift - 32);
      if (byte < 128) {
        this.#set(index, low, high, isSigned);
        return at;
      }
    }
    throw new Error('a number is too long');
  }

  #bigEndian(start: number, length: number, isSigned: boolean): void {
    const { bytes } = this.#stream;
    let low = 0;
    let high = 0;
    for (let at = start; at < start + length; at++) {
      high = (high << 8) | (low >>> 24);
      low = (low << 8) | (bytes[at] as number);
    }
    this.#set(0, low, high, isSigned);
  }

  /** Makes a run of a first value and a step, which are in the first two places. */
  #progress(count: number): void {
    const { low, high } = this;
    const step = low[1] as number;
    let value = low[0] as number;
    this.isWide = !this.#isNarrow(0) || !this.#isNarrow(1) || Math.abs(value + step * (count - 1)) >= INT32_LIMIT;
    if (this.isWide) {
      low.fill(step, 2, count);
      high.fill(high[1] as number, 2, count);
      this.#accumulate(count);
      return;
    }
    for (let index = 1; index < count; index++) {
      value = (value + step) | 0;
      low[index] = value;
    }
  }

  /** Adds each wide value to the one before it. */
  #accumulate(count: number): void {
    const { low, high } = this;
    for (let index = 1; index < count; index++) {
      const step = low[index] as number;
      const sum = ((low[index - 1] as number) + step) | 0;
      low[index] = sum;
      high[index] = (high[index - 1] as number) + (high[index] as number) + carryOf(sum, step);
    }
  }

  #negate(index: number): void {
    const low = this.low[index] as number;
    this.low[index] = ~low + 1;
    this.high[index] = ~(this.high[index] as number) + (low === 0 ? 1 : 0);
  }

  #steps(at: number, count: number): number {
    const step = this.#stream.view.getInt8(at);
    const end = this.#varint(at + 1, 0, this.#isSigned);
    this.#set(1, step, step >> 31, false);
    this.#progress(count);
    return end;
  }

  #literals(start: number, count: number): number {
    let at = start;
    for (let index = 0; index < count; index++) at = this.#varint(at, index, this.#isSigned);
    this.isWide = true;
    return at;
  }

  #shortRepeat(at: number, count: number, length: number): number {
    const { low, high } = this;
    this.#bigEndian(at, length, this.#isSigned);
    this.isWide = !this.#isNarrow(0);
    const value = low[0] as number;
    for (let index = 1; index < count; index++) low[index] = value;
    if (this.isWide) high.fill(high[0] as number, 1, count);
    return at + length;
  }

  #direct(at: number, count: number, width: number): number {
    const { low, high } = this;
    const { view } = this.#stream;
    this.isWide = width > (this.#isSigned ? 32 : 31);
    const end = this.isWide
      ? unpackWide(view, at, width, low, high, 0, count)
      : unpackNarrow(view, at, width, low, 0, count);
    if (!this.#isSigned) return end;
    if (this.isWide) {
      for (let index = 0; index < count; index++) this.#set(index, low[index] as number, high[index] as number, true);
    } else {
      for (let index = 0; index < count; index++)
        low[index] = ((low[index] as number) >>> 1) ^ -((low[index] as number) & 1);
    }
    return end;
  }

  /** The first value, the first step, and the sizes of the other steps, which have its sign. With no width, all are equal. */
  #delta(start: number, count: number, width: number): number {
    const { low, high } = this;
    const { view } = this.#stream;
    const at = this.#varint(this.#varint(start, 0, this.#isSigned), 1, true);
    if (width === 0) {
      this.#progress(count);
      return at;
    }
    if (count < 2) throw new Error('a run is too short');
    const sign = (high[1] as number) >> 31;
    const reach = Math.abs(low[0] as number) + Math.abs(low[1] as number) + count * (1 << Math.min(width, 30));
    this.isWide = !this.#isNarrow(0) || !this.#isNarrow(1) || reach >= INT32_LIMIT;
    if (this.isWide) {
      const end = unpackWide(view, at, width, low, high, 2, count);
      for (let index = 2; sign < 0 && index < count; index++) this.#negate(index);
      this.#accumulate(count);
      return end;
    }
    const end = unpackNarrow(view, at, width, low, 2, count);
    let value = (low[0] as number) + (low[1] as number);
    low[1] = value;
    for (let index = 2; index < count; index++) {
      value = (value + (((low[index] as number) ^ sign) - sign)) | 0;
      low[index] = value;
    }
    return end;
  }

  /** A base, each value's distance from it, and patches with the upper bits of the few distances that are too wide. */
  #patchedBase(start: number, count: number, width: number): number {
    const { low, high } = this;
    const { view } = this.#stream;
    const header = view.getUint16(start);
    const baseBytes = (header >> 13) + 1;
    const patchWidth = WIDTHS[(header >> 8) & 31] as number;
    const entryBits = patchWidth + ((header >> 5) & 7) + 1;
    const entryWidth = WIDTHS.find((fixed) => fixed >= entryBits);
    const patchCount = header & 31;
    if (entryWidth === undefined || width === 64) throw new Error('a patch is too wide');

    // The base's highest bit is its sign.
    this.#bigEndian(start + 2, baseBytes, false);
    if (view.getInt8(start + 2) < 0) {
      ((baseBytes > 4 ? high : low)[0] as number) ^= 1 << ((8 * baseBytes - 1) & 31);
      this.#negate(0);
    }
    const baseLow = low[0] as number;
    const baseHigh = high[0] as number;
    this.isWide = !this.#isNarrow(0) || Math.abs(baseLow) >= 2 ** 30 || width + patchWidth > 30;

    const patchesStart = unpackWide(view, start + 2 + baseBytes, width, low, high, 0, count);
    const end = unpackWide(view, patchesStart, entryWidth, PATCH_LOW, PATCH_HIGH, 0, patchCount);
    for (let patch = 0, index = 0; patch < patchCount; patch++) {
      // An entry is the gap since the last patch, and then the patch.
      let patchLow = PATCH_LOW[patch] as number;
      let patchHigh = PATCH_HIGH[patch] as number;
      if (patchWidth < 32) {
        index += ((patchLow >>> patchWidth) | (patchHigh << (32 - patchWidth))) >>> 0;
        patchLow &= (1 << patchWidth) - 1;
        patchHigh = 0;
      } else {
        index += patchHigh >>> (patchWidth - 32);
        patchHigh &= (1 << (patchWidth - 32)) - 1;
      }
      if (index >= count) throw new Error('a patch is outside its run');
      if (width < 32) (low[index] as number) |= patchLow << width;
      (high[index] as number) |=
        width < 32 ? (patchHigh << width) | (patchLow >>> (32 - width)) : patchLow << (width - 32);
    }
    for (let index = 0; index < count; index++) low[index] = (low[index] as number) + baseLow;
    for (let index = 0; this.isWide && index < count; index++)
      high[index] = (high[index] as number) + baseHigh + carryOf(low[index] as number, baseLow);
    return end;
  }
}
