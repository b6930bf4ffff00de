import { MAX_PRECISION } from '../../../base/index.ts';
import { scaledText, uuidText } from '../../casts/fits-type.ts';
import { julianShift } from '../julian.ts';
import type { Cursor } from './cursor.ts';
import { type Scalar, scalar } from './scalars.ts';

export const MICROSECONDS_A_DAY = 86_400_000_000n;
/** Far beyond any real use. Spelling a number takes time that grows faster than its length. */
const MAX_TEXT_DIGITS = 1000;
const UUID = /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i;

/** Spells ticks since 1970, each the given number of decimal places of a second. */
function momentText(ticks: bigint, places: number): string {
  const perSecond = 10n ** BigInt(places);
  const fraction = ((ticks % perSecond) + perSecond) % perSecond;
  const iso = new Date(Number((ticks - fraction) / perSecond) * 1000).toISOString();
  return iso.slice(0, -5).replace('T', ' ') + `.${String(fraction).padStart(places, '0')}`.replace(/\.?0*$/, '');
}

function inRange(value: bigint, least: bigint, most: bigint, what: string): bigint {
  if (value < least || value > most) throw new Error(`a ${what} is out of range`);
  return value;
}

function time(microsecondsATick: bigint): Scalar {
  const read = (cursor: Cursor): bigint =>
    inRange(BigInt(cursor.long()) * microsecondsATick, 0n, MICROSECONDS_A_DAY, 'time of day');
  return scalar('TIME', read, (value) => momentText(value, 6).slice(11));
}

export function checkedTimestamp(microseconds: bigint): bigint {
  return inRange(microseconds, -9_223_372_022_400_000_000n, 2n ** 63n - 1n, 'timestamp');
}

function timestamp(unit: string, isLocal: boolean): Scalar {
  const zone = isLocal ? '' : '+00';
  if (unit === 'nanos') {
    return scalar(isLocal ? 'TIMESTAMP_NS' : 'TIMESTAMPTZ_NS', (cursor) => momentText(BigInt(cursor.long()), 9) + zone);
  }
  const factor = unit === 'millis' ? 1000n : 1n;
  return scalar(
    isLocal ? 'TIMESTAMP' : 'TIMESTAMP WITH TIME ZONE',
    (cursor) => checkedTimestamp(BigInt(cursor.long()) * factor),
    (value) => momentText(value, 6) + zone,
  );
}

function decimal(precision: unknown, scale: unknown, size: number | undefined): Scalar | undefined {
  if (typeof precision !== 'number' || typeof scale !== 'number') return undefined;
  if (!Number.isInteger(precision) || !Number.isInteger(scale)) return undefined;
  if (precision < 1 || precision > MAX_TEXT_DIGITS || scale < 0 || scale > precision) return undefined;
  const limit = 10n ** BigInt(precision);
  return scalar(precision > MAX_PRECISION ? 'VARCHAR' : `DECIMAL(${precision},${scale})`, (cursor) => {
    const bytes = cursor.fixed(size ?? cursor.size());
    if (bytes.length > MAX_TEXT_DIGITS) throw new Error('a decimal is too long');
    const unscaled = BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bytes.toString('hex')}`));
    if (unscaled >= limit || unscaled <= -limit) throw new Error(`a decimal has more than its ${precision} digits`);
    return scaledText(unscaled, scale);
  });
}

function readUuidText(cursor: Cursor): string {
  const text = cursor.string();
  if (!UUID.test(text)) throw new Error(`the uuid '${text.slice(0, 40)}' is not valid`);
  return text;
}

function readDuration(cursor: Cursor): string {
  const bytes = cursor.fixed(12);
  return `${bytes.readUInt32LE(0)} months ${bytes.readUInt32LE(4)} days ${bytes.readUInt32LE(8)} milliseconds`;
}

const DATE = scalar(
  'DATE',
  (cursor) => cursor.int(),
  (days) => momentText(BigInt(days) * 86_400n, 0).slice(0, -9),
);

/** A type as it is read from a file of the Julian calendar. Local timestamps never had that calendar. */
export function fromJulian(stored: Scalar): Scalar {
  const readDay = (cursor: Cursor): number => {
    const day = stored.read(cursor) as number;
    return day - julianShift(day);
  };
  const readInstant = (cursor: Cursor): bigint => {
    const micros = stored.read(cursor) as bigint;
    const day = (micros < 0n ? micros + 1n - MICROSECONDS_A_DAY : micros) / MICROSECONDS_A_DAY;
    return micros - BigInt(julianShift(Number(day))) * MICROSECONDS_A_DAY;
  };
  if (stored.type === 'DATE') return { ...stored, read: readDay };
  return stored.type === 'TIMESTAMP WITH TIME ZONE' ? { ...stored, read: readInstant } : stored;
}

/** Undefined for an unknown or invalid logical type, which the specification says to read as the type beneath. */
export function logicalScalar(schema: Readonly<Record<string, unknown>>): Scalar | undefined {
  const size = schema.type === 'fixed' ? (schema.size as number) : undefined;
  const name = `${schema.logicalType} ${schema.type}`;
  const [, local, unit] = /^(local-)?timestamp-(millis|micros|nanos) long$/.exec(name) ?? [];
  if (unit) return timestamp(unit, local !== undefined);
  switch (name) {
    case 'decimal bytes':
    case 'decimal fixed':
      return decimal(schema.precision, schema.scale ?? 0, size);
    case 'date int':
      return DATE;
    case 'time-millis int':
      return time(1000n);
    case 'time-micros long':
      return time(1n);
    case 'uuid string':
      return scalar('UUID', readUuidText);
    case 'uuid fixed':
      return size === 16 ? scalar('UUID', (cursor) => uuidText(cursor.fixed(16).toString('hex'))) : undefined;
    case 'duration fixed':
      return size === 12 ? scalar('INTERVAL', readDuration) : undefined;
    default:
      return undefined;
  }
}
