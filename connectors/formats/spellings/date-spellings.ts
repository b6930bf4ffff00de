import { sizedCache } from '../../../base/index.ts';
import { anyCase, anyOf, literal, whole } from '../text/patterns.ts';
import { SPECIFIERS } from './date-format.ts';

// The kind of a date is its `strptime` format, which is read off the value. Words that the kernel does not know, such as
// `März`, stay in the format as they are. Four specifiers are our own: `%1` and `%2` for a day and a month whose order is
// open, `%y` for a whole date with a year of two digits, and `%v` for such a date that may be a version.

export const ZONED = 'TIMESTAMP WITH TIME ZONE';

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const LONGER_MONTHS = [1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];
const WEEKDAYS = 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'.split(' ');
const FOREIGN_WEEKDAY =
  '(?:Mon|Diens|Donners|Frei|Sams|Sonn)tag|Mittwoch|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|lunes|martes|miércoles|jueves|viernes|sábado|domingo';

/** Each month in German, French, Spanish, Italian, Portuguese, Dutch and the Scandinavian languages. None is two months. */
const FOREIGN_MONTHS: ReadonlyArray<readonly string[]> = [
  'januar jänner janvier enero gennaio janeiro januari jan jän janv ene gen',
  'februar février febrero febbraio fevereiro februari feb févr fév fev',
  'märz mars marzo março maart marts mär mrz mar mrt',
  'april avril abril aprile apr avr abr',
  'mai mayo maggio maio mei maj may mag',
  'juni juin junio giugno junho jun giu',
  'juli juillet julio luglio julho jul juil lug',
  'august août agosto augustus augusti aug ago',
  'september septembre septiembre settembre setembro sep sept set',
  'oktober octobre octubre ottobre outubro okt oct ott out',
  'november novembre noviembre novembro nov',
  'dezember décembre diciembre dicembre dezembro december desember dez déc dic dec des',
].map((names) => names.split(' '));

/** From 1, or 0 for another word. In capitals, `GEN` and `SET` start codes. */
const foreignMonth = (word: string): number =>
  1 + FOREIGN_MONTHS.findIndex((names) => names.includes(word.replace(/^./, (first) => first.toLowerCase())));

const short = (names: readonly string[]): string => anyOf(names.map((name) => anyCase(name.slice(0, 3))));
const long = (names: readonly string[]): string => anyOf(names.map(anyCase));

const { d: DAY, m: MONTH } = SPECIFIERS;
const LEAP_YEAR = '(?:[1-9]\\d(?:0[48]|[2468][048]|[13579][26])|2000)';
/** Databases mark an open end with the years 9999 and 1. */
const YEAR = '(?:[12]\\d{3}|9999|0001)';
const FRACTION = '\\d{1,6}0{0,3}';
const OFFSET = '[+-](?:0\\d|1[0-4])(?::?[0-5]\\d)?';
const PATTERNS: Readonly<Record<string, string>> = {
  ...SPECIFIERS,
  ...{ 1: MONTH, 2: MONTH, a: short(WEEKDAYS), A: long(WEEKDAYS), n: FRACTION, z: OFFSET },
  y: `(?:${DAY}/${MONTH}/|${MONTH}/${DAY}/|(?:${DAY}[- ])?${short(MONTHS)}-|${DAY} ${short(MONTHS)} |\\d\\d${short(MONTHS)}|0[1-9]\\.(?:0[1-9]|1[0-2])\\.|${DAY}\\.0[1-9]\\.)\\d\\d`,
  v: '(?:[12]\\d|3[01])\\.1[0-2]\\.\\d\\d',
};

const MONTH_AND_DAY = '(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)';
const ISO_DATE = `(?:(?:[1-9]\\d{3}|0001)-${MONTH_AND_DAY}|${LEAP_YEAR}-02-29)`;
const ISO_MINUTE = `${SPECIFIERS.H}:[0-5]\\d`;
const ISO_SECONDS = `:[0-5]\\d(?:\\.${FRACTION})?`;

/** The kinds that the kernel reads as they are, each with its type and pattern. */
export const ISO_KINDS = new Map<string, readonly [string, string]>([
  ['iso date', ['DATE', ISO_DATE]],
  ['iso timestamp', ['TIMESTAMP', `${ISO_DATE} ${ISO_MINUTE}${ISO_SECONDS}`]],
  ['iso T', ['TIMESTAMP', `${ISO_DATE}T${ISO_MINUTE}${ISO_SECONDS}`]],
  ['iso nanos', ['TIMESTAMP_NS', `${ISO_DATE}[ T]${ISO_MINUTE}:[0-5]\\d\\.\\d{7,9}`]],
  ['iso utc', [ZONED, `${ISO_DATE}T${ISO_MINUTE}${ISO_SECONDS}Z`]],
  ['iso zone', [ZONED, `${ISO_DATE}[ T]${ISO_MINUTE}(?:${ISO_SECONDS})?(?:Z| UTC|${OFFSET})`]],
]);
const ISO_MATCHERS = [...ISO_KINDS].map(([kind, [, pattern]]) => [kind, whole(pattern)] as const);

// In a shape, a group whose name is one letter stands for that specifier.
const [Y, M, D] = [`(?<Y>${YEAR})`, '(?<m>\\d\\d?)', '(?<d>\\d\\d?)'];
const NAME = '(?<b>[A-Za-zà-ü]{3,10})\\.?';
const WEEKDAY = `(?:(?:(?<a>${PATTERNS.a})|(?<A>${PATTERNS.A})|${FOREIGN_WEEKDAY}),? )?`;
const JOINT = '(?:T|,? {1,2}| at | - (?=\\d+:)|:(?=\\d\\d:\\d\\d:)|-(?=\\d\\d\\.\\d\\d\\.))';
const CLOCK = `${JOINT}(?:24:00(?::00)?|(?<H>\\d\\d?)(?<colon>[:.])(?<M>\\d\\d)(?:\\k<colon>(?<S>\\d\\d)(?:[.,](?<n>\\d+))?)?)`;
const HALF_DAY = '[ \u00a0\u202f]?(?:(?<p>[AaPp][Mm])|[ap]\\.[ \u00a0]?m\\.)';
const ZONE = `Z| (?:GMT|UTC)(?:[+-]\\d(?::30)?)?| ?(?:GMT|UTC)?(?<z>${OFFSET})(?: UTC)?`;
const TIME = `${CLOCK}(?:${HALF_DAY}| Uhr)?(?:${ZONE})?`;
const DAY_SHAPES = [
  `${D}(?<sign>[-/.]|\\. )${M}\\k<sign>${Y}\\.?`,
  `${Y}(?<sign>[-/.:]|\\. )${M}\\k<sign>${D}\\.?`,
  `${Y}(?:年|년 )${M}(?:月|월 )${D}[日일]`,
  `${Y}[-/ ]${NAME}[-/ ]${D}`,
  `${D}(?:st|nd|rd|th|er|\\.)?[-/ ]?(?:de |of )?${NAME},?[-/ ]?(?:de )?${Y}`,
  `${NAME}[-/ ] ?${D}(?:st|nd|rd|th)?(?:, ?|[-/ ])${Y}`,
];
const SHAPES = [
  ...DAY_SHAPES.map((day) => `${WEEKDAY}${day}(?:${TIME})?`),
  // As C's `asctime`, `date` and git write it.
  `${WEEKDAY}${NAME} {1,2}${D}${TIME} ${Y}(?: (?<offset>${OFFSET}))?`,
  `${Y}(?<m>\\d\\d)(?<d>\\d\\d)T(?<H>\\d\\d)(?<M>\\d\\d)(?<S>\\d\\d)Z?`,
  `(?:${NAME}[- ](?:de )?|(?<m>\\d\\d)[-/])(?<Y>(?:19|20)\\d\\d)`,
  `(?:(?<y>${PATTERNS.y})|(?<v>${PATTERNS.v}))(?:(?!.* 24:)${CLOCK}(?: ?(?<p>[AP]M))?)?`,
].map((shape) => new RegExp(`^${shape}$`, 'd'));
/** Spares most numbers and texts the shapes. */
const WORD_START = short([...MONTHS, ...WEEKDAYS, ...FOREIGN_MONTHS.flat()]);
const MAY_BE_DATE = new RegExp(
  `^(?:(?!\\d*[.,]?\\d*$)\\d{1,8}[^\\d,]|(?:${WORD_START}|${FOREIGN_WEEKDAY})\\D{0,22}\\d)`,
);

function formatOf({ input, groups = {}, indices }: RegExpExecArray): string | undefined {
  const { d, m, b = '', n = '', z, S } = groups;
  const isEnglish = (length: number): boolean =>
    MONTHS.some((name) => name.slice(0, length).toLowerCase() === b.toLowerCase());
  const month = isEnglish(3) ? '%b' : isEnglish(9) ? '%B' : foreignMonth(b) > 0 && b;
  // `9:00-10:00` is a span of hours, and has no offset.
  if ((b && !month) || (z && !S && /\d[+-][\d:]+$/.test(input))) return undefined;
  const isYearLast = groups.sign && (indices?.groups?.Y?.[0] ?? 0) > (indices?.groups?.d?.[0] ?? 0);
  const order = Number(d) > 12 ? {} : Number(m) > 12 ? { d: '%m', m: '%d' } : { d: '%1', m: '%2' };
  const hour = groups.p || /[ap]\.\s?m\./.test(input) ? '%I' : '%H';
  const fixed = { b: month, H: hour, n: n.length > 6 ? '%n' : '%f', offset: '%z' };
  const specifiers: Record<string, unknown> = { ...fixed, ...(isYearLast && order) };
  // Groups come in the order of their places.
  return Object.entries(indices?.groups ?? {}).reduceRight((format, [name, span]) => {
    const specifier = specifiers[name] ?? (name.length === 1 && `%${name}`);
    return span && specifier ? format.slice(0, span[0]) + specifier + format.slice(span[1]) : format;
  }, input);
}

/** The month that a format names in another language than English, or 0. */
export const monthIn = (format: string): number =>
  Math.max(0, ...(format.replace(/%./g, ' ').match(/[a-zà-ü]{3,}/gi) ?? []).map(foreignMonth));

/** The order of the day and the month, where both are numbers before the year. */
export const orderOf = (kind: string): string | undefined =>
  ({ d: 'day', m: 'month', 1: 'open' })[/%([dm1])\W+%[md2]\W+%Y/.exec(kind)?.[1] ?? ''];

/** Matches the values of a kind, on days that exist. */
export function datePattern(kind: string): string {
  const iso = ISO_KINDS.get(kind);
  if (iso) return iso[1];
  const fill = (format: string, own: Record<string, string> = {}): string =>
    format.replace(/%(.)|[^%]+/g, (text, name) => own[name] ?? PATTERNS[name] ?? literal(text));
  const [, day = '', rest = ''] = /^(.*%[YmdbB])?(.*)$/.exec(kind) ?? [];
  const foreign = monthIn(kind);
  const within = (days: string, months: readonly number[], year = YEAR): string[] => {
    const names = months.map((month) => MONTHS[month - 1] as string);
    const m = anyOf(months.map((month) => (month < 10 ? `0?${month}` : `${month}`)));
    const own = { d: days, m, b: short(names), B: long(names), Y: year };
    return foreign && !months.includes(foreign) ? [] : [fill(day, own)];
  };
  const first = within(orderOf(kind) ? '(?:1[3-9]|2[0-8])' : '(?:0?[1-9]|1\\d|2[0-8])', [2, ...LONGER_MONTHS]);
  if (!day.includes('%d')) return anyOf(first) + fill(rest);
  const last = [...within('(?:29|30)', LONGER_MONTHS), ...within('31', [1, 3, 5, 7, 8, 10, 12])];
  return anyOf([...first, ...last, ...within('29', [2], LEAP_YEAR)]) + fill(rest);
}

/** The formats that have been seen, by the letters and signs of their values. Reading a format off a value is slow. */
const formatsByLayout = sizedCache<Array<{ readonly format: string; readonly matcher: RegExp }>>(5000);

export function dateKind(value: string): string | undefined {
  if (value.length > 60 || !MAY_BE_DATE.test(value)) return undefined;
  const iso = value[4] === '-' ? ISO_MATCHERS.find(([, matcher]) => matcher.test(value)) : undefined;
  const shape = iso ? undefined : SHAPES.find((one) => one.test(value));
  if (!shape) return iso?.[0];
  const layout = value.replace(/\d/g, '0');
  const seen = formatsByLayout.get(layout) ?? [];
  const known = seen.find(({ matcher }) => matcher.test(value));
  const format = known ? undefined : formatOf(shape.exec(value) as RegExpExecArray);
  if (!format || seen.some((one) => one.format === format)) return known?.format;
  const matcher = whole(datePattern(format));
  formatsByLayout.set(layout, [...seen, { format, matcher }]);
  return matcher.test(value) ? format : undefined;
}

/** Matches dates whether or not their days exist. Part numbers such as `1234-56-78` are further from any. */
export const LIKE_DATE = whole(
  `(?:(?:0000|${YEAR})[-/.][01]\\d[-/.][0-3]\\d|[0-3]?\\d(?:[-/.][0-3]?\\d[-/.]|[- ]${short(MONTHS)}[- ])(?:0000|${YEAR}))(?:[ T]${ISO_MINUTE}(?:${ISO_SECONDS})?)?`,
);

export const isSpelledDate = (kind: string): boolean => ISO_KINDS.has(kind) || /%[Yyv]/.test(kind);
