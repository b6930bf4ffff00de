// The kernel trusts the buffers that it is lent, so whatever it would follow as an offset is checked here first.
import { isUtf8 } from 'node:buffer';
import { areUtf8, isContinuationByte } from '../utf8-values.ts';

const VIEW_BYTES = 16;
const INLINE_BYTES = 12;
const HIGH_BITS = 0x80808080 | 0;

/** Undefined if no value is NULL. */
export type Validity = Uint8Array | undefined;

export const isNull = (validity: Validity, row: number): boolean =>
  validity !== undefined && ((validity[row >> 3] as number) & (1 << (row & 7))) === 0;

export function atLeast(buffer: Buffer | undefined, bytes: number): Buffer {
  if (!buffer || buffer.length < bytes) throw new Error('a buffer is too short');
  return buffer;
}

export const wordsOf = (buffer: Buffer, count: number): Int32Array =>
  new Int32Array(atLeast(buffer, 4 * count).buffer, buffer.byteOffset, count);

const notUtf8 = (): Error => new Error('a text is not valid UTF-8');

/** The offsets as 32-bit numbers, which rise and end within `limit`. */
export function checkedOffsets(buffer: Buffer, width: number, length: number, limit: number): Int32Array {
  if (length === 0) return new Int32Array(1);
  const words = wordsOf(buffer, ((length + 1) * width) / 4);
  const offsets = width === 4 ? words : new Int32Array(length + 1);
  let faults = 0;
  if (width === 8) {
    for (let row = 0; row <= length; row++) {
      offsets[row] = words[2 * row] as number;
      faults |= words[2 * row + 1] as number;
    }
  }
  for (let row = 0, previous = 0; row <= length; row++) {
    if ((offsets[row] as number) < previous) faults = 1;
    previous = offsets[row] as number;
  }
  if (faults !== 0 || (offsets[length] as number) > limit) throw new RangeError();
  return offsets;
}

export function checkTexts(bytes: Buffer, offsets: Int32Array, validity: Validity): void {
  if (areUtf8(bytes, offsets)) return;
  // A NULL may have any bytes.
  for (let row = 0; row < offsets.length - 1; row++) {
    if (!isNull(validity, row) && !isUtf8(bytes.subarray(offsets[row], offsets[row + 1]))) throw notUtf8();
  }
}

/** A view is a length, and then either up to 12 bytes, or 4 of them, a buffer's number and an offset in it. */
export function checkViews(
  views: Buffer,
  buffers: readonly Buffer[],
  length: number,
  validity: Validity,
  isText: boolean,
): void {
  const words = wordsOf(views, 4 * length);
  const areValid = buffers.map((buffer) => isText && isUtf8(buffer));
  for (let row = 0, at = 0; row < length; row++, at += 4) {
    if (isNull(validity, row)) words.fill(0, at, at + 4);
    const [size, index, start] = [words[at] as number, words[at + 2] as number, words[at + 3] as number];
    if (size >= 0 && size <= INLINE_BYTES) {
      const isAscii = (((words[at + 1] as number) | index | start) & HIGH_BITS) === 0;
      const first = row * VIEW_BYTES + 4;
      if (isText && !isAscii && !isUtf8(views.subarray(first, first + size))) throw notUtf8();
      continue;
    }
    const bytes = buffers[index];
    if (!bytes || size < 0 || start < 0 || start + size > bytes.length) throw new RangeError();
    const isWhole = areValid[index] && !isContinuationByte(bytes[start]) && !isContinuationByte(bytes[start + size]);
    if (isText && !isWhole && !isUtf8(bytes.subarray(start, start + size))) throw notUtf8();
  }
}

/** Each key must be within its dictionary. That of a NULL may be anything, and becomes 0. */
export function checkKeys(buffer: Buffer, width: number, length: number, validity: Validity, limit: number): void {
  const Keys = width === 1 ? Uint8Array : width === 2 ? Uint16Array : Uint32Array;
  const step = width === 8 ? 2 : 1;
  const keys = new Keys(atLeast(buffer, width * length).buffer as ArrayBuffer, buffer.byteOffset, step * length);
  for (let at = 0; at < keys.length; at += step) {
    if ((keys[at] as number) < limit && (step === 1 || keys[at + 1] === 0)) continue;
    if (!isNull(validity, at / step)) throw new Error('a key is not in its dictionary');
    keys.fill(0, at, at + step);
  }
}
