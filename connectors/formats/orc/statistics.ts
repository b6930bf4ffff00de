import { FIRST_GREGORIAN_DAY } from '../julian.ts';
import { textBounds, type ValueRange } from '../value-range.ts';
import type { Message } from './message.ts';
import { MAX_SHORT_PRECISION, type OrcType } from './types.ts';

export interface Writer {
  /** Hive's and Spark's. */
  readonly isJava: boolean;
  /** Which faults have been mended. Other writers than Java's start at 6. */
  readonly version: number;
  /** It counts the days before October 1582 by the Julian calendar. */
  readonly isJulian: boolean;
}

/** The first versions of the writer without a fault, by its name in the trackers of Hive and ORC. */
const MENDED = {
  /** HIVE-8732: the maxima of stripes and files were wrong, and texts were not in the order of their bytes. */
  maxima: 1,
  /** HIVE-13083: a decimal that became NULL was counted as a value. */
  decimalNulls: 4,
  /** ORC-135: the bounds of timestamps were in a zone that the file does not name. */
  timestamps: 6,
  /** ORC-517: the bounds of decimals of up to 18 digits were wrong in the version before. */
  shortDecimals: 7,
};

/** Bounds drop what is below a millisecond, and the last second of 1969 is read as the one after it. */
const TIME_MARGIN_MS = 1001n;
const DAY_MS = 86_400_000n;

function isTrusted({ kind, precision = 0 }: OrcType, { isJava, version }: Writer): boolean {
  if (version < MENDED.maxima) return false;
  if (kind === 'timestamp' || kind === 'instant') return version >= MENDED.timestamps;
  if (kind !== 'decimal') return true;
  const hasWrongBounds = isJava && version === MENDED.shortDecimals - 1 && precision <= MAX_SHORT_PRECISION;
  return version >= MENDED.decimalNulls && !hasWrongBounds;
}

function between<T extends bigint | number>(min: T | undefined, max: T | undefined): ValueRange {
  return min !== undefined && max !== undefined && min <= max ? { min: String(min), max: String(max) } : {};
}

function unscaled(text: string | undefined, scale: number): bigint | undefined {
  const [, whole, fraction = ''] = /^(-?\d{1,40})(?:\.(\d{0,40}?)0{0,40})?$/.exec(text ?? '') ?? [];
  return whole === undefined || fraction.length > scale ? undefined : BigInt(whole + fraction.padEnd(scale, '0'));
}

function stringBounds(strings: Message | undefined): ValueRange {
  // Long values have a lower and an upper bound in the place of the least and the greatest.
  const [min, max] = [strings?.bytes(1) ?? strings?.bytes(4), strings?.bytes(2) ?? strings?.bytes(5)];
  if (!min || !max) return {};
  // The C++ writer compares texts only as far as a NUL.
  const beforeNul = (bytes: Buffer): Buffer => (bytes.includes(0) ? bytes.subarray(0, bytes.indexOf(0)) : bytes);
  return textBounds(beforeNul(min), beforeNul(max), !max.includes(0));
}

function boundsOf(statistics: Message, type: OrcType, values: number, { isJulian }: Writer): ValueRange {
  const isShifted = (day: bigint): boolean => isJulian && day <= FIRST_GREGORIAN_DAY;
  switch (type.kind) {
    case 'boolean': {
      const [trues] = statistics.message(5)?.numbers(1) ?? [];
      return trues === undefined ? {} : between(Number(trues === values), Number(trues > 0));
    }
    case 'float':
    case 'double': {
      const doubles = statistics.message(3);
      // A NaN hides the other values of its 10,000 rows from the bounds. Only the sum shows that there is one.
      return Number.isNaN(doubles?.double(3) ?? Number.NaN) ? {} : between(doubles?.double(1), doubles?.double(2));
    }
    case 'string':
      return stringBounds(statistics.message(4));
    case 'decimal': {
      const [min, max] = [1, 2].map((field) => unscaled(statistics.message(6)?.text(field), type.scale ?? 0));
      return between(min, max);
    }
    case 'date': {
      const [min, max] = [1, 2].map((field) => statistics.message(7)?.signed(field));
      return min === undefined || isShifted(min) ? {} : between(min, max);
    }
    case 'timestamp':
    case 'instant': {
      const [min, max] = [3, 4].map((field) => statistics.message(9)?.signed(field));
      if (min === undefined || max === undefined || isShifted(min / DAY_MS)) return {};
      return between(min - TIME_MARGIN_MS, max + TIME_MARGIN_MS);
    }
    default: {
      const integers = statistics.message(2);
      return between(integers?.signed(1), integers?.signed(2));
    }
  }
}

/** What a `ColumnStatistics` message says for certain of a scalar in so many rows. */
export function rangeOf(statistics: Message, type: OrcType, rows: number, writer: Writer): ValueRange {
  const [values, hasNull] = [statistics.number(1), statistics.number(10)];
  if (values === undefined || !isTrusted(type, writer)) return {};
  // A writer that keeps no statistics counts no values, and no NULLs either.
  const isCounted = hasNull ? values < rows : values === rows;
  return {
    nulls: isCounted ? rows - values : undefined,
    ...(values > 0 && boundsOf(statistics, type, values, writer)),
  };
}
