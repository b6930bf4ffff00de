import { isIP } from 'node:net';
import type { Column } from '../../../base/index.ts';
import { LineFault } from '../delimited/syntax.ts';
import { excerpt } from '../text/errors.ts';
import { type LinePattern, parsePattern } from './pattern.ts';
import type { GroupColumn, LogScan } from './scan.ts';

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
const COMBINED = `${COMMON} "(?<referer>${QUOTED})" "(?<user_agent>${QUOTED})"`;
/** nginx's configuration comes with a format named `main`, which adds the header X-Forwarded-For. */
const SOURCES = { combined: COMBINED, common: COMMON, nginx: `${COMBINED}(?: "(?<forwarded_for>${QUOTED})")?` };

export type ApacheFormat = keyof typeof SOURCES;
export const APACHE_FORMATS = Object.keys(SOURCES) as ApacheFormat[];

const TYPES: Readonly<Record<string, string>> = {
  time: 'TIMESTAMP WITH TIME ZONE',
  status: 'INTEGER',
  bytes: 'BIGINT',
};
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

const patternOf = (format: ApacheFormat): LinePattern => parsePattern(`${SOURCES[format]} *`, format);

/** Whether lines have nginx's further field. Servers log other things there too, so its values must be mostly addresses. */
export function hasForwardedFor(lines: readonly string[]): boolean {
  const pattern = patternOf('nginx');
  const { matcher } = pattern.compile([pattern.names.indexOf('forwarded_for')]);
  const values = lines.flatMap((line) => matcher.exec(line)?.[1] ?? []);
  const given = values.filter((value) => value !== '-');
  return values.length > 0 && 2 * given.filter((value) => isIP(value.split(',')[0] ?? '')).length >= given.length;
}

export function apacheColumns(format: ApacheFormat): Column[] {
  return (patternOf(format).names as string[]).map((name) => ({ name, type: TYPES[name] ?? 'VARCHAR' }));
}

export function apacheConversion({ name, type }: Column, field: string): string {
  return name === 'time' ? `make_timestamptz(CAST(${field} AS BIGINT) * 1000000)` : `CAST(${field} AS ${type})`;
}

const pairAt = (text: string, at: number): number => (text.charCodeAt(at) - 48) * 10 + text.charCodeAt(at + 1) - 48;

/** The seconds since 1970 of a time such as `05/Mar/2024:10:01:00 +0100`. */
function secondsOf(text: string): number {
  const [day, month, year] = [pairAt(text, 0), MONTHS.indexOf(text.slice(3, 6)), Number(text.slice(7, 11))];
  const [hour, minute, second] = [pairAt(text, 12), pairAt(text, 15), pairAt(text, 18)];
  const [zoneHours, zoneMinutes] = [pairAt(text, 22), pairAt(text, 24)];
  const midnight = Date.UTC(year, month, day);
  const isDay = month >= 0 && year >= 1000 && day > 0 && (day <= 28 || midnight < Date.UTC(year, month + 1));
  if (!isDay || hour > 23 || minute > 59 || second > 60 || zoneHours > 23 || zoneMinutes > 59) {
    throw new LineFault(`the time ${excerpt(text)} does not exist`);
  }
  const offset = (text[21] === '-' ? -1 : 1) * (zoneHours * 60 + zoneMinutes);
  return midnight / 1000 + (hour * 60 + minute - offset) * 60 + second;
}

/** The lines of a busy server share their second. */
function timeReader(): GroupColumn['read'] {
  let last = { text: '', seconds: '' };
  return (text) => {
    if (text !== last.text) last = { text, seconds: String(secondsOf(text)) };
    return last.seconds;
  };
}

const unlessDash = (text: string): string | null => (text === '-' ? null : text);

export function apacheScan(
  format: ApacheFormat,
  wanted: readonly Column[],
): Pick<LogScan, 'pattern' | 'columns' | 'mismatch'> {
  const pattern = patternOf(format);
  return {
    pattern,
    columns: wanted.map(({ name }) => ({
      group: pattern.names.indexOf(name),
      read: name === 'time' ? timeReader() : unlessDash,
    })),
    mismatch(line) {
      const other = APACHE_FORMATS.find((name) => patternOf(name).compile([]).matcher.test(line));
      const advice = other
        ? `${other === 'nginx' ? 'If its last field is X-Forwarded-For' : 'For lines like it'}, pass format => '${other}'`
        : 'Describe the lines with the option pattern, or skip such lines with ignore_errors => true';
      return `is not in the ${format} log format. ${advice}`;
    },
  };
}
