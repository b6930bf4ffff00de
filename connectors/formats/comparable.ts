import { isDateOrTimestamp, isOf, isZonedTimestamp } from '../../base/index.ts';
import type { Literal } from '../contracts/filter.ts';

/** How a column's bounds are spelled, and with which constants they can be compared. */
export type Domain =
  /** Integers, which count units of `10 ** -scale`. */
  | { readonly kind: 'exact'; readonly scale: number }
  | { readonly kind: 'float' }
  /** One character for each byte, so that JavaScript's order is that of the bytes. */
  | { readonly kind: 'text' }
  | { readonly kind: 'boolean' }
  /** Integers, which count units of this many nanoseconds since 1970. */
  | { readonly kind: 'time' | 'instant'; readonly unit: number };

export type Key = number | bigint | string;

/** A constant, and what turns a bound into a key that compares with it as the kernel compares the values. */
export interface Comparable {
  readonly value: Key;
  keyOf(bound: string): Key;
}

const DATE_TIME = /^(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?)?(?:([+-]\d\d)(:\d\d)?)?$/;

/** Undefined unless the comparison is certain. A table's type may be wider than a file's, or text. */
export function comparable(domain: Domain, { type, text }: Literal): Comparable | undefined {
  switch (domain.kind) {
    case 'exact':
      if (type === 'DOUBLE' && domain.scale === 0) return floatComparable(Number(text));
      return isOf(type, 'integer', 'decimal') ? exactComparable(domain.scale, text) : undefined;
    case 'float':
      if (type === 'FLOAT') return floatComparable(Math.fround(Number(text)));
      return type === 'DOUBLE' ? floatComparable(Number(text)) : undefined;
    case 'text':
      return type === 'VARCHAR' ? { value: Buffer.from(text).toString('latin1'), keyOf: String } : undefined;
    case 'boolean':
      return type === 'BOOLEAN' ? { value: text === 'true' ? 1 : 0, keyOf: Number } : undefined;
    case 'time':
    case 'instant': {
      const zoned = domain.kind === 'instant';
      const isAlike = isDateOrTimestamp(type) && isZonedTimestamp(type) === zoned;
      const value = isAlike ? nanosecondsOf(text, zoned) : undefined;
      return value === undefined ? undefined : { value, keyOf: (bound) => BigInt(bound) * BigInt(domain.unit) };
    }
  }
}

function floatComparable(value: number): Comparable | undefined {
  return Number.isFinite(value) ? { value, keyOf: Number } : undefined;
}

function exactComparable(scale: number, text: string): Comparable | undefined {
  const [, whole, fraction = ''] = /^(-?\d*)(?:\.(\d+))?$/.exec(text) ?? [];
  if (whole === undefined) return undefined;
  if (scale === 0 && fraction === '') return { value: BigInt(whole), keyOf: BigInt };
  const factor = 10n ** BigInt(fraction.length);
  return { value: BigInt(whole + fraction) * 10n ** BigInt(scale), keyOf: (bound) => BigInt(bound) * factor };
}

export function nanosecondsOf(text: string, zoned: boolean): bigint | undefined {
  const [, date, time = '00:00:00', fraction = '', hours, minutes = ':00'] = DATE_TIME.exec(text) ?? [];
  if (date === undefined || zoned !== (hours !== undefined)) return undefined;
  // Until 1972 some zones were offset by seconds, which the text may leave out.
  if (zoned && date < '1973') return undefined;
  const milliseconds = Date.parse(`${date}T${time}${zoned ? hours + minutes : 'Z'}`);
  return Number.isNaN(milliseconds) ? undefined : BigInt(milliseconds) * 1_000_000n + BigInt(fraction.padEnd(9, '0'));
}
