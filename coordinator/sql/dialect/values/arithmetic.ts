import { INTEGERS, isInteger, isNumber, MAX_PRECISION } from '../../../../base/index.ts';
import { once } from '../once.ts';
import { cast, type Operand, type Sql, sql, typed } from '../sql.ts';
import { type Decimal, decimalOf, decimalType, integerRankOf, isDecimal, isFloat } from '../types.ts';
import { decimalQuotient, floatAsDecimal, unscaled } from './decimal-division.ts';

/** The kernel keeps a decimal of up to this many digits in 64 bits, and lets a result overflow rather than widen it. */
const NARROW_PRECISION = 18;
const MIN_REDUCED_SCALE = 6;
const BIGINT_RANK = INTEGERS.indexOf('BIGINT');

export const as = (operand: Operand, type: string): Operand => (operand.type === type ? operand : cast(operand, type));

/** Past 38 digits Impala gives up those after the point, down to six. */
export function fitted(whole: number, scale: number): Decimal {
  // With no digit before the point, the kernel would print .5.
  if (whole === 0 && scale < MAX_PRECISION) return fitted(1, scale);
  if (whole + scale <= MAX_PRECISION) return { precision: whole + scale, scale };
  return { precision: MAX_PRECISION, scale: Math.max(MAX_PRECISION - whole, Math.min(scale, MIN_REDUCED_SCALE)) };
}

export function nullIfZero(value: Sql): Sql {
  const isSafe = value.literal?.kind === 'number' && Number(value.literal.value) !== 0;
  return isSafe ? value : once([value], (number) => sql`CASE WHEN ${number} <> 0 THEN ${number} END`);
}

/** The digits that Impala counts for a FLOAT or DOUBLE beside a decimal. */
const FLOAT_SCALES: Readonly<Record<string, number>> = { FLOAT: 9, DOUBLE: 17 };

function resultOf(operator: string, operands: readonly Operand[]): Decimal {
  const [a, b] = operands.map((operand) => {
    const scale = FLOAT_SCALES[operand.type];
    return scale === undefined ? decimalOf(operand) : { precision: MAX_PRECISION, scale };
  }) as [Decimal, Decimal];
  const [wholeA, wholeB] = [a.precision - a.scale, b.precision - b.scale];
  if (operator === '/') return fitted(wholeA + b.scale, Math.max(MIN_REDUCED_SCALE, a.scale + b.precision + 1));
  const scale = operator === '*' ? a.scale + b.scale : Math.max(a.scale, b.scale);
  const whole = { '*': wholeA + wholeB + 1, '%': Math.min(wholeA, wholeB) }[operator] ?? Math.max(wholeA, wholeB) + 1;
  return fitted(whole, scale);
}

function decimalArithmetic(operator: string, ...operands: [Operand, Operand]): Sql {
  const result = resultOf(operator, operands);
  // A FLOAT or DOUBLE is first rounded to the result's scale.
  const [left, right] = operands.map((one) =>
    isFloat(one.type) ? floatAsDecimal(as(one, 'DOUBLE'), result.scale) : one,
  ) as [Operand, Operand];
  if (operator === '/') return decimalQuotient(left, right, result);
  const [a, b] = [decimalOf(left), decimalOf(right)];
  const isWidened = result.precision > NARROW_PRECISION && Math.max(a.precision, b.precision) <= NARROW_PRECISION;
  const first = as(left, decimalType(isWidened ? { ...a, precision: NARROW_PRECISION + 1 } : a));
  return cast(sql`${first} ${operator} ${as(right, decimalType(b))}`, decimalType(result));
}

/** The narrowest type that holds all of some integers, or the one after it. BIGINT does not widen. */
export function commonInteger(operands: readonly Operand[], isWidened = false): string {
  const rank = Math.max(...operands.map(integerRankOf));
  return INTEGERS[isWidened && rank < BIGINT_RANK ? rank + 1 : rank] as string;
}

/** Impala's `+ - * / %` between numbers, where they are not the kernel's. */
export function arithmetic(operator: string, left: Operand, right: Operand): Sql | undefined {
  const types = [left.type, right.type];
  if (!types.every(isNumber)) return undefined;
  // Only a product of a decimal and a FLOAT or DOUBLE is a DOUBLE.
  if (types.some(isDecimal) && !(operator === '*' && types.some(isFloat)))
    return decimalArithmetic(operator, left, right);
  if (types.some(isFloat)) {
    if (operator === '%') return sql`${left} % ${nullIfZero(right)}`;
    return types.includes('DOUBLE') ? undefined : typed('DOUBLE', sql`${cast(left, 'DOUBLE')} ${operator} ${right}`);
  }
  if (operator === '/') return undefined;
  const type = commonInteger([left, right], operator !== '%');
  const second = operator === '%' ? cast(nullIfZero(right), type) : as(right, type);
  return typed(type, sql`${as(left, type)} ${operator} ${second}`);
}

/** DIV. Impala takes integers only, and Hive cuts the quotient of other numbers. */
export function integerQuotient(left: Operand, right: Operand): Sql {
  const types = [left.type, right.type];
  if (types.some(isFloat)) return cast(sql`trunc(${left} / ${nullIfZero(right)})`, 'BIGINT');
  if (!types.some(isDecimal)) return sql`${left} // ${nullIfZero(right)}`;
  const scale = Math.max(decimalOf(left).scale, decimalOf(right).scale);
  const type = decimalType({ precision: MAX_PRECISION, scale });
  const [dividend, divisor] = [unscaled(cast(left, type)), unscaled(cast(right, type))];
  return cast(sql`${dividend} // ${nullIfZero(divisor)}`, 'BIGINT');
}

export function bitwise(operator: string, left: Operand, right: Operand): Sql {
  const type = isInteger(left.type) && isInteger(right.type) ? commonInteger([left, right]) : undefined;
  const [a, b] = type ? [as(left, type), as(right, type)] : [left, right];
  return { ...(operator === '^' ? sql`xor(${a}, ${b})` : sql`${a} ${operator} ${b}`), type };
}

export const factorial = (value: Sql): Sql =>
  once([value], (count) =>
    cast(sql`factorial(CAST(CASE WHEN ${count} < 0 THEN 0 ELSE ${count} END AS INTEGER))`, 'BIGINT'),
  );
