import { MAX_PRECISION } from '../../../../base/index.ts';
import { nonConstant, once, withVariables } from '../once.ts';
import { cast, type Operand, type Part, type Sql, sql } from '../sql.ts';
import { type Decimal, decimalOf, decimalType } from '../types.ts';

// The kernel divides decimals as DOUBLE, so their digits are divided as integers.

const tenTo = (exponent: number): string =>
  exponent < 0 ? `0.${'1'.padStart(-exponent, '0')}` : `1${'0'.repeat(exponent)}`;
const POWERS = `CAST([${Array.from({ length: MAX_PRECISION }, (_, at) => `'${tenTo(at + 1)}'`)}] AS UHUGEINT[])`;
const unsigned = (value: Part): Sql => cast(value, 'UHUGEINT');
const roundingOf = (remainder: Sql, divisor: Sql): Sql => unsigned(sql`${remainder} >= ${divisor} - ${remainder}`);
const power = (exponent: number): Sql => cast(`'${tenTo(exponent)}'`, 'HUGEINT');
/** A DOUBLE's 15 digits hold the quotient of a step that brings down this many zeros, with room for its errors. */
const MAX_STRIDE = 13;
/** For a divisor of unknown size. Smaller strides would suit more divisors, and cost more steps. */
const USUAL_STRIDE = 8;
/** So many estimates add up to 38 digits. */
const MIN_STEPS = 3;
/** A remainder of such a divisor has room for as many digits more in 64 bits. */
const NARROW_DIVISOR_DIGITS = 9;
const NARROW_DIGITS = 2 * NARROW_DIVISOR_DIGITS;

/** So many digits pass through a DOUBLE with errors far below a half. */
const SAFE_DIGITS = 14;

/** The digits of a decimal without its point. A cast would divide 128 bits, which is slower even than printing them. */
export function unscaled(operand: Operand, type: 'BIGINT' | 'HUGEINT' = 'HUGEINT'): Sql {
  const { precision, scale } = decimalOf(operand);
  if (scale === 0) return cast(operand, type);
  const asDouble = (value: Sql): Sql => cast(cast(sql`CAST(${value} AS DOUBLE) * 1e${scale}`, 'BIGINT'), type);
  if (precision <= SAFE_DIGITS) return asDouble(operand);
  const bound = cast(`'${tenTo(SAFE_DIGITS - scale)}'`, operand.type);
  return once([operand], (value) => {
    const asText = cast(sql`replace(CAST(${value} AS VARCHAR), '.', '')`, type);
    return sql`CASE WHEN abs(${value}) < ${bound} THEN ${asDouble(value)} ELSE ${asText} END`;
  });
}

/** A decimal, with its digits if there is a quicker way to them than `unscaled`. */
type Scaled = Operand & { readonly digits?: Sql };

/** A FLOAT or DOUBLE rounded to a scale. The cast refuses what no decimal holds. */
export function floatAsDecimal(value: Sql, scale: number): Scaled {
  const type = decimalType({ precision: MAX_PRECISION, scale });
  const digits = once([value], (one) =>
    cast(sql`CASE WHEN ${cast(one, type)} IS NOT NULL THEN round(${one} * 1e${scale}) END`, 'HUGEINT'),
  );
  return { ...cast(value, type), digits };
}

function scaled(digits: Sql, scale: number): Sql {
  return sql`CAST(${digits} AS DECIMAL(${MAX_PRECISION},0)) * CAST('${tenTo(-scale)}' AS DECIMAL(${MAX_PRECISION},${scale}))`;
}

/** One step of a long division, which brings down `count` zeros. */
function divisionStep(divisor: Sql, count: Sql): Sql {
  const [three, factor] = [unsigned(3), sql`${POWERS}[${count}]`];
  const plain = sql`{q: _so_far.q * ${factor} + _so_far.r * ${factor} // ${divisor}, r: _so_far.r * ${factor} % ${divisor}}`;
  // Ten times a remainder of 38 digits has more than 128 bits, so it is taken as 3 * 3 + 1 times.
  const thrice = sql`_so_far.r * ${three}`;
  const nine = sql`${thrice} % ${divisor} * ${three}`;
  const ten = sql`${nine} % ${divisor} + _so_far.r`;
  const digit = sql`${thrice} // ${divisor} * ${three} + ${nine} // ${divisor} + ${ten} // ${divisor}`;
  return sql`CASE WHEN ${divisor} < ${unsigned(tenTo(MAX_PRECISION - 1))} THEN ${plain}
    ELSE {q: _so_far.q * ${unsigned(10)} + ${digit}, r: ${ten} % ${divisor}} END`;
}

/** As `longQuotient`, for any divisor. It is far slower than steps that are written out. */
function loopedQuotient(dividend: Sql, divisor: Sql, shift: number): Sql {
  const room = sql`greatest(${MAX_PRECISION} - length(CAST(${divisor} AS VARCHAR)), 1)`;
  const counts = sql`list_transform(range(${shift}, 0, - ${room}), lambda _left: {q: ${unsigned(sql`least(_left, ${room})`)}, r: ${unsigned(0)}})`;
  const step = divisionStep(divisor, cast('_next.q', 'INTEGER'));
  const start = sql`{q: ${dividend} // ${divisor}, r: ${dividend} % ${divisor}}`;
  const end = sql`list_reduce(${counts}, lambda _so_far, _next: ${step}, ${start})`;
  return sql`list_transform([${end}], lambda _end: _end.q + ${roundingOf(sql`_end.r`, divisor)})[1]`;
}

/**
 * As `longQuotient`, for a divisor that has room for `stride` digits more. The kernel divides 128 bits one bit at a time, so
 * each step only estimates its digits as a DOUBLE. Its remainder is exact, and may be negative, so the next step makes up for it.
 */
function steppedQuotient(dividend: Sql, divisor: Sql, shift: number, stride: number, step = 1): Sql {
  const count = Math.min(shift, stride);
  return withVariables([dividend, divisor], (a, b) => {
    const digits = cast(sql`CAST(${a} AS DOUBLE) / CAST(${b} AS DOUBLE)`, 'HUGEINT');
    const rest = sql`${a} - ${digits} * ${b}`;
    if (shift === 0 && step >= MIN_STEPS) {
      const rounding = (twice: Sql, whole: Sql): Sql =>
        sql`CASE WHEN ${twice} >= ${whole} THEN 1 WHEN ${twice} < - ${whole} THEN -1 ELSE 0 END`;
      return sql`${digits} + ${withVariables([sql`${rest} * 2`, b], rounding)}`;
    }
    const later = steppedQuotient(sql`${rest} * ${power(count)}`, b, shift - count, stride, step + 1);
    // A power beyond 38 digits comes as two factors.
    const high = shift > MAX_PRECISION ? sql`${digits} * ${power(shift - MAX_PRECISION)}` : digits;
    return sql`${high} * ${power(Math.min(shift, MAX_PRECISION))} + ${later}`;
  });
}

/** `dividend * 10 ** shift / divisor` of two magnitudes, rounded half up. */
function longQuotient(dividend: Sql, divisor: Sql, shift: number, divisorDigits: number): Sql {
  const stride = Math.min(Math.max(MAX_PRECISION - divisorDigits, USUAL_STRIDE), MAX_STRIDE, Math.max(shift, 1));
  const stepped = steppedQuotient(dividend, divisor, shift, stride);
  // Dividing by zero raises the kernel's own error.
  const other =
    divisorDigits + stride <= MAX_PRECISION
      ? sql`${dividend} // ${divisor}`
      : cast(loopedQuotient(unsigned(dividend), unsigned(divisor), shift), 'HUGEINT');
  return sql`CASE WHEN ${divisor} <> 0 AND ${divisor} < ${power(MAX_PRECISION - stride)} THEN ${stepped} ELSE ${other} END`;
}

/** As `longQuotient`, for numbers that leave room in 64 bits, which the processor divides. `type` must hold the quotient. */
function narrowQuotient(dividend: Sql, divisor: Sql, shift: number, type: 'BIGINT' | 'HUGEINT' = 'HUGEINT'): Sql {
  const count = Math.min(shift, NARROW_DIVISOR_DIGITS);
  return withVariables([dividend, divisor], (a, b) => {
    if (shift === 0) return cast(sql`(${a} + ${b} // 2) // ${b}`, type);
    // The digits that are still to come fit 64 bits sooner than the whole quotient does.
    const laterType = shift <= NARROW_DIGITS ? 'BIGINT' : 'HUGEINT';
    const later = narrowQuotient(sql`${a} % ${b} * ${tenTo(count)}`, b, shift - count, laterType);
    return sql`${cast(sql`${a} // ${b}`, type)} * ${cast(`'${tenTo(shift)}'`, type)} + ${later}`;
  });
}

function magnitudeOfQuotient(a: Sql, b: Sql, shift: number, digits: { dividend: number; divisor: number }): Sql {
  const long = longQuotient(cast(a, 'HUGEINT'), cast(b, 'HUGEINT'), shift, digits.divisor);
  if (shift > MAX_PRECISION) return long;
  const narrow = narrowQuotient(cast(a, 'BIGINT'), cast(b, 'BIGINT'), shift);
  if (digits.dividend <= NARROW_DIGITS && digits.divisor <= NARROW_DIVISOR_DIGITS) return narrow;
  const fits = sql`${a} < ${tenTo(NARROW_DIGITS)} AND ${b} < ${tenTo(NARROW_DIVISOR_DIGITS)}`;
  return sql`CASE WHEN ${fits} THEN ${narrow} ELSE ${long} END`;
}

/** Rounded half away from zero. */
export function decimalQuotient(dividend: Scaled, divisor: Scaled, result: Decimal): Sql {
  const shift = result.scale + decimalOf(divisor).scale - decimalOf(dividend).scale;
  const [a, b] = [dividend, divisor].map(
    (operand) =>
      operand.digits ?? unscaled(operand, decimalOf(operand).precision <= NARROW_DIGITS ? 'BIGINT' : 'HUGEINT'),
  ) as [Sql, Sql];
  return withVariables([a, b].map(nonConstant), (x, y) => {
    const digits = { dividend: decimalOf(dividend).precision, divisor: decimalOf(divisor).precision };
    const magnitude = magnitudeOfQuotient(sql`abs(${x})`, sql`abs(${y})`, shift, digits);
    return cast(scaled(sql`${magnitude} * (sign(${x}) * sign(${y}))`, result.scale), decimalType(result));
  });
}
