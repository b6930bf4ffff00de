import { type Data, DataType, type Field, type RecordBatch, TimeUnit, Vector } from 'apache-arrow';
import { kernelTypeOf } from './arrow-batches.ts';

/**
 * A SQL value with nothing lost: 64-bit and wider integers are `bigint`; decimals, dates, times, timestamps and
 * intervals are text; lists are arrays, structs objects, and maps `Map`s.
 */
export type Value =
  null | boolean | number | bigint | string | Uint8Array | Value[] | Map<Value, Value> | { [name: string]: Value };
export type Row = Record<string, Value>;

type Reader = (index: number) => Value;

const DAYS_IN_400_YEARS = 146_097;
const INFINITE_DATE = 2 ** 31 - 1;
const INFINITE_TIMESTAMP = 2n ** 63n - 1n;

const pad = (value: number | bigint, width = 2): string => String(value).padStart(width, '0');
const digitsOf = (unit: TimeUnit): number => 3 * (unit - TimeUnit.SECOND);

export function dateText(days: number): string {
  if (Math.abs(days) === INFINITE_DATE) return days > 0 ? 'infinity' : '-infinity';
  // The calendar repeats every 400 years, which brings any date within the range of Date.
  const cycles = Math.floor(days / DAYS_IN_400_YEARS);
  const date = new Date((days - cycles * DAYS_IN_400_YEARS) * 86_400_000);
  const year = date.getUTCFullYear() + 400 * cycles;
  const monthAndDay = `${pad(date.getUTCMonth() + 1)}-${pad(date.getUTCDate())}`;
  return year > 0 ? `${pad(year, 4)}-${monthAndDay}` : `${pad(1 - year, 4)}-${monthAndDay} (BC)`;
}

export function timeText(ticks: bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits);
  const seconds = ticks / perSecond;
  const fraction = `.${pad(ticks % perSecond, digits)}`.replace(/\.?0*$/, '');
  return `${pad(seconds / 3600n)}:${pad((seconds / 60n) % 60n)}:${pad(seconds % 60n)}${fraction}`;
}

export function timestampText(ticks: bigint, digits: number, zoned: boolean): string {
  if (ticks === INFINITE_TIMESTAMP || ticks === -INFINITE_TIMESTAMP) return ticks > 0n ? 'infinity' : '-infinity';
  const perDay = 86_400n * 10n ** BigInt(digits);
  const time = ((ticks % perDay) + perDay) % perDay;
  return `${dateText(Number((ticks - time) / perDay))} ${timeText(time, digits)}${zoned ? '+00' : ''}`;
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

function decimalText(unscaled: bigint, scale: number): string {
  const digits = pad(unscaled < 0n ? -unscaled : unscaled, scale + 1);
  const point = digits.length - scale;
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, point)}${scale > 0 ? '.' : ''}${digits.slice(point)}`;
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
    return (i) => decimalText(unscaled(i), type.scale);
  }
  if (DataType.isUtf8(type)) {
    // Buffer keeps a leading U+FEFF, which the Arrow library's decoder drops.
    const text = Buffer.from(values.buffer, values.byteOffset, values.byteLength);
    return (i) => text.toString('utf8', data.valueOffsets[i], data.valueOffsets[i + 1]);
  }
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
  const { fields } = batch.schema;
  return batchToArrays(batch).map((values) =>
    Object.fromEntries(fields.map(({ name }, i) => [name, values[i] ?? null])),
  );
}
