import { quoteText, unique } from '../../../base/index.ts';
import { respellDate } from './date-format.ts';
import { ISO_KINDS, isSpelledDate, monthIn, orderOf, ZONED } from './date-spellings.ts';
import type { DateOrder, Doubt, Evidence, Formats, Interpretation } from './evidence.ts';

/** Each type holds the values of the types before it. */
const WIDENING = ['DATE', 'TIMESTAMP', 'TIMESTAMP_NS'];

export const isDateKind = (kind: string): boolean => isSpelledDate(kind) || kind.endsWith('Format');

export function provenOrders(kinds: readonly string[]): DateOrder[] {
  return (['day', 'month'] as const).filter((order) => kinds.some((kind) => orderOf(kind) === order));
}

export const hasShortYear = (kind: string): boolean => /%y|%v./.test(kind);

/** What a format's words mean, each as a specifier and a value that the kernel can read. */
function meaningsIn(format: string): Array<[specifier: string, value: string]> {
  const [month, halfDay] = [monthIn(format), /([ap])\.\s?m\./.exec(format)?.[1]];
  const [zone, sign = '+', hours = '0'] = /Z$|(?:GMT|UTC)(?:([+-])([\d:]+))?/.exec(format) ?? [];
  const meanings: Array<[string, string]> = [];
  if (month) meanings.push(['%m', String(month)]);
  if (halfDay) meanings.push(['%p', `${halfDay}m`]);
  if (zone && !format.includes('%z')) meanings.push(['%z', `${sign}0${hours}`]);
  return meanings;
}

function typeOfDate(kind: string): string {
  if (/%z|Z$|GMT|UTC/.test(kind)) return ZONED;
  return ISO_KINDS.get(kind)?.[0] ?? (/%M|24:00/.test(kind) ? 'TIMESTAMP' : 'DATE');
}

/** SQL for the moment that a text spells in this format, or NULL. */
function parseDateSql(text: string, format: string): string {
  const meanings = meaningsIn(format);
  const values = meanings.map(([, value]) => ` || ' ${value}'`).join('');
  const full = [format, ...meanings.map(([specifier]) => specifier)].join(' ');
  return `try_strptime(${text}${values}, ${quoteText(full)})${format.includes('24:00') ? ' + INTERVAL 1 DAY' : ''}`;
}

/** The type that holds the values of all these types, if there is one. */
export function commonDateType(types: readonly string[]): string | undefined {
  if (types.every((type) => type === ZONED)) return ZONED;
  return types.every((type) => WIDENING.includes(type)) ? WIDENING.findLast((type) => types.includes(type)) : undefined;
}

function givenOrder({ dateFormat, timestampFormat }: Formats): DateOrder | undefined {
  const first = /%-?([dm]).*%-?[dm].*%-?[Yy]/.exec(dateFormat?.text ?? timestampFormat?.text ?? '')?.[1];
  return first === undefined ? undefined : first === 'd' ? 'day' : 'month';
}

function doubtAbout(kinds: readonly string[], evidence: Evidence, orders: readonly DateOrder[]): Doubt | undefined {
  const short = kinds.find(hasShortYear);
  const contrary = orders.length > 1 ? kinds.findLast((kind) => provenOrders([kind]).length > 0) : undefined;
  const kind = short ?? contrary ?? (orders.length === 0 ? kinds.find(orderOf) : undefined);
  const example = kind && evidence.kinds[kind];
  if (!example) return undefined;
  if (!short && contrary)
    return { ...example, problem: 'has its day and month in another order than other dates or the option dateformat' };
  const { value } = example;
  // An option's format cannot tell what words mean. Its order then settles the dates that it does not match.
  const time = meaningsIn(kind).length > 0 ? '' : (/%[Yyv](.*%M.*)/.exec(kind)?.[1]?.replace('%n', '%f') ?? '');
  const [named, day, before, after] = (short && /^(\d*)(\W?)[a-z]{3}(\W?)/i.exec(value)) || [];
  const [sign, year] = [/[-/.] ?/.exec(value)?.[0], short ? '%y' : '%Y'];
  const numeric = [`%d${sign}%m${sign}${year}`, `%m${sign}%d${sign}${year}`];
  const formats = named ? [`${day && '%d'}${before}%b${after}%y`] : numeric;
  const option = time ? 'timestampformat' : 'dateformat';
  const advice = formats.map((format) => `${option} => '${format}${time}'`).join(' or ');
  return { ...example, problem: short ? 'has a year of two digits' : 'may have the day or the month first', advice };
}

/** Undefined if the column is text after all. `nearby` is the order in other columns and files. */
export function interpretDates(
  kinds: readonly string[],
  evidence: Evidence,
  options: Formats,
  nearby: DateOrder | undefined,
): Interpretation | undefined {
  const given = kinds.flatMap((kind) =>
    kind === 'dateFormat' || kind === 'timestampFormat' ? (options[kind] ?? []) : [],
  );
  const spelled = kinds.filter(isSpelledDate);
  const type = commonDateType([...given.map((format) => format.type), ...spelled.map(typeOfDate)]);
  if (!type || (kinds.includes('%v') && !kinds.some(hasShortYear))) return undefined;
  const proven = provenOrders(kinds);
  const asked = givenOrder(options);
  // Dots are used with the day first.
  const isDotted = kinds.every((kind) => !orderOf(kind) || /%[dm1]\./.test(kind));
  const fallback = asked ?? nearby ?? (isDotted ? 'day' : undefined);
  const binding = asked && given.length > 0 ? [asked] : [];
  const orders = [...new Set([...proven, ...binding, ...(proven.length === 0 && fallback ? [fallback] : [])])];
  const [first, second] = orders[0] === 'month' ? ['%m', '%d'] : ['%d', '%m'];
  const formats = unique(spelled.map((kind) => kind.replace('%1', first).replace('%2', second)));
  const parsed = (text: string): string[] =>
    formats.filter((format) => format.includes('%Y')).map((format) => parseDateSql(text, format));
  return {
    type,
    isPlain: kinds.every((kind) => ISO_KINDS.has(kind)),
    mayFail: given.length > 0,
    respell: (text) => respellDate(text, given, parsed(text)),
    doubt: doubtAbout(kinds, evidence, orders),
  };
}
