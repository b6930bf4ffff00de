import { type ScalarType, scalarOf } from '../../../base/index.ts';
import { dateText, timestampText, timeText } from '../../../kernel/index.ts';
import { scaledText, uuidText } from '../../casts/fits-type.ts';

/**
 * A partition's value or a bound. Integers, decimals, dates and times are bigints, in their type's unit. Text, UUIDs and
 * bytes are buffers. So a value stays the same when its column is promoted.
 */
export type Value = boolean | number | bigint | Buffer;

const fromTwosComplement = (bytes: Buffer): bigint =>
  BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bytes.toString('hex')}`));

/** In as few bytes as hold it, or in `size`. */
export function toTwosComplement(value: bigint, size?: number): Buffer {
  let length = size ?? 1;
  while (BigInt.asIntN(8 * length, value) !== value) length++;
  return Buffer.from(
    BigInt.asUintN(8 * length, value)
      .toString(16)
      .padStart(2 * length, '0'),
    'hex',
  );
}

/** From a manifest's partition, read without logical types. The type of an unknown transform is unknown too. */
export function valueOfAvro(raw: unknown, type: ScalarType | undefined): Value | null {
  if (raw === null || raw === undefined) return null;
  if (typeof raw === 'string')
    return type?.family === 'uuid' ? Buffer.from(raw.replaceAll('-', ''), 'hex') : Buffer.from(raw);
  if (Buffer.isBuffer(raw)) return type?.family === 'decimal' ? fromTwosComplement(raw) : raw;
  return typeof raw === 'number' && type?.family !== 'float' && Number.isInteger(raw) ? BigInt(raw) : (raw as Value);
}

/** From Iceberg's binary form of one value, which may be of a narrower type. Undefined if it is of no use as a bound. */
export function valueOfBytes(bytes: Buffer | null | undefined, type: ScalarType): Value | undefined {
  if (!bytes) return undefined;
  const { family } = type;
  if (family === 'varchar' || family === 'blob' || family === 'uuid') return bytes;
  if (family === 'boolean') return bytes.length === 1 ? bytes[0] !== 0 : undefined;
  if (family === 'decimal') return bytes.length > 0 ? fromTwosComplement(bytes) : undefined;
  if (bytes.length !== 4 && bytes.length !== 8) return undefined;
  if (family === 'float') {
    const number = bytes.length === 4 ? bytes.readFloatLE() : bytes.readDoubleLE();
    // Early writers let NaN into the bounds.
    return Number.isNaN(number) ? undefined : number;
  }
  if (bytes.length === 8) return bytes.readBigInt64LE();
  return BigInt(bytes.readInt32LE()) * (family === 'timestamp' ? ticksInDay(type) : 1n);
}

export function bytesOfValue(value: Value, type: ScalarType): Buffer {
  if (Buffer.isBuffer(value)) return value;
  if (typeof value === 'boolean') return Buffer.of(Number(value));
  if (type.family === 'decimal') return toTwosComplement(BigInt(value));
  const bytes = Buffer.alloc(['INTEGER', 'DATE', 'FLOAT'].includes(type.name) ? 4 : 8);
  if (typeof value === 'number') bytes[bytes.length === 4 ? 'writeFloatLE' : 'writeDoubleLE'](value);
  else if (bytes.length === 4) bytes.writeInt32LE(Number(value));
  else bytes.writeBigInt64LE(value);
  return bytes;
}

/** Of a date, or of a timestamp. */
export const ticksInDay = (type: ScalarType): bigint =>
  type.family === 'timestamp' ? 86_400n * 10n ** BigInt(type.fractionDigits) : 1n;

/** As a bound in the domain of its type. Different values have different bounds. */
export function boundOf(value: Value): string {
  if (Buffer.isBuffer(value)) return value.toString('latin1');
  return Object.is(value, -0) ? '-0' : String(typeof value === 'boolean' ? Number(value) : value);
}

/** Text that the kernel casts to the value. */
export function textOfValue(value: Value, type: ScalarType): string {
  if (Buffer.isBuffer(value)) {
    if (type.family === 'varchar') return value.toString();
    return type.family === 'uuid' ? uuidText(value.toString('hex')) : value.toString('hex').replace(/../g, '\\x$&');
  }
  if (typeof value !== 'bigint') return typeof value === 'boolean' ? String(value) : boundOf(value);
  if (type.family === 'date') return dateText(Number(value));
  if (type.family === 'time') return timeText(value, type.fractionDigits);
  if (type.family === 'timestamp') return timestampText(value, type.fractionDigits, type.isZoned);
  return scaledText(value, scalarOf(type, 'decimal')?.scale ?? 0);
}

/** For two values of one type, neither of them NaN. */
export function compareValues(a: Value, b: Value): number {
  if (Buffer.isBuffer(a)) return a.compare(b as Buffer);
  if (a === 0 && b === 0) return Number(Object.is(b, -0)) - Number(Object.is(a, -0));
  return a < b ? -1 : a > b ? 1 : 0;
}
