import { scalarOf } from '../../../../base/index.ts';
import { withVariables } from '../once.ts';
import { type Form, scalar } from '../rule.ts';
import { cast, type Operand, type Part, type Sql, sql } from '../sql.ts';
import { isText } from '../types.ts';
import { bitwise, commonInteger } from '../values/arithmetic.ts';

const DIGITS = "'0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ'";
const MAX_UNSIGNED = String(2n ** 64n - 1n);

const maskOf = (width: number): string => `CAST(${2n ** BigInt(width) - 1n} AS HUGEINT)`;

/** Works on an integer's bits as a number without a sign, since the kernel's shifts refuse to overflow. */
function onBits(value: Operand, compute: (bits: Sql, width: number) => Sql): Sql {
  const narrowest = commonInteger([value]);
  const type = narrowest === 'HUGEINT' ? 'BIGINT' : narrowest;
  const width = scalarOf(type, 'integer')?.bits ?? 64;
  const half = `CAST(${2n ** BigInt(width - 1)} AS HUGEINT)`;
  const result = compute(sql`CAST(CAST(${value} AS ${type}) AS HUGEINT) & ${maskOf(width)}`, width);
  return cast(sql`xor(${result} & ${maskOf(width)}, ${half}) - ${half}`, type);
}

/** A negative distance goes right. */
function shifted(bits: Sql, width: number, distance: Part): Sql {
  return sql`CASE WHEN abs(${distance}) >= ${width} THEN ${bits} * 0 WHEN ${distance} < 0 THEN ${bits} >> - ${distance} ELSE ${bits} << ${distance} END`;
}

function rotated(bits: Sql, width: number, distance: Sql): Sql {
  const left = sql`${distance} & ${width - 1}`;
  return sql`(${bits} << ${left}) | (${bits} >> (${width} - ${left}))`;
}

function checkedPosition(position: Sql, width: number): Sql {
  if (position.literal && Number(position.literal.value) >= 0 && Number(position.literal.value) < width)
    return position;
  return sql`CASE WHEN ${position} NOT BETWEEN 0 AND ${width - 1} THEN error('A bit''s position must be from 0 to ${width - 1}') ELSE ${position} END`;
}

/** The digits before the first character that is none, as 64 bits that stop at their greatest value. */
function readInBase(written: Sql, base: Sql): Sql {
  const digits = sql`regexp_extract(upper(${written}), '^\s*[+-]?([' || left(${DIGITS}, abs(${base})) || ']*)', 1)`;
  const values = sql`list_transform(regexp_extract_all(${digits}, '.'), lambda _digit: CAST(instr(${DIGITS}, _digit) - 1 AS HUGEINT))`;
  const magnitude = sql`list_reduce(${values}, lambda _sum, _next: least(_sum * abs(${base}) + _next, ${MAX_UNSIGNED}), CAST(0 AS HUGEINT))`;
  return sql`(${magnitude} * CASE WHEN starts_with(ltrim(${written}), '-') THEN -1 ELSE 1 END) & ${maskOf(64)}`;
}

/** `to_base` stops at 63 bits. */
function printInBase(value: Sql, base: Sql): Sql {
  const [high, low] = [sql`CAST(${value} // ${base} AS BIGINT)`, sql`CAST(${value} % ${base} AS BIGINT)`];
  return sql`ltrim(to_base(${high}, ${base}), '0') || to_base(${low}, ${base})`;
}

/** A negative base to print in gives a number with a sign. */
function convertBase(number: Operand, fromBase: Operand, toBase: Operand): Sql {
  const digits = isText(number.type) ? number : cast(number, 'VARCHAR');
  return withVariables([digits, cast(fromBase, 'INTEGER'), cast(toBase, 'INTEGER')], (written, from, to) => {
    const printed = withVariables(
      [readInBase(written, from), to],
      (value, base) => sql`CASE WHEN ${base} < 0 AND ${value} >> 63 = 1
      THEN '-' || ${printInBase(sql`${maskOf(64)} - ${value} + 1`, sql`abs(${base})`)} ELSE ${printInBase(value, sql`abs(${base})`)} END`,
    );
    return sql`CASE WHEN abs(${from}) BETWEEN 2 AND 36 AND abs(${to}) BETWEEN 2 AND 36 THEN ${printed} END`;
  });
}

export const BITS: readonly Form[] = [
  scalar('bitand(integer, integer)', (a, b) => bitwise('&', a, b)),
  scalar('bitor(integer, integer)', (a, b) => bitwise('|', a, b)),
  scalar('bitxor(integer, integer)', (a, b) => bitwise('^', a, b)),
  scalar('bitnot(integer)', (value) => sql`~ ${cast(value, commonInteger([value]))}`),
  scalar('shiftleft(integer, integer)', (value, by) => onBits(value, (bits, width) => shifted(bits, width, by))),
  scalar('shiftright shiftrightunsigned(integer, integer)', (value, by) =>
    onBits(value, (bits, width) => shifted(bits, width, sql`- ${by}`)),
  ),
  scalar('rotateleft(integer, integer)', (value, by) => onBits(value, (bits, width) => rotated(bits, width, by))),
  scalar('rotateright(integer, integer)', (value, by) =>
    onBits(value, (bits, width) => rotated(bits, width, sql`- ${by}`)),
  ),
  scalar('getbit(integer, integer)', (value, at) => {
    const bit = onBits(value, (bits, width) => sql`(${bits} >> ${checkedPosition(at, width)}) & 1`);
    return cast(bit, 'TINYINT');
  }),
  scalar('setbit(integer, integer, integer?)', (value, at, to) =>
    onBits(value, (bits, width) => {
      const bit = sql`CAST(1 AS HUGEINT) << ${checkedPosition(at, width)}`;
      return sql`(${bits} | ${bit}) - CASE WHEN ${to ?? 1} = 1 THEN 0 WHEN ${to ?? 1} = 0 THEN ${bit} END`;
    }),
  ),
  scalar('countset(integer, integer?)', (value, bit) => {
    const exact = cast(value, commonInteger([value]));
    const counted = bit ? sql`CASE WHEN ${bit} = 1 THEN ${exact} WHEN ${bit} = 0 THEN ~ ${exact} END` : exact;
    return cast(sql`bit_count(${counted})`, 'INTEGER');
  }),
  scalar('conv(text, integer, integer)', convertBase),
  scalar('conv(integer, integer, integer)', convertBase),
];
