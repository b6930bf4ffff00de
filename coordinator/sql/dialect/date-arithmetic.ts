import { once } from './once.ts';
import { cast, type Sql, sql, typed } from './sql.ts';
import { isText, isTime, type Operand } from './types.ts';

/** The kernel would also read such text as `2024/01/05` and `epoch`. An offset is passed over, as in the kernel. */
const TIME_TEXT = String.raw`'^\s*(\d{4}-\d\d?-\d\d?(?:(?: +|T)(?:[01]?\d|2[0-3]):\d\d?(?::\d\d?(?:\.\d+)?)?)?)(?:Z|[+-]\d\d(?::?\d\d)?)?\s*$'`;

const PLURALS: Readonly<Record<string, string>> = { CENTURY: 'centuries', MILLENNIUM: 'millennia' };

/** NULL if it is no date or timestamp. Only a literal keeps nanoseconds, as their type ends in 2262. */
export function textToTimestamp(value: Sql): Operand {
  const type = /^\s*(1[7-9]|2[01])\d\d-.*\.\d{6}0*[1-9]/.test(value.literal?.value ?? '')
    ? 'TIMESTAMP_NS'
    : 'TIMESTAMP';
  return { ...sql`TRY_CAST(regexp_extract(${value}, ${TIME_TEXT}, 1) AS ${type})`, type };
}

/** Impala takes a string wherever it takes a timestamp. */
export function asTime(value: Operand): Operand {
  if (isTime(value.type)) return value;
  return isText(value.type) ? textToTimestamp(value) : { ...cast(value, 'TIMESTAMP'), type: 'TIMESTAMP' };
}

export function intervalOf(amount: Sql, unit: string): Sql {
  const type = /HOUR|MINUTE|SECOND/.test(unit) ? 'BIGINT' : 'INTEGER';
  if (unit.endsWith('SECOND') && unit !== 'MICROSECOND') {
    const micros = { SECOND: '* 1000000', MILLISECOND: '* 1000' }[unit] ?? '// 1000';
    return typed('INTERVAL', sql`to_microseconds(${cast(amount, type)} ${micros})`);
  }
  return typed('INTERVAL', sql`to_${PLURALS[unit] ?? `${unit.toLowerCase()}s`}(${cast(amount, type)})`);
}

/** A DATE stays one unless the unit is shorter than a day. The kernel would also round nanoseconds away. */
export function plusInterval(time: Operand, sign: string, interval: Sql, unit: string): Sql {
  if (time.type === 'TIMESTAMP_NS') {
    return once([time, interval], (value, length) => {
      const second = sql`date_trunc('second', make_timestamp(epoch_ns(${value}) // 1000))`;
      return typed(
        time.type,
        sql`make_timestamp_ns(epoch_ns(${second} ${sign} ${length}) + (epoch_ns(${value}) - epoch_ns(${second})))`,
      );
    });
  }
  const sum = sql`(${time} ${sign} ${interval})`;
  return time.type === 'DATE' && !/HOUR|MINUTE|SECOND/.test(unit) ? cast(sum, 'DATE') : sum;
}
