import { isInteger, MAX_PRECISION } from '../../../../base/index.ts';
import { constantInteger, type Form, Misuse, scalar } from '../rule.ts';
import { cast, fragment, type Operand, type Sql, sql, typed } from '../sql.ts';
import { decimalOf, decimalType, isFloat } from '../types.ts';
import { arithmetic, as, commonInteger, factorial, integerQuotient, nullIfZero } from '../values/arithmetic.ts';

const double = (value: Operand): Operand => as(value, 'DOUBLE');
const wholePart = (value: Operand): Operand => cast(isInteger(value.type) ? value : sql`trunc(${value})`, 'BIGINT');

/** A DECIMAL stays one, with a digit more where it may round up. Other numbers become DOUBLE, but integers stay exact. */
function rounded(name: string): (value: Operand, digits?: Operand) => Sql {
  return (value, digits) => {
    const places = digits ? fragment`, ${cast(digits, 'INTEGER')}` : '';
    if (isFloat(value.type)) return typed('DOUBLE', sql`${name}(${double(value)}${places})`);
    if (isInteger(value.type))
      return digits ? sql`${name}(${as(value, commonInteger([value], true))}${places})` : value;
    const result = sql`${name}(${value}${places})`;
    if (digits && !digits.literal) return result;
    const { precision, scale } = decimalOf(value);
    const kept = Math.max(Math.min(scale, Number(digits?.literal?.value ?? 0)), 0);
    const whole = precision - scale + Number(name !== 'trunc' && (kept < scale || name !== 'round'));
    return cast(result, decimalType({ precision: Math.min(Math.max(whole + kept, 1), MAX_PRECISION), scale: kept }));
  };
}

function positiveRemainder(dividend: Operand, divisor: Operand): Sql {
  const type = isInteger(dividend.type) && isInteger(divisor.type) ? 'BIGINT' : 'DOUBLE';
  const [a, b] = [as(dividend, type), as(divisor, type)];
  const remainder = sql`${a} % ${b}`;
  const positive = sql`CASE WHEN ${b} = 0 THEN NULL WHEN sign(${remainder}) = -sign(${b}) THEN ${remainder} + ${b} ELSE ${remainder}  END`;
  return typed(type, positive);
}

function bucket(value: Operand, low: Operand, high: Operand, count: Operand): Sql {
  const [offset, width] = [sql`(${value} - ${low}) * CAST(${count} AS BIGINT)`, sql`${high} - ${low}`];
  // The remainder goes first, so that the quotient of decimals is exact at a bucket's edge.
  const inside = sql`CAST((${offset} - ${offset} % ${width}) / ${width} AS BIGINT) + 1`;
  return sql`CASE WHEN ${count} <= 0 OR ${low} >= ${high} THEN error('width_bucket needs a minimum below the maximum, and at least one bucket')
    WHEN ${count} IS NULL OR ${width} IS NULL THEN NULL WHEN ${value} < ${low} THEN 0 WHEN ${value} >= ${high} THEN CAST(${count} AS BIGINT) + 1 ELSE ${inside} END`;
}

function decimalDigits(part: 'precision' | 'scale'): Form {
  return scalar(`${part}(number)`, (value) => {
    if (isFloat(value.type)) throw new Misuse(`${part} takes a DECIMAL`);
    return sql`CASE WHEN ${value} IS NULL OR true THEN ${decimalOf(value)[part]} END`;
  });
}

const LIMITS = Object.entries({ tinyint: 8n, smallint: 16n, int: 32n, bigint: 64n }).flatMap(([type, bits]) => [
  scalar(`max_${type}()`, () => sql`CAST(${String(2n ** (bits - 1n) - 1n)} AS ${type})`),
  scalar(`min_${type}()`, () => sql`CAST(${String(-(2n ** (bits - 1n)))} AS ${type})`),
]);

const SYNONYMS = Object.entries({ dexp: 'exp', dlog1: 'ln', dlog10: 'log10', dsqrt: 'sqrt' });

export const NUMBERS: readonly Form[] = [
  scalar(
    'abs(number)',
    (value) => sql`abs(${isInteger(value.type) ? as(value, commonInteger([value], true)) : value})`,
  ),
  scalar('sign(number)', (value) => cast(sql`sign(${value})`, 'DOUBLE')),
  scalar('positive(number)', (value) => value),
  scalar('negative(number)', (value) => sql`- ${value}`),
  scalar('round dround(number, integer?)', rounded('round')),
  scalar('truncate trunc dtrunc(number, integer?)', rounded('trunc')),
  scalar('ceil ceiling dceil(number)', rounded('ceil')),
  scalar('floor dfloor(number)', rounded('floor')),
  scalar(
    'bround(number, integer?)',
    (value, digits) => sql`round_even(${value}, ${digits ? constantInteger(digits, 'The number of digits') : 0})`,
  ),
  scalar('mod(number, number)', (a, b) => {
    const isFloating = isFloat(a.type) || isFloat(b.type);
    return (isFloating ? arithmetic('%', double(a), double(b)) : arithmetic('%', a, b)) as Sql;
  }),
  scalar('fmod(number, number)', (a, b) => sql`${double(a)} % ${nullIfZero(double(b))}`),
  scalar('pmod(number, number)', positiveRemainder),
  scalar('quotient(number, number)', (a, b) => integerQuotient(wholePart(a), wholePart(b))),
  // With one operand it is the natural logarithm in Hive, and the decimal one in the kernel.
  scalar('log(number, number)', (base, value) => sql`ln(${double(value)}) / ln(${double(base)})`),
  scalar('dpow fpow(number, number)', (base, exponent) => sql`pow(${base}, ${exponent})`),
  ...SYNONYMS.map(([name, kernelName]) => scalar(`${name}(number)`, (value) => sql`${kernelName}(${double(value)})`)),
  ...['nan', 'inf'].map((kind) => scalar(`is_${kind}(number)`, (value) => sql`is${kind}(${double(value)}) IS TRUE`)),
  scalar('e()', () => sql`exp(1)`),
  scalar('rand()', () => sql`random()`),
  scalar('factorial(integer)', factorial),
  scalar('width_bucket(number, number, number, integer)', bucket),
  decimalDigits('precision'),
  decimalDigits('scale'),
  ...LIMITS,
];
