import { quoteText } from '../../../base/index.ts';
import { anyCase, anyOf, ISO_DATE, whole } from '../text/patterns.ts';

export interface DateSpelling {
  /** `strptime` formats, with `%1` and `%2` for the day and the month where their order is open. */
  readonly formats: readonly string[];
  readonly pattern: string;
  readonly order?: 'day' | 'month' | 'either';
}

const YEAR = '[12]\\d{3}';
const LEAP_YEAR = '(?:(?:19|20)(?:0[48]|[2468][048]|[13579][26])|2000)';
const MONTH = '(?:0?[1-9]|1[0-2])';
const NAMES = 'January February March April May June July August September October November December'.split(' ');

const numbered = (months: readonly number[]): string =>
  anyOf(months.map((month) => (month < 10 ? `0?${month}` : `${month}`)));
const named = (months: readonly number[]): string =>
  anyOf(
    months
      .map((month) => NAMES[month - 1] ?? '')
      .map((name) => `${anyCase(name.slice(0, 3))}(?:${name.slice(3)}|${name.slice(3).toUpperCase()})?`),
  );

/** Each month in German, French, Spanish, Italian, Portuguese, Dutch and the Scandinavian languages. None is two months. */
export const FOREIGN_MONTHS: ReadonlyArray<readonly string[]> = [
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

const foreign = (months: readonly number[]): string => {
  const names = months.flatMap((month) => FOREIGN_MONTHS[month - 1] ?? []);
  return `${anyOf(names.map((name) => anyCase(name.slice(0, 1)) + name.slice(1)))}\\.?[ -](?:de )?`;
};

/** SQL that respells a date with a foreign name of a month as `5 March 2024`, and leaves other text as it is. */
export function translateMonth(text: string): string {
  const names = FOREIGN_MONTHS.flat().map(quoteText);
  const english = FOREIGN_MONTHS.flatMap((own, month) => own.map(() => `'${NAMES[month]}'`));
  const part = (group: number): string =>
    `regexp_extract(${text}, '^(\\d\\d?)?(?:\\.|er)?[ -]?(?:de )?(\\pL{3,})\\.?[ -](?:de )?(\\d{4}.*)', ${group})`;
  const month = `[${english.join(', ')}][list_position([${names.join(', ')}], lower(${part(2)}))]`;
  return `coalesce(coalesce(nullif(${part(1)}, ''), '1') || ' ' || ${month} || ' ' || ${part(3)}, ${text})`;
}

/** Only days that exist, from `firstDays` on. */
function existing(
  spell: (day: string, month: string, year: string) => string,
  month: (months: readonly number[]) => string = numbered,
  firstDays = '0?[1-9]|1\\d',
): string {
  return anyOf([
    spell(`(?:${firstDays}|2[0-8])`, month([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]), YEAR),
    spell('(?:29|30)', month([1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]), YEAR),
    spell('31', month([1, 3, 5, 7, 8, 10, 12]), YEAR),
    spell('29', month([2]), LEAP_YEAR),
  ]);
}

function numeric(sign: string): [string, DateSpelling][] {
  const s = `[${sign}]`;
  const formats = [`%1${sign}%2${sign}%Y`];
  return [
    [`y${sign}m${sign}d`, { formats: [`%Y${sign}%m${sign}%d`], pattern: existing((d, m, y) => y + s + m + s + d) }],
    [`?${sign}?${sign}y`, { formats, order: 'either', pattern: MONTH + s + MONTH + s + YEAR }],
    [
      `d${sign}m${sign}y`,
      { formats, order: 'day', pattern: existing((d, m, y) => d + s + m + s + y, numbered, '1[3-9]') },
    ],
    [
      `m${sign}d${sign}y`,
      { formats, order: 'month', pattern: existing((d, m, y) => m + s + d + s + y, numbered, '1[3-9]') },
    ],
  ];
}

const withNames = (
  formats: readonly string[],
  spell: (day: string, month: string, year: string) => string,
): DateSpelling => ({
  formats: formats.flatMap((format) => [format, format.replace('%b', '%B')]),
  pattern: existing(spell, named),
});

const DAY = '(?:0?[1-9]|[12]\\d|3[01])';
const ANY_MONTH = named(NAMES.map((_, index) => index + 1));
const ANY_SHORT_MONTH = anyOf(NAMES.map((name) => anyCase(name.slice(0, 3))));
const ORDINALS = ['st', 'nd', 'rd', 'th'];
const WEEKDAY = '(?:(?:Mon|Fri|Sun)(?:day)?|Tue(?:sday)?|Wed(?:nesday)?|Thu(?:rsday)?|Sat(?:urday)?)';
export const FOREIGN = 'foreign month';
export const SHORT_YEAR = 'short year';
export const VERSION_OR_DATE = 'version or date';

/** The first that matches is a date's spelling. */
export const DATE_SPELLINGS: ReadonlyMap<string, DateSpelling> = new Map([
  ['iso', { formats: ['%Y-%m-%d'], pattern: ISO_DATE }],
  ...['/', '.', '-'].flatMap(numeric),
  ['d mon y', withNames(['%d %b %Y'], (d, m, y) => `${d} ${m} ${y}`)],
  ['d-mon-y', withNames(['%d-%b-%Y'], (d, m, y) => `${d}-${m}-${y}`)],
  ['d/mon/y', withNames(['%d/%b/%Y'], (d, m, y) => `${d}/${m}/${y}`)],
  ['dmony', withNames(['%d%b%Y'], (d, m, y) => d + m + y)],
  ['y年m月d日', { formats: ['%Y年%m月%d日'], pattern: existing((d, m, y) => `${y}年${m}月${d}日`) }],
  ['mon d, y', withNames(['%b %d, %Y'], (d, m, y) => `${m} ${d}, ${y}`)],
  ['mon d y', withNames(['%b %d %Y'], (d, m, y) => `${m} ${d} ${y}`)],
  [
    'dth mon y',
    withNames(
      ORDINALS.map((ending) => `%d${ending} %b %Y`),
      (d, m, y) => `${d}${anyOf(ORDINALS)} ${m} ${y}`,
    ),
  ],
  ['day, d mon y', withNames(['%a, %d %b %Y', '%A, %d %b %Y'], (d, m, y) => `${WEEKDAY}, ${d} ${m} ${y}`)],
  ['day, mon d, y', withNames(['%a, %b %d, %Y', '%A, %b %d, %Y'], (d, m, y) => `${WEEKDAY}, ${m} ${d}, ${y}`)],
  ['mon y', { formats: ['%b %Y', '%B %Y', '%b-%Y'], pattern: `(?:${ANY_MONTH} |${ANY_SHORT_MONTH}-)(?:19|20)\\d\\d` }],
  ['m/y', { formats: ['%m/%Y', '%m-%Y'], pattern: '(?:0[1-9]|1[0-2])[-/](?:19|20)\\d\\d' }],
  [
    FOREIGN,
    {
      formats: ['%d %B %Y'],
      pattern: anyOf([
        existing((d, m, y) => `${d}(?:\\.|er)?[ -](?:de )?${m}${y}`, foreign),
        `${foreign(NAMES.map((_, index) => index + 1))}(?:19|20)\\d\\d`,
      ]),
    },
  ],
  [
    SHORT_YEAR,
    {
      formats: [],
      pattern: `(?:${DAY}/${MONTH}/|${MONTH}/${DAY}/|(?:${DAY}[- ])?${ANY_SHORT_MONTH}-|${DAY} ${ANY_SHORT_MONTH} |0[1-9]\\.(?:0[1-9]|1[0-2])\\.|${DAY}\\.0[1-9]\\.)\\d\\d`,
    },
  ],
  // Versions have this form too, so it is a date only beside a short year's form that has a leading zero.
  [VERSION_OR_DATE, { formats: [], pattern: '(?:[12]\\d|3[01])\\.1[0-2]\\.\\d\\d' }],
]);

const HOUR = '(?:[01]?\\d|2[0-3]):[0-5]\\d';
const SECONDS = `${HOUR}:[0-5]\\d`;
const HALF_DAY = ` ${MONTH}:[0-5]\\d(?::[0-5]\\d)? ?[AaPp][Mm]`;
const HALF_DAY_FORMATS = [' %I:%M %p', ' %I:%M:%S %p', ' %I:%M%p', ' %I:%M:%S%p'];
const ZONE = '(?:Z| UTC|[+-](?:0\\d|1[0-4])(?::?[0-5]\\d)?)';

/** What follows a date. A spelling with no `formats` follows only an ISO date, and the kernel casts it as it is. */
export const TIME_SPELLINGS: ReadonlyMap<string, { readonly pattern: string; readonly formats: readonly string[] }> =
  new Map(
    Object.entries({
      '': { pattern: '', formats: [''] },
      'h:m': { pattern: `[ T]${HOUR}`, formats: [' %H:%M', 'T%H:%M'] },
      'h:m:s': {
        pattern: `[ T]${SECONDS}(?:\\.\\d{1,6}0{0,3})?`,
        formats: [' %H:%M:%S', ' %H:%M:%S.%n', 'T%H:%M:%S', 'T%H:%M:%S.%n'],
      },
      am: { pattern: HALF_DAY, formats: HALF_DAY_FORMATS },
      // As JavaScript's toLocaleString writes them.
      ', h:m': { pattern: `, ${HOUR}(?::[0-5]\\d)?`, formats: [', %H:%M', ', %H:%M:%S'] },
      ', am': { pattern: `,${HALF_DAY}`, formats: HALF_DAY_FORMATS.map((format) => `,${format}`) },
      // As log4j and Python's logging write them.
      'h:m:s,ms': { pattern: ` ${SECONDS},\\d{3}`, formats: [' %H:%M:%S,%g'] },
      nanos: { pattern: `[ T]${SECONDS}\\.\\d{7,9}`, formats: [] },
      zone: { pattern: `[ T]${HOUR}(?::[0-5]\\d(?:\\.\\d{1,6}0{0,3})?)?${ZONE}`, formats: [] },
      // A web server's log has a colon between the date and the time.
      'spaced zone': {
        pattern: `[ :]${SECONDS} [+-](?:0\\d|1[0-4]):?[0-5]\\d`,
        formats: [' %H:%M:%S %z', ':%H:%M:%S %z'],
      },
    }),
  );

const DATE_SHAPES = [
  /(?:[A-Za-z]{3,9}, )?(?:\d{1,4}(?:[a-z]{2})?[-/. ]\w{1,9}[-/. ]\d{1,4}|[A-Za-z]{3,9} \d\d?,? \d{4})/,
  /\d\d?[A-Za-z]{3}\d{4}|\d{4}年\d\d?月\d\d?日/,
  /\d\d?(?:\.|er)?[ -](?:de )?[A-Za-zà-ü]{3,10}\.?[ -](?:de )?\d{4}/,
  /(?:[A-Za-zà-ü]{3,10}\.?[- ](?:de )?|\d\d[-/])\d{2,4}$/,
];
/** Cuts a value into what may be a date, and the rest. */
const SPLIT = new RegExp(`^(${DATE_SHAPES.map(({ source }) => source).join('|')})(.{0,30})$`);
const matchers = <T extends { pattern: string }>(spellings: ReadonlyMap<string, T>): [string, RegExp][] =>
  [...spellings].map(([name, { pattern }]) => [name, whole(pattern)]);
const [DATES, TIMES] = [matchers(DATE_SPELLINGS), matchers(TIME_SPELLINGS)];

/** The names of the spellings of the date and of the time, joined by `@`. */
export function dateKind(value: string): string | undefined {
  const [, day, rest = ''] = SPLIT.exec(value) ?? [];
  const date = day && DATES.find(([, matcher]) => matcher.test(day))?.[0];
  const time = date ? TIMES.find(([, matcher]) => matcher.test(rest))?.[0] : undefined;
  if (time === undefined || (date !== 'iso' && TIME_SPELLINGS.get(time)?.formats.length === 0)) return undefined;
  return `${date}@${time}`;
}

export function spellingsOf(kind: string): { date: string; time: string } | undefined {
  const [date = '', time] = kind.split('@');
  return time === undefined ? undefined : { date, time };
}

export function knownDates(kind: string): string[] {
  const { date = '', time = '' } = spellingsOf(kind) ?? {};
  const pattern = DATE_SPELLINGS.get(date)?.pattern;
  return pattern ? [pattern + TIME_SPELLINGS.get(time)?.pattern] : [];
}
