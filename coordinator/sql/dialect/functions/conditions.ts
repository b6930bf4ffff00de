import { INTEGERS, isInteger } from '../../../../base/index.ts';
import { type Form, scalar } from '../rule.ts';
import { fragment, infix, type Operand, type Sql, separated, spaced, sql, text } from '../sql.ts';
import { decimalOf, decimalType, integerRankOf, isDecimal, isFloat, isTime } from '../types.ts';
import { nullIfZero } from '../values/arithmetic.ts';
import { nullIfNan, nullSafeEqual } from '../values/comparisons.ts';
import { asTime } from '../values/date-arithmetic.ts';

function decode(subject: Operand, ...rest: Operand[]): Sql {
  const arms = rest.flatMap((result, index) =>
    index % 2 === 1 ? [fragment`WHEN ${nullSafeEqual(subject, rest[index - 1] as Operand)} THEN ${result}`] : [],
  );
  return sql`CASE ${spaced(arms)} ELSE ${rest.length % 2 === 1 ? (rest.at(-1) as Sql) : 'NULL'} END`;
}

/** The kernel passes over NULLs. Impala passes over NaN, unless it comes first. */
function extreme(name: string): Form {
  return scalar(`${name}(value...)`, (...operands) => {
    const values = operands.some(({ type }) => isTime(type)) ? operands.map(asTime) : operands;
    const present = values.map((value) => sql`${value} IS NOT NULL`);
    const [first] = values as [Operand];
    const picked = sql`${name}(${separated(values.map(nullIfNan))})`;
    const result = isFloat(first.type) ? sql`CASE WHEN isnan(${first}) THEN ${first} ELSE ${picked} END` : picked;
    return sql`CASE WHEN ${infix(present, 'AND')} THEN ${result} END`;
  });
}

const IMPALA_TYPES: Readonly<Record<string, string>> = {
  INTEGER: 'INT',
  VARCHAR: 'STRING',
  BLOB: 'BINARY',
  TIMESTAMP_NS: 'TIMESTAMP',
  '"NULL"': 'BOOLEAN',
};

function typeName(value: Operand): Sql {
  const isNumeral = value.literal?.kind === 'number';
  const integer = isNumeral && isInteger(value.type) ? INTEGERS[integerRankOf(value)] : undefined;
  const type = integer ?? (isDecimal(value.type) ? decimalType(decimalOf(value)) : value.type);
  // The operand stays, as it may be an aggregate.
  return sql`CASE WHEN ${value} IS NULL OR true THEN ${text(IMPALA_TYPES[type] ?? type)} END`;
}

export const CONDITIONS: readonly Form[] = [
  scalar('nvl isnull(any, any)', (value, other) => sql`coalesce(${value}, ${other})`),
  scalar('isnull nullvalue(any)', (value) => sql`${value} IS NULL`),
  scalar('isnotnull nonnullvalue(any)', (value) => sql`${value} IS NOT NULL`),
  scalar(
    'nvl2(any, any, any)',
    (value, set, unset) => sql`CASE WHEN ${value} IS NOT NULL THEN ${set} ELSE ${unset} END`,
  ),
  // The kernel's own evaluates its first operand twice.
  scalar(
    'nullif(value, any)',
    (value, other) => sql`CASE WHEN ${nullIfNan(value)} = ${other} THEN NULL ELSE ${value} END`,
  ),
  scalar('zeroifnull(number)', (value) => sql`coalesce(${value}, CAST(0 AS ${value.type}))`),
  scalar('nullifzero(number)', nullIfZero),
  scalar('istrue(boolean)', (value) => sql`${value} IS TRUE`),
  scalar('isnottrue(boolean)', (value) => sql`${value} IS NOT TRUE`),
  scalar('isfalse(boolean)', (value) => sql`${value} IS FALSE`),
  scalar('isnotfalse(boolean)', (value) => sql`${value} IS NOT FALSE`),
  scalar('decode(value, value, value...)', decode),
  extreme('greatest'),
  extreme('least'),
  scalar('typeof(value)', typeName),
  scalar(
    'sleep(integer)',
    (milliseconds) => sql`CASE WHEN ${milliseconds} IS NOT NULL THEN sleep_ms(${milliseconds}) IS NULL END`,
  ),
  scalar('uuid()', () => sql`CAST(uuid() AS VARCHAR)`),
];
