import { DataType, TimeUnit, util } from 'apache-arrow';
import { Refusal } from '../file-errors.ts';
import { atLeast, isNull, type Validity, wordsOf } from './checks.ts';

const DECIMAL_WORDS = 4;

function halfFloats(buffer: Buffer, length: number): Float32Array {
  return Float32Array.from(new Uint16Array(buffer.buffer, buffer.byteOffset, length), util.uint16ToFloat64);
}

/** Any width as 128 bits. Those that are dropped only repeat the sign of a value that fits its precision. */
function decimals(buffer: Buffer, width: number, length: number): Int32Array {
  const step = width / 4;
  const [stored, words] = [wordsOf(buffer, step * length), new Int32Array(DECIMAL_WORDS * length)];
  for (let row = 0; row < length; row++) {
    const sign = (stored[(row + 1) * step - 1] as number) >> 31;
    for (let word = 0; word < DECIMAL_WORDS; word++) {
      words[DECIMAL_WORDS * row + word] = word < step ? (stored[row * step + word] as number) : sign;
    }
  }
  return words;
}

/** The kernel's intervals have microseconds, and it would drop the rest in silence. */
function checkMicroseconds(buffer: Buffer, width: number, length: number, validity: Validity): void {
  for (let row = 0; row < length; row++) {
    if (isNull(validity, row) || buffer.readBigInt64LE((row + 1) * width - 8) % 1000n === 0n) continue;
    throw new Refusal('UNSUPPORTED', 'a duration has nanoseconds, which an INTERVAL cannot hold');
  }
}

/** The kernel cannot even print a time outside the day. */
function checkTimes(buffer: Buffer, unit: TimeUnit, length: number, validity: Validity): void {
  const day = 86_400 * 1000 ** unit;
  for (let row = 0; row < length; row++) {
    const time = unit < TimeUnit.MICROSECOND ? buffer.readInt32LE(4 * row) : buffer.readBigInt64LE(8 * row);
    if ((time < 0 || time > day) && !isNull(validity, row)) throw new Error('a time is outside the day');
  }
}

/** Values of `width` bytes each, as the kernel takes them for this type. */
export function fixedValues(
  type: DataType,
  buffer: Buffer,
  width: number,
  length: number,
  validity: Validity,
): ArrayBufferView {
  const values = atLeast(buffer, width * length).subarray(0, width * length);
  if (DataType.isFloat(type) && width === 2) return halfFloats(values, length);
  if (DataType.isDecimal(type) && width !== 4 * DECIMAL_WORDS) return decimals(values, width, length);
  if (DataType.isTime(type)) checkTimes(values, type.unit, length, validity);
  if (DataType.isInterval(type) || (DataType.isDuration(type) && type.unit === TimeUnit.NANOSECOND)) {
    checkMicroseconds(values, width, length, validity);
  }
  return values;
}
