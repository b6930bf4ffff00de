import { Misuse } from '../rule.ts';

type Code = readonly [code: string, digits?: number];

/** strftime's letter for each field, and the digits that it pads to. */
const STRFTIME = {
  ...({ year: ['Y', 4], quarter: ['', 1], month: ['m', 2], day: ['d', 2], dayOfYear: ['j', 3] } as const),
  ...({ monthName: ['B'], shortMonthName: ['b'], dayName: ['A'], shortDayName: ['a'], meridiem: ['p'] } as const),
  ...({ hour: ['H', 2], clockHour: ['I', 2], minute: ['M', 2], second: ['S', 2], fraction: ['n', 9] } as const),
  offset: [''],
} as const;

export type FieldName = keyof typeof STRFTIME;
export const CODES: Readonly<Record<FieldName, Code>> = STRFTIME;

export interface DateField {
  readonly name: FieldName;
  /** How many digits the field is printed with. At 1, a number is not padded. */
  readonly width: number;
  /** Whether text may have fewer digits. */
  readonly isLenient?: boolean;
  /** Whether a year of two digits is in the nearest century. */
  readonly isRounded?: boolean;
  readonly letterCase?: 'upper' | 'lower' | undefined;
  /** Spaces bring a name to this length. */
  readonly paddedTo?: number | undefined;
}

/** A run of separators, which in text may be any such run. */
export interface Separators {
  readonly separators: string;
}

export type DatePattern = ReadonlyArray<DateField | Separators | string>;

const JAVA_FIELDS: Readonly<Record<string, FieldName>> = {
  ...{ y: 'year', Q: 'quarter', M: 'month', d: 'day', D: 'dayOfYear', E: 'shortDayName' },
  ...{ H: 'hour', h: 'clockHour', a: 'meridiem', m: 'minute', s: 'second', S: 'fraction' },
};

const SQL_FIELDS: ReadonlyArray<readonly [token: string, FieldName, width: number]> = [
  ['YYYY', 'year', 4],
  ['YYY', 'year', 3],
  ['YY', 'year', 2],
  ['Y', 'year', 1],
  ['RRRR', 'year', 4],
  ['RR', 'year', 2],
  ['Q', 'quarter', 1],
  ['MONTH', 'monthName', 0],
  ['MON', 'shortMonthName', 0],
  ['MM', 'month', 2],
  ['DAY', 'dayName', 0],
  ['DY', 'shortDayName', 0],
  ['DDD', 'dayOfYear', 3],
  ['DD', 'day', 2],
  ['HH24', 'hour', 2],
  ['HH12', 'clockHour', 2],
  ['HH', 'clockHour', 2],
  ['AM', 'meridiem', 0],
  ['PM', 'meridiem', 0],
  ['MI', 'minute', 2],
  ['SS', 'second', 2],
  ...[1, 2, 3, 4, 5, 6, 7, 8, 9].map((width) => [`FF${width}`, 'fraction', width] as const),
  ['FF', 'fraction', 9],
];

const LONGEST_NAME = 'September'.length;

function unsupported(part: string, pattern: string): never {
  throw new Misuse(`'${part}' is not supported in the date pattern '${pattern}'`);
}

function javaField(run: string, pattern: string): DateField {
  const name = JAVA_FIELDS[run.charAt(0)] ?? unsupported(run, pattern);
  const width = run.length;
  if (name === 'month' && width > 2) return { name: width === 3 ? 'shortMonthName' : 'monthName', width };
  return { name: name === 'shortDayName' && width > 3 ? 'dayName' : name, width };
}

/** A pattern such as `yyyy-MM-dd HH:mm:ss`. Impala takes T and Z as themselves, and Hive takes text in quotes. */
export function readJavaPattern(pattern: string): DatePattern {
  const [, beforeOffset] = /^(.*H.*)[+-]hh(?::?mm)?$/s.exec(pattern) ?? [];
  if (beforeOffset) return [...readJavaPattern(beforeOffset), { name: 'offset', width: 0 }];
  return [...pattern.matchAll(/'((?:[^']|'')*)'|([A-SU-Ya-z])\2*|./gs)].map(([whole, quoted, letter]) => {
    if (quoted !== undefined) return quoted.replaceAll("''", "'") || "'";
    return letter ? javaField(whole, pattern) : whole;
  });
}

/** A pattern of `CAST ... FORMAT`, such as `YYYY-MM-DD HH24:MI`. */
export function readSqlPattern(pattern: string): DatePattern {
  const parts: Array<DatePattern[number]> = [];
  for (let rest = pattern; rest; ) {
    const [fixed, quoted, separators] = /^(?:"([^"]*)"|([-./,';: ]+)|[TZ](?![ZHM]\b|Z[HM]))/i.exec(rest) ?? [];
    if (fixed) {
      parts.push(separators ? { separators } : (quoted ?? fixed));
      rest = rest.slice(fixed.length);
      continue;
    }
    const isTrimmed = /^FM/i.test(rest);
    rest = rest.slice(isTrimmed ? 2 : 0);
    const [token, name, width] =
      SQL_FIELDS.find(([one]) => rest.toUpperCase().startsWith(one)) ?? unsupported(rest, pattern);
    if (/^SSSSS/i.test(rest)) unsupported(rest, pattern);
    const letterCase = /^[a-z]/.test(rest) ? 'lower' : /^[A-Z]{2}/.test(rest) ? 'upper' : undefined;
    const paddedTo = !isTrimmed && (name === 'monthName' || name === 'dayName') ? LONGEST_NAME : undefined;
    const isUnpadded = isTrimmed && name !== 'year' && name !== 'fraction';
    const isRounded = token.startsWith('R');
    parts.push({ name, width: isUnpadded ? 1 : width, isLenient: true, isRounded, letterCase, paddedTo });
    rest = rest.slice(token.length);
  }
  return parts;
}
