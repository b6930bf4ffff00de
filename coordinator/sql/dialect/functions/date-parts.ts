import { byChoice, type Form, Misuse, scalar } from '../rule.ts';
import { cast, type Operand, type Sql, sql } from '../sql.ts';
import { textToRoughTimestamp } from '../values/date-arithmetic.ts';
import { secondsSinceEpoch } from './dates.ts';

type Truncation = (time: Operand) => Sql;

const to =
  (unit: string): Truncation =>
  (time) => {
    if (time.type === 'DATE' && /hour|minute|second/.test(unit))
      throw new Misuse(`A DATE cannot be cut to the ${unit}`);
    return sql`date_trunc('${unit}', ${time})`;
  };

/** The last day that fell on the weekday on which the year or month began. */
const toWeekOf =
  (unit: string): Truncation =>
  (time) =>
    sql`date_trunc('day', ${time}) - to_days(CAST((dayof${unit}(${time}) - 1) % 7 AS INTEGER))`;

/** A century starts in its year 1. */
const toYears =
  (count: number): Truncation =>
  (time) =>
    sql`make_date((year(${time}) - 1) // ${count} * ${count} + 1, 1, 1)`;

const named = (names: string, truncation: Truncation): Record<string, Truncation> =>
  Object.fromEntries(names.split(' ').map((name) => [name, truncation]));

const TRUNC_UNITS = {
  ...named('year syear syyyy yyyy yyy yy y', to('year')),
  ...named('q quarter', to('quarter')),
  ...named('month mon mm rm', to('month')),
  ww: toWeekOf('year'),
  w: toWeekOf('month'),
  ...named('day dy d', to('week')),
  ...named('dd ddd j', to('day')),
  ...named('hh hh12 hh24', to('hour')),
  mi: to('minute'),
};

const DATE_TRUNC_UNITS = {
  millennium: toYears(1000),
  century: toYears(100),
  ...Object.fromEntries(
    'decade year quarter month week day hour minute second milliseconds microseconds'
      .split(' ')
      .map((unit) => [unit, to(unit)]),
  ),
};

const FIELDS = Object.fromEntries(
  'year quarter month week day hour minute second millisecond epoch'.split(' ').map((name) => [name, name]),
);

function extract(time: Operand, field: Operand): Sql {
  return byChoice(field, 'The field', FIELDS, (name) =>
    name === 'epoch' ? secondsSinceEpoch(time) : sql`${name}(${time})`,
  );
}

function truncated(time: Operand, unit: Operand, units: Readonly<Record<string, Truncation>>): Sql {
  // A row that asks for a unit that a DATE lacks is an error, but the other rows are not.
  const fitting = Object.entries(units).filter(
    ([name]) => unit.literal || time.type !== 'DATE' || !/^(hh|mi$)|hour|minute|second/.test(name),
  );
  return cast(
    byChoice(unit, 'The unit', Object.fromEntries(fitting), (cut) => cut(time)),
    time.type,
  );
}

/** A part of the clock is also read from a time of day with no date. */
function clockPart(name: string, part: (time: Sql) => Sql): Form[] {
  const withDate = (value: Sql): Sql => sql`regexp_replace(${value}, '^\s*(\d\d?:)', '1970-01-01 \1')`;
  return [
    scalar(`${name}(text)`, (value) => cast(part(textToRoughTimestamp(withDate(value))), 'INTEGER')),
    scalar(`${name}(time)`, (time) => cast(part(time), 'INTEGER')),
  ];
}

export const DATE_PARTS: readonly Form[] = [
  // Without a cast to INTEGER, the optimiser turns a filter on it into a range of dates.
  scalar('year(time)', (time) => sql`year(${time})`),
  ...'quarter month day dayofmonth dayofyear week weekofyear'
    .split(' ')
    .map((name) => scalar(`${name}(time)`, (time) => cast(sql`${name}(${time})`, 'INTEGER'))),
  ...['hour', 'minute', 'second'].flatMap((name) => clockPart(name, (time) => sql`${name}(${time})`)),
  ...clockPart('millisecond', (time) => sql`millisecond(${time}) % 1000`),
  scalar('dayofweek(time)', (time) => cast(sql`dayofweek(${time}) + 1`, 'INTEGER')),
  ...['dayname', 'monthname'].map((name) => scalar(`${name}(time)`, (time) => sql`${name}(${time})`)),
  scalar('date_part(text, time)', (field, time) => extract(time, field)),
  scalar('extract(time, text)', extract),
  scalar('trunc(time, text)', (time, unit) => truncated(time, unit, TRUNC_UNITS)),
  scalar('date_trunc(text, time)', (unit, time) => truncated(time, unit, DATE_TRUNC_UNITS)),
];
