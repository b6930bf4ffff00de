import { withVariables } from './once.ts';
import { cast, type Part, type Sql, sql, typed } from './sql.ts';
import { type Decimal, decimalOf, decimalType, MAX_PRECISION, type Operand } from './types.ts';

// The kernel divides decimals as DOUBLE, so their digits are divided as integers of 128 bits.

const tenTo = (exponent: number): string => `1${'0'.repeat(exponent)}`;
const POWERS = `CAST([${Array.from({ length: MAX_PRECISION }, (_, at) => `'${tenTo(at + 1)}'`)}] AS UHUGEINT[])`;
const unsigned = (value: Part): Sql => cast(value, 'UHUGEINT');
const roundingOf = (remainder: Sql, divisor: Sql): Sql => unsigned(sql`${remainder} >= ${divisor} - ${remainder}`);
const WRITTEN_STEPS = 4;

/** The digits of a decimal without its point. */
export function unscaled(operand: Operand): Sql {
  const { precision, scale } = decimalOf(operand);
  if (scale === 0) return cast(operand, 'HUGEINT');
  if (precision + scale >= MAX_PRECISION) return cast(sql`replace(CAST(${operand} AS VARCHAR), '.', '')`, 'HUGEINT');
  const widened = cast(operand, decimalType({ precision: precision + scale, scale }));
  return cast(sql`${widened} * CAST(${tenTo(scale)} AS DECIMAL(${scale + 1},0))`, 'HUGEINT');
}

function scaled(digits: Sql, scale: number): Sql {
  const unit = scale === 0 ? '1' : `0.${'1'.padStart(scale, '0')}`;
  return sql`CAST(${digits} AS DECIMAL(${MAX_PRECISION},0)) * CAST('${unit}' AS DECIMAL(${MAX_PRECISION},${scale}))`;
}

/** One step of a long division, which brings down `count` zeros. */
function divisionStep(divisor: Sql, count: Sql): Sql {
  const [three, power] = [unsigned(3), sql`${POWERS}[${count}]`];
  const plain = sql`{q: _so_far.q * ${power} + _so_far.r * ${power} // ${divisor}, r: _so_far.r * ${power} % ${divisor}}`;
  // Ten times a remainder of 38 digits has more than 128 bits, so it is taken as 3 * 3 + 1 times.
  const thrice = sql`_so_far.r * ${three}`;
  const nine = sql`${thrice} % ${divisor} * ${three}`;
  const ten = sql`${nine} % ${divisor} + _so_far.r`;
  const digit = sql`${thrice} // ${divisor} * ${three} + ${nine} // ${divisor} + ${ten} // ${divisor}`;
  return sql`CASE WHEN ${divisor} < ${unsigned(tenTo(MAX_PRECISION - 1))} THEN ${plain}
    ELSE {q: _so_far.q * ${unsigned(10)} + ${digit}, r: ${ten} % ${divisor}} END`;
}

/** As `longQuotient`, for any divisor. A loop over a list is some ten times slower than steps that are written out. */
function loopedQuotient(dividend: Sql, divisor: Sql, shift: number): Sql {
  const room = sql`greatest(${MAX_PRECISION} - length(CAST(${divisor} AS VARCHAR)), 1)`;
  const counts = sql`list_transform(range(${shift}, 0, - ${room}), lambda _left: {q: ${unsigned(sql`least(_left, ${room})`)}, r: ${unsigned(0)}})`;
  const step = divisionStep(divisor, cast('_next.q', 'INTEGER'));
  const start = sql`{q: ${dividend} // ${divisor}, r: ${dividend} % ${divisor}}`;
  const end = sql`list_reduce(${counts}, lambda _so_far, _next: ${step}, ${start})`;
  return sql`list_transform([${end}], lambda _end: _end.q + ${roundingOf(sql`_end.r`, divisor)})[1]`;
}

/** As `longQuotient`, for a divisor that has room for `stride` digits more. */
function steppedQuotient(dividend: Sql, divisor: Sql, shift: number, stride: number): Sql {
  const count = Math.min(shift, stride);
  return withVariables([dividend, divisor], (a, b) => {
    const rest = sql`${a} % ${b}`;
    if (shift === 0) return sql`${a} // ${b} + ${roundingOf(rest, b)}`;
    const later = steppedQuotient(sql`${rest} * ${unsigned(tenTo(count))}`, b, shift - count, stride);
    // A power beyond 38 digits comes as two factors.
    const high =
      shift > MAX_PRECISION ? sql`${a} // ${b} * ${unsigned(tenTo(shift - MAX_PRECISION))}` : sql`${a} // ${b}`;
    return sql`${high} * ${unsigned(tenTo(Math.min(shift, MAX_PRECISION)))} + ${later}`;
  });
}

/** `dividend * 10 ** shift / divisor` of two magnitudes, rounded half up, where that product has too many digits. */
function longQuotient(dividend: Sql, divisor: Sql, shift: number, divisorDigits: number): Sql {
  const stride = Math.ceil(shift / WRITTEN_STEPS);
  if (divisorDigits + stride <= MAX_PRECISION)
    return steppedQuotient(dividend, divisor, shift, MAX_PRECISION - divisorDigits);
  return sql`CASE WHEN ${divisor} < ${unsigned(tenTo(MAX_PRECISION - stride))} THEN ${steppedQuotient(dividend, divisor, shift, stride)}
    ELSE ${loopedQuotient(dividend, divisor, shift)} END`;
}

/** Rounded half away from zero. */
export function decimalQuotient(dividend: Operand, divisor: Operand, result: Decimal): Sql {
  const shift = result.scale + decimalOf(divisor).scale - decimalOf(dividend).scale;
  // Whole numbers are divided to one digit more, which the cast then rounds away.
  const short = (a: Sql, b: Sql): Sql =>
    cast(scaled(sql`${a} * CAST(${tenTo(shift + 1)} AS HUGEINT) // ${b}`, result.scale + 1), decimalType(result));
  const [a, b] = [unscaled(dividend), unscaled(divisor)];
  const spare = result.scale < MAX_PRECISION ? MAX_PRECISION - shift - 1 : 0;
  if (decimalOf(dividend).precision <= spare) return short(a, b);
  return withVariables(
    [a, b].map((digits) => ({ ...digits, isConstant: false })),
    (x, y) => {
      const magnitude = longQuotient(
        unsigned(sql`abs(${x})`),
        unsigned(sql`abs(${y})`),
        shift,
        decimalOf(divisor).precision,
      );
      const long = cast(
        scaled(sql`CAST(${magnitude} AS HUGEINT) * sign(${x}) * sign(${y})`, result.scale),
        decimalType(result),
      );
      if (spare <= 0) return long;
      return typed(
        decimalType(result),
        sql`CASE WHEN abs(${x}) < ${tenTo(spare)} THEN ${short(x, y)} ELSE ${long} END`,
      );
    },
  );
}
