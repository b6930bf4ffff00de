// Facts about types, by the kernel's names for them.

import { digitsOf } from '../numerals.ts';
import { type Sql, sql } from './sql.ts';

/** A value with its type. */
export interface Operand extends Sql {
  readonly type: string;
}

export interface Decimal {
  readonly precision: number;
  readonly scale: number;
}

export const NULL_TYPE = '"NULL"';
export const MAX_PRECISION = 38;

/** From the narrowest. */
export const INTEGERS = ['TINYINT', 'SMALLINT', 'INTEGER', 'BIGINT', 'HUGEINT'] as const;
const INTEGER_DIGITS = [3, 5, 10, 19, MAX_PRECISION];

export const isInteger = (type: string): boolean => /^U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$/.test(type);
export const isFloat = (type: string): boolean => type === 'FLOAT' || type === 'DOUBLE';
export const isDecimal = (type: string): boolean => /^DECIMAL\(\d+,\d+\)$/.test(type);
export const isNumber = (type: string): boolean => isInteger(type) || isFloat(type) || isDecimal(type);
export const isText = (type: string): boolean => /^(VARCHAR|JSON|ENUM\(.*\))$/s.test(type);
export const isTime = (type: string): boolean => /^(DATE|TIMESTAMP[A-Z_ ]*)$/.test(type);
export const isZoned = (type: string): boolean => type === 'TIMESTAMP WITH TIME ZONE';
export const isMap = (type: string): boolean => /^MAP\(.*\)$/s.test(type);
export const isStruct = (type: string): boolean => /^STRUCT\(.*\)$/s.test(type);
export const elementTypeOf = (type: string): string | undefined => /^(.*)\[\d*\]$/s.exec(type)?.[1];
export const isList = (type: string): boolean => elementTypeOf(type) !== undefined;

export const decimalType = ({ precision, scale }: Decimal): string => `DECIMAL(${precision},${scale})`;

/** The place in `INTEGERS` of the narrowest type that holds an integer operand. Impala sizes a literal by its value. */
export function integerRankOf({ type, literal }: Operand): number {
  if (literal?.kind === 'number') {
    const value = BigInt(literal.value);
    return [8, 16, 32, 64].filter((bits) => BigInt.asIntN(bits, value) !== value).length;
  }
  const signed = INTEGERS.findIndex((name) => type.endsWith(name));
  return Math.min(Math.max(signed, 0) + (type.startsWith('U') ? 1 : 0), INTEGERS.length - 1);
}

/** The narrowest decimal type that holds an integer or decimal operand, as Impala counts digits. */
export function decimalOf(operand: Operand): Decimal {
  const [, precision, scale] = /^DECIMAL\((\d+),(\d+)\)$/.exec(operand.type)?.map(Number) ?? [];
  if (precision === undefined || scale === undefined) {
    return { precision: INTEGER_DIGITS[integerRankOf(operand)] ?? MAX_PRECISION, scale: 0 };
  }
  const wholeDigits = operand.literal && /^-?0*(\d*)/.exec(operand.literal.value)?.[1]?.length;
  return { precision: wholeDigits === undefined ? precision : Math.max(wholeDigits + scale, 1), scale };
}

/** To Impala `1e3` is an integer and `2.5e-1` a decimal. Only a number of more than 38 digits is a DOUBLE. */
export function withoutExponent(written: string): string | undefined {
  const digits = /e/i.test(written) ? digitsOf(written) : undefined;
  if (!digits || digits.whole.length + digits.fraction.length > MAX_PRECISION) return undefined;
  const { sign, whole, fraction } = digits;
  const lead = whole || (fraction.length < MAX_PRECISION ? '0' : '');
  return `${sign}${lead}${fraction && '.'}${fraction}`;
}

/** The kernel's type for a number as it is written, unless it is an unusual one. */
export function typeOfNumber(written: string): string | undefined {
  if (/^-?\d{1,9}$/.test(written)) return 'INTEGER';
  const [, whole, fraction] = /^-?(\d{0,18})\.(\d{1,18})$/.exec(written) ?? [];
  if (whole === undefined || fraction === undefined) return undefined;
  return decimalType({ precision: whole.length + fraction.length, scale: fraction.length });
}

/** A new literal, for a number that is written without an exponent. */
export function numeral(value: string): Sql {
  return { ...sql`${value}`, literal: { kind: 'number', value }, type: typeOfNumber(value) };
}
