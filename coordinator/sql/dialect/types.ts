// Facts about types, by the kernel's names for them.

import { INTEGERS, isDateOrTimestamp, isOf, MAX_PRECISION, scalarOf } from '../../../base/index.ts';
import { digitsOf } from '../numerals.ts';
import { type Operand, type Sql, sql } from './sql.ts';

export interface Decimal {
  readonly precision: number;
  readonly scale: number;
}

/** For each of `INTEGERS`. */
const INTEGER_DIGITS = [3, 5, 10, 19, MAX_PRECISION];

export const isFloat = (type: string): boolean => isOf(type, 'float');
export const isDecimal = (type: string): boolean => isOf(type, 'decimal');
export const isText = (type: string): boolean => isOf(type, 'varchar', 'json', 'enum');
export const isTime = isDateOrTimestamp;
export const isZoned = (type: string): boolean => type === 'TIMESTAMP WITH TIME ZONE';

export const decimalType = ({ precision, scale }: Decimal): string => `DECIMAL(${precision},${scale})`;

/** The place in `INTEGERS` of the narrowest type that holds an integer operand. Impala sizes a literal by its value. */
export function integerRankOf({ type, literal }: Operand): number {
  if (literal?.kind === 'number') {
    const value = BigInt(literal.value);
    return [8, 16, 32, 64].filter((bits) => BigInt.asIntN(bits, value) !== value).length;
  }
  const { bits = 8, isSigned = true } = scalarOf(type, 'integer') ?? {};
  return Math.min(Math.log2(bits / 8) + Number(!isSigned), INTEGERS.length - 1);
}

/** The narrowest decimal type that holds an integer or decimal operand, as Impala counts digits. */
export function decimalOf(operand: Operand): Decimal {
  const { precision, scale } = scalarOf(operand.type, 'decimal') ?? {};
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
