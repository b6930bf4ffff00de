import { respellDate } from '../text/checked-cast.ts';
import {
  DATE_SPELLINGS,
  FOREIGN,
  SHORT_YEAR,
  spellingsOf,
  TIME_SPELLINGS,
  translateMonth,
  VERSION_OR_DATE,
} from './date-spellings.ts';
import { type Evidence, FORMAT_KINDS, type Formats } from './evidence.ts';
import type { DateOrder, Doubt, Interpretation } from './interpretation.ts';

const ZONED = 'TIMESTAMP WITH TIME ZONE';
/** Each type holds the values of the types before it. */
const WIDENING = ['DATE', 'TIMESTAMP', 'TIMESTAMP_NS'];

const orderOf = (kind: string): string | undefined => DATE_SPELLINGS.get(spellingsOf(kind)?.date ?? '')?.order;

export const isDateKind = (kind: string): boolean => kind.includes('@') || kind.endsWith('Format');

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
  const doubt = (kind: string | undefined, problem: string, formats: string[]): Doubt | undefined => {
    const example = evidence.kinds[kind ?? ''];
    if (!kind || !example) return undefined;
    const time = TIME_SPELLINGS.get(spellingsOf(kind)?.time ?? '')?.formats[0] ?? '';
    const sign = /[-/.]/.exec(example.value)?.[0] ?? '/';
    const choices = formats.map(
      (format) => `${time ? 'timestampformat' : 'dateformat'} => '${format.replaceAll('/', sign)}${time}'`,
    );
    return { ...example, problem, advice: choices.join(' or ') };
  };
  const short = kinds.find((kind) => kind.startsWith(SHORT_YEAR));
  if (short) {
    const text = evidence.kinds[short]?.value ?? '';
    const named = /^[a-z]/i.test(text) ? '%b/%y' : /^\d+ [a-z]/i.test(text) ? '%d %b %y' : '%d/%b/%y';
    const formats = /^[\d -]*[a-z]{3}/i.test(text) ? [named] : ['%d/%m/%y', '%m/%d/%y'];
    return doubt(short, 'has a year of two digits', formats);
  }
  if (orders.length > 1) {
    const found = doubt(
      kinds.findLast((kind) => ['day', 'month'].includes(orderOf(kind) ?? '')),
      'has its day and month in another order than other dates or the option dateformat',
      [],
    );
    return found && { ...found, advice: undefined };
  }
  const open = orders.length === 0 ? kinds.find((kind) => orderOf(kind)) : undefined;
  return doubt(open, 'may have the day or the month first', ['%d/%m/%Y', '%m/%d/%Y']);
}

/** Undefined if the column is text after all. `nearby` is the order in other columns and files. */
export function interpretDates(
  kinds: readonly string[],
  evidence: Evidence,
  options: Formats,
  nearby: DateOrder | undefined,
): Interpretation | undefined {
  const given = FORMAT_KINDS.flatMap((kind) => (kinds.includes(kind) ? (options[kind] ?? []) : []));
  const spellings = kinds.flatMap((kind) => spellingsOf(kind) ?? []);
  const typeOf = (time: string): string =>
    ({ '': 'DATE', nanos: 'TIMESTAMP_NS', zone: ZONED, 'spaced zone': ZONED })[time] ?? 'TIMESTAMP';
  const type = commonDateType([...given.map((format) => format.type), ...spellings.map(({ time }) => typeOf(time))]);
  const mayBeVersions =
    spellings.some(({ date }) => date === VERSION_OR_DATE) && !spellings.some(({ date }) => date === SHORT_YEAR);
  if (!type || mayBeVersions) return undefined;
  const proven = provenOrders(kinds);
  const asked = givenOrder(options);
  // Dots are used with the day first.
  const isDotted = kinds.every((kind) => !orderOf(kind) || kind.includes('.'));
  const fallback = asked ?? nearby ?? (isDotted ? 'day' : undefined);
  const binding = asked && given.length > 0 ? [asked] : [];
  const orders = [...new Set([...proven, ...binding, ...(proven.length === 0 && fallback ? [fallback] : [])])];
  const [first, second] = orders[0] === 'month' ? ['%m', '%d'] : ['%d', '%m'];
  const formats = spellings
    .filter(({ date, time }) => date !== 'iso' || !['', 'h:m:s'].includes(time))
    .flatMap(({ date, time }) =>
      (DATE_SPELLINGS.get(date)?.formats ?? []).flatMap((day) =>
        (TIME_SPELLINGS.get(time)?.formats ?? []).map((rest) => day.replace('%1', first).replace('%2', second) + rest),
      ),
    );
  const all = [...new Set([...given.map(({ text }) => text), ...formats])];
  return {
    type,
    isPlain: all.length === 0,
    mayFail: given.length > 0,
    respell: (text) => respellDate(spellings.some(({ date }) => date === FOREIGN) ? translateMonth(text) : text, all),
    doubt: doubtAbout(kinds, evidence, orders),
  };
}
