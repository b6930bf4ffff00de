import { once } from '../once.ts';
import { type Operand, type Sql, sql } from '../sql.ts';

// In Impala a TIMESTAMP is from the year 1400 to 9999, and a DATE from the year 1. Any other is NULL.

const BOUNDS: Readonly<Record<string, string>> = {
  DATE: "DATE '0001-01-01' AND DATE '9999-12-31'",
  TIMESTAMP: "TIMESTAMP '1400-01-01' AND TIMESTAMP '9999-12-31 23:59:59.999999'",
};
const [FIRST_SECOND, END_SECOND] = [Date.UTC(1400, 0) / 1000, Date.UTC(10_000, 0) / 1000];

/** A value of any other type than DATE and TIMESTAMP stays as it is. */
export function withinYears(time: Sql): Sql {
  const bounds = BOUNDS[time.type ?? ''];
  return bounds
    ? { ...once([time], (one) => sql`CASE WHEN ${one} BETWEEN ${bounds} THEN ${one} END`), type: time.type }
    : time;
}

/** For text that is read as a TIMESTAMP. Testing its first digits costs less than testing the result. */
export function fromFirstYear(written: Operand): Operand {
  if (written.literal && !/^\s*(0|1[0-3])/.test(written.literal.value)) return written;
  const kept = once([written], (one) => sql`CASE WHEN ltrim(${one}, ' ') NOT BETWEEN '0' AND '14' THEN ${one} END`);
  return { ...kept, type: 'VARCHAR' };
}

export function secondsWithinYears(seconds: Operand): Operand {
  const kept = once(
    [seconds],
    (one) => sql`CASE WHEN floor(${one}) BETWEEN CAST(${FIRST_SECOND} AS DOUBLE) AND ${END_SECOND - 1} THEN ${one} END`,
  );
  return { ...kept, type: seconds.type };
}

/** Whether a function may give a time outside the years, though its operands are inside. */
export function mayLeaveYears(name: string, [first]: readonly Sql[]): boolean {
  if (name === 'date_trunc')
    return !/^(year|quarter|month|day|hour|minute|\w*seconds?)$/i.test(first?.literal?.value ?? '');
  return /_(add|sub)$|^(add|sub)date$|^(add_months|next_day)$|(^|_)(to|from)_(utc_)?timestamp$/.test(name);
}
