import { nonConstant, withVariables } from '../once.ts';
import { Misuse } from '../rule.ts';
import { infix, type Part, type Sql, separated, sql, text, typed } from '../sql.ts';
import { unlessNanoseconds } from './date-arithmetic.ts';
import { CODES, type DateField, type DatePattern, type FieldName } from './date-patterns.ts';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');

/** A piece of a strftime format, or SQL where there is none. */
function printField(time: Sql, { name, width, letterCase, paddedTo }: DateField): Sql | string {
  const [code, digits] = CODES[name];
  const printed = sql`strftime(${time}, '%${code}')`;
  if (name === 'offset') throw new Misuse('An offset such as +hh:mm is only for reading a date');
  if (name === 'quarter') return sql`lpad(CAST(quarter(${time}) AS VARCHAR), ${width}, '0')`;
  if (name === 'fraction') return sql`rpad(${printed}, ${width}, '0')`;
  if (digits === undefined) {
    const cased = letterCase ? sql`${letterCase}(${printed})` : undefined;
    return paddedTo ? sql`rpad(${cased ?? printed}, ${paddedTo}, ' ')` : (cased ?? `%${code}`);
  }
  if (width > digits) return `${'0'.repeat(width - digits)}%${code}`;
  if (width === digits) return `%${code}`;
  if (name === 'year') return sql`right(${printed}, ${width})`;
  return width === 1 ? `%-${code}` : sql`printf('%0${width}d', dayofyear(${time}))`;
}

/** `time` may be written several times. */
export function printTime(time: Sql, pattern: DatePattern): Sql {
  const pieces: Array<Sql | string> = [];
  for (const part of pattern) {
    const fixed = typeof part === 'string' ? part : 'separators' in part ? part.separators : undefined;
    const piece = fixed?.replaceAll('%', '%%') ?? printField(time, part as DateField);
    if (typeof piece === 'string' && typeof pieces.at(-1) === 'string') pieces.push(`${pieces.pop()}${piece}`);
    else pieces.push(piece);
  }
  if (pieces.length === 0) throw new Misuse('A date pattern cannot be empty');
  const texts = pieces.map((piece) => (typeof piece === 'string' ? sql`strftime(${time}, ${text(piece)})` : piece));
  return typed('VARCHAR', infix(texts, '||'));
}

export function regexOf(part: DatePattern[number]): string {
  if (typeof part === 'string') return part.replace(/[\\^$.|?*+()[\]{}]/g, '\\$&');
  if ('separators' in part) return "[-./,';: ]+";
  const { name, width, isLenient } = part;
  const digits = CODES[name][1];
  if (name === 'offset') return '([+-]\\d\\d(?::?\\d\\d)?)';
  if (name === 'meridiem') return '((?i:[ap]m))';
  if (digits === undefined) return name.startsWith('short') ? '([A-Za-z]{3})' : '([A-Za-z]+)';
  if (width === 1 && !(isLenient && name === 'year')) return isLenient ? `(\\d{1,${digits}})` : '(\\d+)';
  return isLenient ? `(\\d{1,${width}})` : `(\\d{${width}})`;
}

/** In `CAST ... FORMAT` the digits that a year lacks are this year's. With RR, two digits are in the nearest century. */
function completedYear(year: Sql, written: Sql, { isRounded }: DateField): Sql {
  const span = sql`CAST(10 ** length(${written}) AS INTEGER)`;
  const plain = sql`year(current_date) // ${span} * ${span} + ${year}`;
  if (!isRounded) return plain;
  const centuries = sql`CAST(year(current_date) % 100 >= 50 AS INTEGER) - CAST(${year} >= 50 AS INTEGER)`;
  return sql`${plain} + CASE WHEN length(${written}) = 2 THEN 100 * ${centuries} ELSE 0 END`;
}

/** Two digits mean a year from 80 years ago to 20 years ahead. */
export function fullYear(year: Sql, { width }: DateField): Sql {
  if (width > 2) return year;
  const first = '(year(current_date) - 80)';
  return sql`CASE WHEN ${year} < 100 THEN ${first} + (${year} + 100 - ${first} % 100) % 100 ELSE ${year} END`;
}

/** `match` is a struct of the fields' texts. */
export function timestampOf(match: Sql, fields: readonly DateField[], isExact: boolean): Sql {
  const timestamp = withVariables([nonConstant(match)], (variable) => joinFields(variable, fields, isExact));
  return typed('TIMESTAMP', timestamp);
}

function joinFields(match: Sql, fields: readonly DateField[], isExact: boolean): Sql {
  const textOf = (name: FieldName): Sql | undefined =>
    fields.some((field) => field.name === name) ? sql`${match}.${name}` : undefined;
  const numberOf = (name: FieldName): Sql | undefined => textOf(name) && sql`TRY_CAST(${match}.${name} AS INTEGER)`;
  const monthOf = (name: FieldName, length?: number): Sql | undefined =>
    textOf(name) &&
    sql`list_position([${MONTHS.map((month) => `'${month.slice(0, length)}'`).join()}], lower(${match}.${name}))`;
  const [yearField, years] = [fields.find(({ name }) => name === 'year'), numberOf('year')];
  if (!yearField || !years) throw new Misuse('A pattern to read a date by needs a year');
  const month = numberOf('month') ?? monthOf('monthName') ?? monthOf('shortMonthName', 3) ?? 1;
  const [clockHour, dayOfYear] = [numberOf('clockHour'), numberOf('dayOfYear')];
  const [meridiem, fraction] = [textOf('meridiem'), textOf('fraction')];
  const afternoon = meridiem ? sql`CASE WHEN lower(${meridiem}) = 'pm' THEN 12 ELSE 0 END` : 0;
  const hour =
    numberOf('hour') ??
    (clockHour ? sql`CASE WHEN ${clockHour} BETWEEN 1 AND 12 THEN ${clockHour} % 12 + ${afternoon} END` : 0);
  const year = yearField.isLenient
    ? completedYear(years, textOf('year') as Sql, yearField)
    : fullYear(years, yearField);
  const numbers: Part[] = [year, month, numberOf('day') ?? 1, hour, numberOf('minute') ?? 0, numberOf('second') ?? 0];
  const written = sql`printf('%04d-%d-%d %02d:%02d:%02d.%s', ${separated(numbers)}, ${fraction ?? "'0'"})`;
  const offset = textOf('offset');
  const moment = offset
    ? sql`timezone('UTC', TRY_CAST(${written} || ${offset} AS TIMESTAMPTZ))`
    : sql`TRY_CAST(${written} AS TIMESTAMP)`;
  const timestamp = sql`CASE WHEN ${hour} < 24 THEN ${fraction && isExact ? unlessNanoseconds(written, moment) : moment} END`;
  if (!dayOfYear) return timestamp;
  const day = sql`${timestamp} + to_days(${dayOfYear} - 1)`;
  return sql`CASE WHEN year(${day}) = ${year} THEN ${day} END`;
}

/**
 * NULL if the text does not fit. The kernel's strptime is laxer about widths, and has a fixed century for two digits.
 * Nanoseconds are dropped, or with `isExact` are an error.
 */
export function parseTime(value: Sql, pattern: DatePattern, isExact = false): Sql {
  const fields = pattern.filter((part) => typeof part === 'object' && 'name' in part);
  if (new Set(fields.map(({ name }) => (name === 'clockHour' ? 'hour' : name))).size < fields.length)
    throw new Misuse('A pattern to read a date by has each field once');
  // What follows the last field of a Java pattern is passed over, so `yyyy-MM-dd` reads the date of a timestamp.
  const regex = text(`^\\s*${pattern.map(regexOf).join('')}${fields[0]?.isLenient ? '\\s*$' : ''}`);
  const match = sql`regexp_extract(${value}, ${regex}, [${fields.map(({ name }) => `'${name}'`).join()}])`;
  return timestampOf(match, fields, isExact);
}
