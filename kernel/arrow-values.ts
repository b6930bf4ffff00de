import { type Data, DataType, type Field, Precision, type RecordBatch, TimeUnit, Vector } from 'apache-arrow';
import { kernelTypeOf } from './arrow-batches.ts';

/**
 * A SQL value with nothing lost: 64-bit and wider integers are `bigint`; decimals, dates, times, timestamps and
 * intervals are text; lists are arrays, structs objects, and maps `Map`s.
 */
export type Value =
  null | boolean | number | bigint | string | Uint8Array | Value[] | Map<Value, Value> | { [name: string]: Value };
export type Row = Record<string, Value>;

type Reader = (index: number) => Value;

/** A double holds every whole number of this many digits. */
const SAFE_DIGITS = 15;
const DAYS_IN_400_YEARS = 146_097;
const INFINITE_DATE = 2 ** 31 - 1;
const INFINITE_TIMESTAMP = 2n ** 63n - 1n;

const pad = (value: number | bigint, width = 2): string => String(value).padStart(width, '0');
const digitsOf = (unit: TimeUnit): number => 3 * (unit - TimeUnit.SECOND);

/** A result's dates repeat, and spelling one takes a `Date`. Each has one place here, by its last bits. */
const recentDates = new Array<{ readonly days: number; readonly text: string } | undefined>(4096).fill(undefined);

export function dateText(days: number): string {
  const place = days & (recentDates.length - 1);
  const known = recentDates[place];
  if (known?.days === days) return known.text;
  const text = spellDate(days);
  recentDates[place] = { days, text };
  return text;
}

function spellDate(days: number): string {
  if (Math.abs(days) === INFINITE_DATE) return days > 0 ? 'infinity' : '-infinity';
  // The calendar repeats every 400 years, which brings any date within the range of Date.
  const cycles = Math.floor(days / DAYS_IN_400_YEARS);
  const date = new Date((days - cycles * DAYS_IN_400_YEARS) * 86_400_000);
  const year = date.getUTCFullYear() + 400 * cycles;
  const monthAndDay = `${pad(date.getUTCMonth() + 1)}-${pad(date.getUTCDate())}`;
  return year > 0 ? `${pad(year, 4)}-${monthAndDay}` : `${pad(1 - year, 4)}-${monthAndDay} (BC)`;
}

const TWO_DIGITS = Array.from({ length: 60 }, (_, value) => pad(value));

/** `fraction` is of a second, in units of the last of its digits. */
function clockText(seconds: number, fraction: number, digits: number): string {
  const whole = `${pad(Math.floor(seconds / 3600))}:${TWO_DIGITS[Math.floor(seconds / 60) % 60]}:${TWO_DIGITS[seconds % 60]}`;
  return fraction === 0 ? whole : `${whole}.${pad(fraction, digits).replace(/0+$/, '')}`;
}

const TICKS_PER_SECOND = Array.from({ length: 10 }, (_, digits) => 10n ** BigInt(digits));

export function timeText(ticks: bigint, digits: number): string {
  const perSecond = TICKS_PER_SECOND[digits] as bigint;
  return clockText(Number(ticks / perSecond), Number(ticks % perSecond), digits);
}

export function timestampText(ticks: bigint, digits: number, zoned: boolean): string {
  if (ticks === INFINITE_TIMESTAMP || ticks === -INFINITE_TIMESTAMP) return ticks > 0n ? 'infinity' : '-infinity';
  const perSecond = TICKS_PER_SECOND[digits] as bigint;
  const rest = Number(ticks % perSecond);
  const seconds = Number(ticks / perSecond) - (rest < 0 ? 1 : 0);
  const days = Math.floor(seconds / 86_400);
  const time = clockText(seconds - days * 86_400, rest < 0 ? rest + 10 ** digits : rest, digits);
  return `${dateText(days)} ${time}${zoned ? '+00' : ''}`;
}

function intervalText(months: number, days: number, nanoseconds: bigint): string {
  const counts = { year: Math.trunc(months / 12), month: months % 12, day: days };
  const parts = Object.entries(counts)
    .filter(([, count]) => count !== 0)
    .map(([unit, count]) => `${count} ${unit}${Math.abs(count) === 1 ? '' : 's'}`);
  if (nanoseconds !== 0n || parts.length === 0) {
    parts.push(nanoseconds < 0n ? `-${timeText(-nanoseconds, 9)}` : timeText(nanoseconds, 9));
  }
  return parts.join(' ');
}

function decimalText(unscaled: bigint | number, scale: number): string {
  const digits = pad(unscaled < 0 ? -unscaled : unscaled, scale + 1);
  const point = digits.length - scale;
  return `${unscaled < 0 ? '-' : ''}${digits.slice(0, point)}${scale > 0 ? '.' : ''}${digits.slice(point)}`;
}

function nestedReader(data: Data): Reader {
  const { type, valueOffsets } = data;
  const entries = DataType.isMap(type) ? (data.children[0] as Data) : data;
  const fields: Field[] = entries.type.children;
  const children = fields.map((field, index) => readerOf(entries.children[index] as Data, field));
  const [first, second] = children as [Reader, Reader];
  const range = <T>(start: number, end: number, read: (index: number) => T): T[] =>
    Array.from({ length: end - start }, (_, index) => read(start + index));
  if (DataType.isList(type)) return (i) => range(valueOffsets[i], valueOffsets[i + 1], first);
  if (DataType.isFixedSizeList(type)) return (i) => range(i * type.listSize, (i + 1) * type.listSize, first);
  if (DataType.isMap(type)) {
    return (i) => new Map(range(valueOffsets[i], valueOffsets[i + 1], (j) => [first(j), second(j)] as const));
  }
  if (DataType.isUnion(type)) return (i) => (children[data.typeIds[i]] as Reader)(i);
  return (i) => Object.fromEntries(fields.map((field, k) => [field.name, (children[k] as Reader)(i)]));
}

function presentValueReader(data: Data, field: Field): Reader {
  const { type, values } = data;
  const view = (): DataView => new DataView(values.buffer, values.byteOffset, values.byteLength);
  if (DataType.isDate(type)) return (i) => dateText(values[i]);
  if (DataType.isTime(type)) return (i) => timeText(BigInt(values[i]), digitsOf(type.unit));
  if (DataType.isTimestamp(type)) return (i) => timestampText(values[i], digitsOf(type.unit), Boolean(type.timezone));
  if (DataType.isInterval(type)) {
    const bytes = view();
    return (i) => intervalText(values[4 * i], values[4 * i + 1], bytes.getBigInt64(16 * i + 8, true));
  }
  if (DataType.isDecimal(type)) {
    const bytes = view();
    const unscaled = (i: number): bigint =>
      (bytes.getBigInt64(16 * i + 8, true) << 64n) | bytes.getBigUint64(16 * i, true);
    const kernelType = kernelTypeOf(field);
    if (kernelType === 'HUGEINT') return unscaled;
    if (kernelType === 'UHUGEINT') return (i) => BigInt.asUintN(128, unscaled(i));
    if (type.precision > SAFE_DIGITS) return (i) => decimalText(unscaled(i), type.scale);
    return (i) => decimalText(bytes.getInt32(16 * i + 4, true) * 2 ** 32 + bytes.getUint32(16 * i, true), type.scale);
  }
  if (DataType.isUtf8(type)) {
    // Buffer keeps a leading U+FEFF, which the Arrow library's decoder drops.
    const text = Buffer.from(values.buffer, values.byteOffset, values.byteLength);
    return (i) => text.toString('utf8', data.valueOffsets[i], data.valueOffsets[i + 1]);
  }
  if (DataType.isInt(type) || (DataType.isFloat(type) && type.precision !== Precision.HALF)) return (i) => values[i];
  if (DataType.isBool(type)) return (i) => ((values[i >> 3] >> (i & 7)) & 1) === 1;
  if (type.children && !DataType.isDictionary(type)) return nestedReader(data);
  const vector = new Vector([data]);
  return (i) => vector.get(i);
}

function readerOf(data: Data, field: Field): Reader {
  if (DataType.isNull(data.type)) return () => null;
  const read = presentValueReader(data, field);
  return DataType.isUnion(data.type) || data.nullCount === 0 ? read : (i) => (data.getValid(i) ? read(i) : null);
}

/** Reads a batch that came from the kernel, unsliced and with plain types, into one array of values a row. */
export function batchToArrays(batch: RecordBatch, start = 0, end = batch.numRows): Value[][] {
  const readers = batch.schema.fields.map((field, index) => readerOf(batch.data.children[index] as Data, field));
  return Array.from({ length: Math.min(end, batch.numRows) - start }, (_, row) =>
    readers.map((read) => read(start + row)),
  );
}

export function batchToRows(batch: RecordBatch): Row[] {
  const names = batch.schema.fields.map(({ name }) => name);
  // Copies of one object share its shape, and have even `__proto__` as a field of their own.
  const blank: Row = Object.fromEntries(names.map((name) => [name, null]));
  return batchToArrays(batch).map((values) => {
    const row = { ...blank };
    for (let at = 0; at < names.length; at++) row[names[at] as string] = values[at] ?? null;
    return row;
  });
}
