import type { Column } from '../../../kernel/index.ts';
import { LineFault } from '../delimited/syntax.ts';
import { excerpt } from '../text/errors.ts';
import { type LinePattern, parsePattern } from './pattern.ts';
import type { GroupColumn, LogReading } from './scan.ts';

// The access logs of Apache's httpd, which nginx and most other servers copy. A server puts a backslash before any
// quote or backslash within a field.

const QUOTED = String.raw`[^"\\]*(?:\\.[^"\\]*)*`;
const PROTOCOL = String.raw`HTTP/[\d.]+`;
/** A careless client sends spaces in the path, and HTTP/0.9 names no protocol. */
const PATH = String.raw`[^"\\ ]*(?:(?:\\.| (?!${PROTOCOL}"))[^"\\ ]*)*`;
/** Servers also log requests that are no HTTP at all. */
const REQUEST = `(?<method>[A-Z][A-Z_-]*) (?<path>${PATH})(?: (?<protocol>${PROTOCOL}))?|${QUOTED}`;
const TIME = String.raw`\d\d/[A-Z][a-z][a-z]/\d\d\d\d:\d\d:\d\d:\d\d [+-]\d\d\d\d`;
const COMMON = String.raw`(?<host>[^ ]+) (?<ident>[^ ]+) (?<user>.+?) \[(?<time>${TIME})\] "(?<request>${REQUEST})" (?<status>\d\d\d|-) (?<bytes>\d{1,18}|-)`;
const SOURCES = { combined: `${COMMON} "(?<referer>${QUOTED})" "(?<user_agent>${QUOTED})"`, common: COMMON };

export type ApacheFormat = keyof typeof SOURCES;
export const APACHE_FORMATS = Object.keys(SOURCES) as ApacheFormat[];

const TYPES: Readonly<Record<string, string>> = {
  time: 'TIMESTAMP WITH TIME ZONE',
  status: 'INTEGER',
  bytes: 'BIGINT',
};
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

const patternOf = (format: ApacheFormat): LinePattern => parsePattern(SOURCES[format], format);

export function apacheColumns(format: ApacheFormat): Column[] {
  return (patternOf(format).names as string[]).map((name) => ({ name, type: TYPES[name] ?? 'VARCHAR' }));
}

export function apacheConversion({ name, type }: Column, field: string): string {
  return name === 'time' ? `make_timestamptz(CAST(${field} AS BIGINT) * 1000000)` : `CAST(${field} AS ${type})`;
}

/** Gives what turns `05/Mar/2024:10:01:00 +0100` into seconds since 1970. Neighbouring lines share their day. */
function timeReader(): GroupColumn['read'] {
  let [day, midnight] = ['none', Number.NaN];
  return (text) => {
    if (!text.startsWith(day)) {
      day = text.slice(0, 11);
      const month = MONTHS.indexOf(day.slice(3, 6));
      const date = new Date(new Date(0).setUTCFullYear(Number(day.slice(7)), month, Number(day.slice(0, 2))));
      midnight = date.getUTCMonth() === month ? date.getTime() / 1000 : Number.NaN;
    }
    const pair = (at: number): number => (text.charCodeAt(at) - 48) * 10 + text.charCodeAt(at + 1) - 48;
    if (Number.isNaN(midnight) || pair(12) > 23 || pair(15) > 59 || pair(18) > 60 || pair(22) > 23 || pair(24) > 59) {
      throw new LineFault(`the time ${excerpt(text)} does not exist`);
    }
    const offset = (text[21] === '-' ? -60 : 60) * (pair(22) * 60 + pair(24));
    return String(midnight + pair(12) * 3600 + pair(15) * 60 + pair(18) - offset);
  };
}

const unlessDash = (text: string): string | null => (text === '-' ? null : text);

export function apacheReading(
  format: ApacheFormat,
  wanted: readonly Column[],
): Pick<LogReading, 'pattern' | 'columns' | 'mismatch'> {
  const pattern = patternOf(format);
  const other = format === 'common' ? 'combined' : 'common';
  return {
    pattern,
    columns: wanted.map(({ name }) => ({
      group: pattern.names.indexOf(name),
      read: name === 'time' ? timeReader() : unlessDash,
    })),
    mismatch(line) {
      const advice = patternOf(other).compile([]).matcher.test(line)
        ? `For lines like it, pass format => '${other}'`
        : 'Describe the lines with the option pattern, or skip such lines with ignore_errors => true';
      return `is not in the ${format} log format. ${advice}`;
    },
  };
}
