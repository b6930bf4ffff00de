import { respellDate } from './date-format.ts';
import {
  hasShortYear,
  isIsoKind,
  isSpelledDate,
  meaningsIn,
  orderOf,
  parseDateSql,
  typeOfDate,
  ZONED,
} from './date-spellings.ts';
import {
  type DateOrder,
  type Doubt,
  type Evidence,
  FORMAT_KINDS,
  type Formats,
  type Interpretation,
} from './evidence.ts';

/** Each type holds the values of the types before it. */
const WIDENING = ['DATE', 'TIMESTAMP', 'TIMESTAMP_NS'];

export const isDateKind = (kind: string): boolean => isSpelledDate(kind) || kind.endsWith('Format');

export function provenOrders(kinds: readonly string[]): DateOrder[] {
  return (['day', 'month'] as const).filter((order) => kinds.some((kind) => orderOf(kind) === order));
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
  const named =
    short &&
    /^[\d -]*[a-z]{3}/i.exec(value) &&
    value.replace(/^\d*(\W?)[a-z]{3}(\W?).*/i, /^\d/.test(value) ? '%d$1%b$2%y' : '%b$2%y');
  const [sign, year] = [/[-/.] ?/.exec(value)?.[0], short ? '%y' : '%Y'];
  const formats = named ? [named] : [['%d', '%m', year].join(sign), ['%m', '%d', year].join(sign)];
  const advice = formats
    .map((format) => `${time ? 'timestampformat' : 'dateformat'} => '${format}${time}'`)
    .join(' or ');
  return { ...example, problem: short ? 'has a year of two digits' : 'may have the day or the month first', advice };
}

/** Undefined if the column is text after all. `nearby` is the order in other columns and files. */
export function interpretDates(
  kinds: readonly string[],
  evidence: Evidence,
  options: Formats,
  nearby: DateOrder | undefined,
): Interpretation | undefined {
  const given = FORMAT_KINDS.flatMap((kind) => (kinds.includes(kind) ? (options[kind] ?? []) : []));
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
  const formats = new Set(
    spelled.filter((kind) => kind.includes('%Y')).map((kind) => kind.replace('%1', first).replace('%2', second)),
  );
  return {
    type,
    isPlain: kinds.every(isIsoKind),
    mayFail: given.length > 0,
    respell: (text) =>
      respellDate(
        text,
        given.map((format) => format.text),
        [...formats].map((format) => parseDateSql(text, format)),
      ),
    doubt: doubtAbout(kinds, evidence, orders),
  };
}
