import {
  type DataType,
  foldName,
  isDateOrTimestamp,
  isNumber,
  isOf,
  isZonedTimestamp,
  parseType,
  printType,
  quoteText,
  scalarOf,
} from '../../../base/index.ts';
import { castByParts } from '../../casts/exact-cast.ts';
import { fitsType } from '../../casts/fits-type.ts';
import { widens } from '../../casts/widening.ts';
import { type WriterZone, wallClockSql } from '../../formats/writer-zone.ts';

export interface ConversionSite {
  readonly column: string;
  /** SQL for the location of the row's file. */
  readonly fileSql: string;
  /** Whether the file spells its values, as opposed to storing them with types. */
  readonly isText: boolean;
  /** Where the file's instants are to be read off the clock. By default in UTC. */
  readonly writerZone?: WriterZone | undefined;
}

/** SQL that gives a stored value in its declared type, and fails on a value which that would change. */
export function conversionSql(value: string, stored: string, declared: string, site: ConversionSite): string {
  const converted = castByParts(value, parseType(stored), parseType(declared), {
    castLeaf: (part, from, to) => convertLeaf(part, from, to, site),
    matchFields: (given, wanted) =>
      wanted.map(({ name }) => given.findIndex((field) => foldName(field.name) === foldName(name))),
  });
  return `CAST(${converted} AS ${declared})`;
}

function convertLeaf(value: string, from: DataType, to: DataType, site: ConversionSite): string {
  const { result, isKept } =
    from.kind === 'scalar' && to.kind === 'scalar'
      ? convertScalar(value, from.name, to.name, site)
      : refused(printType(to));
  if (!isKept) return result;
  const stored = site.isText ? '' : `, stored as ${printType(from)},`;
  const message = [
    `'Cannot read ''' || ${site.fileSql} || ''': "' || left(CAST(${value} AS VARCHAR), 60)`,
    quoteText(`" in column '${site.column}'${stored} does not fit the type ${printType(to)}`),
  ];
  const failure = `error(${message.join(' || ')})`;
  const isPlain = from.kind === 'scalar' && from.name === 'VARCHAR' ? plainSpelling(value, printType(to)) : undefined;
  const shortCut = isPlain ? `WHEN ${isPlain} THEN coalesce(TRY_CAST(${value} AS ${printType(to)}), ${failure})` : '';
  return `CASE WHEN ${value} IS NULL THEN NULL ${shortCut} WHEN ${isKept} THEN ${result} ELSE ${failure} END`;
}

interface Cast {
  readonly result: string;
  /** The condition on which the result is the same value, unless it always is. */
  readonly isKept?: string;
}

const refused = (type: string): Cast => ({ result: `CAST(NULL AS ${type})`, isKept: 'false' });
const isTimeOfDay = (type: string): boolean => scalarOf(type, 'time')?.isZoned === false;
const unlessNull = (result: string): Cast => ({ result, isKept: `${result} IS NOT NULL` });

function convertScalar(value: string, from: string, to: string, site: ConversionSite): Cast {
  if (from === 'VARCHAR') return convertText(value, to, site.isText);
  if (from === 'BLOB') return to === 'VARCHAR' ? unlessNull(`TRY(decode(${value}))`) : refused(to);
  // Files hold instants in UTC, and what a table shows of them must not depend on the session's time zone.
  if (isZonedTimestamp(from) && !isZonedTimestamp(to)) {
    const isPlain = from !== 'TIMESTAMPTZ_NS';
    const utc = isPlain ? `make_timestamp(epoch_us(${value}))` : `make_timestamp_ns(epoch_ns(${value}))`;
    const type = isPlain ? 'TIMESTAMP' : 'TIMESTAMP_NS';
    const wallClock = site.writerZone ? wallClockSql(utc, type, site.writerZone) : utc;
    const whole = `CASE WHEN isfinite(${value}) THEN ${wallClock} ELSE CAST(CAST(${value} AS VARCHAR) AS ${type}) END`;
    return convertScalar(whole, type, to, site);
  }
  if (isZonedTimestamp(to) && !isZonedTimestamp(from) && isDateOrTimestamp(from)) {
    const wallClock = convertScalar(value, from, 'TIMESTAMP', site);
    return { ...wallClock, result: `CAST(timezone('UTC', ${wallClock.result}) AS ${to})` };
  }
  if (to === 'VARCHAR' || from === to || widens(from, to)) return { result: `CAST(${value} AS ${to})` };
  if (![isNumber, isDateOrTimestamp, isTimeOfDay].some((isAlike) => isAlike(from) && isAlike(to))) return refused(to);
  const result = `TRY_CAST(${value} AS ${to})`;
  return { result, isKept: `TRY_CAST(${result} AS ${from}) = ${value}` };
}

function convertText(value: string, to: string, isText: boolean): Cast {
  if (to === 'BLOB') return isText ? unlessNull(`TRY(from_base64(${value}))`) : { result: `encode(${value})` };
  const result = `TRY_CAST(${value} AS ${to})`;
  if (isText && (to === 'FLOAT' || to === 'DOUBLE')) {
    // Java prints more digits than a FLOAT needs, so the nearest one is what was written.
    const isSpecial = `${result} IS NOT NULL AND NOT regexp_matches(${value}, '\\d')`;
    return { result, isKept: `CASE WHEN isfinite(${result}) THEN true ELSE ${isSpecial} END` };
  }
  if (to === 'TIMESTAMP') {
    // Spark spells an instant with its session's offset.
    const hasOffset = `regexp_matches(${value}, ':[\\d.]+ ?[+-]\\d')`;
    const instant = `make_timestamp(epoch_us(TRY_CAST(${value} AS TIMESTAMPTZ)))`;
    return {
      result: `CASE WHEN ${hasOffset} THEN ${instant} ELSE ${result} END`,
      isKept: `CASE WHEN ${hasOffset} THEN ${fitsType(value, 'TIMESTAMP WITH TIME ZONE')} ELSE ${fitsType(value, to)} END`,
    };
  }
  return { result, isKept: fitsType(value, to) };
}

/** A cheap condition for the usual text, which the kernel's cast either keeps or refuses. */
function plainSpelling(text: string, type: string): string | undefined {
  const hasNoExponent = `NOT contains(${text}, 'e') AND NOT contains(${text}, 'E')`;
  const scale = scalarOf(type, 'decimal')?.scale;
  if (scale !== undefined)
    return `${hasNoExponent} AND NOT (contains(${text}, '.') AND strlen(${text}) - instr(${text}, '.') > ${scale})`;
  if (isOf(type, 'integer')) return `${hasNoExponent} AND NOT contains(${text}, '.')`;
  if (type === 'DATE') return `strlen(${text}) = 10 AND NOT contains(${text}, ':')`;
  if (type !== 'TIMESTAMP') return undefined;
  return `strlen(${text}) <= 26 AND ${text} LIKE '____-__-__ __:__:__%' AND ${text} NOT LIKE '%+%' AND ${text} NOT LIKE '%:%-%'`;
}
