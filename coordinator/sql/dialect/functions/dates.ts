import { once } from '../once.ts';
import { byChoice, type Form, scalar } from '../rule.ts';
import { cast, type Operand, type Sql, sql, text, typed } from '../sql.ts';
import { isZoned } from '../types.ts';
import {
  intervalOf,
  plusInterval,
  textToRoughTimestamp,
  textToTimestamp,
  withoutNanoseconds,
} from '../values/date-arithmetic.ts';
import { readJavaPattern } from '../values/date-patterns.ts';
import { parseByRow, printByRow } from '../values/date-patterns-by-row.ts';
import { parseTime, printTime } from '../values/date-text.ts';

const DEFAULT_PATTERN = 'yyyy-MM-dd HH:mm:ss';
const WEEKDAYS = Object.fromEntries(
  'sunday monday tuesday wednesday thursday friday saturday'.split(' ').flatMap((name, index) => [
    [name, index],
    [name.slice(0, 3), index],
  ]),
);

const printed = (time: Sql, pattern: Sql = text(DEFAULT_PATTERN)): Sql =>
  pattern.literal?.kind === 'text'
    ? printTime(time, readJavaPattern(pattern.literal.value))
    : printByRow(time, pattern);
const parsed = (value: Sql, pattern: Sql, isExact = false): Sql =>
  pattern.literal?.kind === 'text'
    ? parseTime(value, readJavaPattern(pattern.literal.value), isExact)
    : parseByRow(value, pattern, isExact);
const dateOf = (time: Sql): Sql => cast(withoutNanoseconds({ ...time, type: time.type ?? '' }), 'DATE');
const fromSeconds = (seconds: Sql): Sql =>
  typed('TIMESTAMP', sql`make_timestamp(CAST(${seconds} AS BIGINT) * 1000000)`);
const isMonthEnd = (time: Sql): Sql => sql`${dateOf(time)} = last_day(${dateOf(time)})`;

/** Rounded down. */
export function secondsSinceEpoch(time: Operand): Sql {
  return typed('BIGINT', sql`epoch_us(date_trunc('second', ${withoutNanoseconds(time)})) // 1000000`);
}

function plus(time: Operand, sign: string, amount: Sql, unit: string): Sql {
  const moved = plusInterval(time, sign, intervalOf(amount, unit));
  if (unit !== 'MONTH') return moved;
  // The end of a month stays the end of a month.
  const toMonthEnd = sql`CASE WHEN ${isMonthEnd(time)} THEN last_day(${dateOf(moved)}) - ${dateOf(moved)} ELSE 0 END`;
  return plusInterval({ ...moved, type: time.type }, '+', intervalOf(toMonthEnd, 'DAY'));
}

const OTHER_NAMES: Readonly<Record<string, string>> = {
  months_add: ' add_months',
  days_add: ' date_add adddate',
  days_sub: ' date_sub subdate',
};

const ADDITIONS = 'year month week day hour minute second millisecond microsecond nanosecond'
  .split(' ')
  .flatMap((unit) =>
    Object.entries({ add: '+', sub: '-' }).map(([suffix, sign]) => {
      const name = `${unit}s_${suffix}`;
      return scalar(`${name}${OTHER_NAMES[name] ?? ''}(timestamp, integer)`, (time, amount) =>
        plus(time, sign, amount, unit.toUpperCase()),
      );
    }),
  );

function monthsBetween(later: Operand, earlier: Operand): Sql {
  const days = sql`CASE WHEN ${isMonthEnd(later)} AND ${isMonthEnd(earlier)} THEN 0 ELSE day(${later}) - day(${earlier}) END`;
  return typed('DOUBLE', sql`date_diff('month', ${dateOf(earlier)}, ${dateOf(later)}) + ${days} / 31`);
}

const inUtc = (time: Operand): Sql => (isZoned(time.type) ? time : sql`timezone('UTC', CAST(${time} AS TIMESTAMP))`);

export const DATES: readonly Form[] = [
  ...ADDITIONS,
  scalar('date_add(timestamp, interval)', (time, length) => plusInterval(time, '+', length)),
  scalar('date_sub(timestamp, interval)', (time, length) => plusInterval(time, '-', length)),
  scalar('datediff(time, time)', (later, earlier) => cast(sql`${dateOf(later)} - ${dateOf(earlier)}`, 'INTEGER')),
  scalar('months_between(time, time)', monthsBetween),
  scalar('int_months_between(time, time)', (later, earlier) =>
    cast(sql`trunc(${monthsBetween(later, earlier)})`, 'INTEGER'),
  ),
  scalar(
    'date_cmp timestamp_cmp(timestamp, timestamp)',
    (a, b) => sql`CAST(${a} > ${b} AS INTEGER) - CAST(${a} < ${b} AS INTEGER)`,
  ),
  scalar('last_day(time)', (time) => cast(sql`last_day(${dateOf(time)})`, time.type)),
  scalar('next_day(timestamp, text)', (time, day) => {
    const weekday = byChoice(day, 'The day', WEEKDAYS, (index) => sql`${index}`);
    return plus(time, '+', sql`(${weekday} + 6 - dayofweek(${dateOf(time)})) % 7 + 1`, 'DAY');
  }),
  scalar('now current_timestamp()', () => cast('now()', 'TIMESTAMP')),
  scalar('utc_timestamp()', () => sql`timezone('UTC', now())`),
  scalar('to_date(time)', (time) => cast(dateOf(time), 'VARCHAR')),
  scalar('to_date(text, text)', (value, pattern) => dateOf(parsed(value, pattern))),
  scalar('to_timestamp(seconds)', fromSeconds),
  scalar('to_timestamp(text, text)', (value, pattern) => parsed(value, pattern, true)),
  scalar('from_timestamp date_format to_char(text, text)', (value, pattern) => {
    const read = !pattern.literal || /S{7}/.test(pattern.literal.value) ? textToTimestamp : textToRoughTimestamp;
    return once([read(value)], (time) => printed(time, pattern));
  }),
  scalar('from_timestamp date_format to_char(timestamp, text)', (time, pattern) => printed(time, pattern)),
  scalar('from_unixtime(seconds, text?)', (seconds, pattern) => printed(fromSeconds(seconds), pattern)),
  scalar('unix_timestamp(time?)', (time) => secondsSinceEpoch(time ?? { ...sql`now()`, type: '' })),
  scalar('unix_timestamp(text, text)', (value, pattern) =>
    secondsSinceEpoch({ ...parsed(value, pattern), type: 'TIMESTAMP' }),
  ),
  scalar('utc_to_unix_micros(time)', (time) => sql`epoch_us(${time})`),
  scalar('unix_micros_to_utc_timestamp(integer)', (micros) =>
    typed('TIMESTAMP', sql`make_timestamp(CAST(${micros} AS BIGINT))`),
  ),
  scalar('from_utc_timestamp(time, text)', (time, zone) => typed('TIMESTAMP', sql`timezone(${zone}, ${inUtc(time)})`)),
  scalar('to_utc_timestamp(time, text)', (time, zone) =>
    typed('TIMESTAMP', sql`timezone('UTC', timezone(${zone}, timezone('UTC', ${inUtc(time)})))`),
  ),
];
