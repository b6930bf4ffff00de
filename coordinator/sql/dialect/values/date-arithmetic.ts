import { once } from '../once.ts';
import { cast, type Operand, type Sql, sql, typed } from '../sql.ts';
import { isText, isTime, isZoned } from '../types.ts';

/** The kernel would also read such text as `2024/01/05` and `epoch`. An offset is passed over, as in Impala. */
const TIME_TEXT = String.raw`'^\s*(\d{4}-\d\d?-\d\d?(?:(?: +|T)(?:[01]?\d|2[0-3]):\d\d?:\d\d?(?:\.\d+)?)?)(?:Z|[+-]\d\d(?::?\d\d)?)?\s*$'`;

const SHORT_UNIT = /HOUR|MINUTE|SECOND/;
/** The kernel takes these amounts as DOUBLE, or not at all. */
const MICROS: Readonly<Record<string, string>> = { SECOND: '* 1000000', MILLISECOND: '* 1000', NANOSECOND: '// 1000' };
const PLURALS: Readonly<Record<string, string>> = { CENTURY: 'centuries', MILLENNIUM: 'millennia' };

const NANOSECONDS = String.raw`\.\d{6}0*[1-9]`;

/** `time`, unless the text that it was read from has nanoseconds. A cast fails, as `error` would stop all pruning. */
export function unlessNanoseconds(written: Sql, time: Sql): Sql {
  const problem = sql`'Only TIMESTAMP_NS can keep the nanoseconds of ' || ${written}`;
  const refusal = sql`CAST(CASE WHEN regexp_matches(${written}, '${NANOSECONDS}') THEN ${problem} END AS TIMESTAMP)`;
  return sql`coalesce(${refusal}, ${time})`;
}

/** NULL if it is no date or timestamp. Only a literal keeps nanoseconds, as their type ends in 2262. Others fail. */
export function textToTimestamp(value: Sql): Operand {
  const time = textToRoughTimestamp(value);
  if (time.type === 'TIMESTAMP_NS' || (value.literal && !new RegExp(NANOSECONDS).test(value.literal.value)))
    return time;
  const exact = once([sql`regexp_extract(${value}, ${TIME_TEXT}, 1)`], (written) =>
    unlessNanoseconds(written, sql`TRY_CAST(${written} AS TIMESTAMP)`),
  );
  return { ...exact, type: 'TIMESTAMP' };
}

/** For a use to which nanoseconds make no difference. */
export function textToRoughTimestamp(value: Sql): Operand {
  const type = /^\s*(1[7-9]|2[01])\d\d-.*\.\d{6}0*[1-9]/.test(value.literal?.value ?? '')
    ? 'TIMESTAMP_NS'
    : 'TIMESTAMP';
  return { ...sql`TRY_CAST(regexp_extract(${value}, ${TIME_TEXT}, 1) AS ${type})`, type };
}

/** Impala takes a string wherever it takes a timestamp. */
export function asTime(value: Operand): Operand {
  if (isTime(value.type)) return value;
  return isText(value.type) ? textToTimestamp(value) : cast(value, 'TIMESTAMP');
}

/** The kernel would round nanoseconds, and so move the last of a year into the next. */
export function withoutNanoseconds(time: Operand): Operand {
  if (time.type !== 'TIMESTAMP_NS') return time;
  const micros = once([sql`epoch_ns(${time})`], (nanos) => sql`${nanos} // 1000 - CAST(${nanos} % 1000 < 0 AS BIGINT)`);
  return { ...sql`make_timestamp(${micros})`, type: 'TIMESTAMP' };
}

export function intervalOf(amount: Sql, unit: string): Sql {
  const count = cast(amount, SHORT_UNIT.test(unit) ? 'BIGINT' : 'INTEGER');
  const toMicros = MICROS[unit];
  const length = toMicros
    ? sql`to_microseconds(${count} ${toMicros})`
    : sql`to_${PLURALS[unit] ?? `${unit.toLowerCase()}s`}(${count})`;
  return { ...length, type: 'INTERVAL', interval: { amount, unit } };
}

/** A DATE stays one unless the unit is shorter than a day. Nanoseconds are kept. */
export function plusInterval(time: Operand, sign: string, length: Sql): Sql {
  const { amount, unit = 'SECOND' } = length.interval ?? {};
  if (amount && unit === 'NANOSECOND') {
    return typed('TIMESTAMP_NS', sql`make_timestamp_ns(epoch_ns(${time}) ${sign} CAST(${amount} AS BIGINT))`);
  }
  if (time.type === 'TIMESTAMP_NS') {
    return once<Sql>([time, length], (value, added) => {
      const whole = withoutNanoseconds({ ...value, type: time.type });
      const nanoseconds = sql`epoch_ns(${value}) - epoch_ns(${whole})`;
      return typed(time.type, sql`make_timestamp_ns(epoch_ns(${whole} ${sign} ${added}) + ${nanoseconds})`);
    });
  }
  const sum = sql`${time} ${sign} ${length}`;
  return time.type === 'DATE' && !SHORT_UNIT.test(unit)
    ? cast(sum, 'DATE')
    : typed(isZoned(time.type) ? time.type : 'TIMESTAMP', sum);
}
