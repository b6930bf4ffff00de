import {
  addNumber,
  emptyRange,
  exponentPattern,
  fractionPatterns,
  integerPattern,
  type NumberRange,
  wholeDigits,
} from '../text/number-range.ts';
import { anyCase, anyOf, literal, whole } from '../text/patterns.ts';

interface Spelling {
  readonly matcher: RegExp;
  /** The decimal mark that it implies. */
  readonly mark?: '.' | ',';
  /** Matches some of the numbers in this spelling that would not change the column's type. */
  known(range: NumberRange): string[];
}

const INTEGER = '(?:0|[1-9]\\d*)';
const GAP = "[ '’\u00a0\u202f\u2009]";
const NOT_FINITE = anyOf(['nan', 'inf', 'infinity'].map(anyCase));
export const CURRENCY_SIGNS = '$€£¥￥₹₩₽₺₪₫₱฿₦₴';
const CURRENCY_CODES = 'USD|EUR|GBP|JPY|CHF|CNY|INR|AUD|CAD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RUB|BRL|MXN|ZAR|HKD|SGD|KRW';
const SIGN = `(?:US|AU?|CA?|NZ|HK|S|R|MX)\\$|[${CURRENCY_SIGNS}]`;
/** Without a space after it, a word such as `CAD` starts a code. */
const UNIT_BEFORE = `${SIGN}|(?:[Kk]r|Rs|Fr)\\.|(?:${CURRENCY_CODES}|[Kk]r|Rs|Rp|RM?)(?=[ \u00a0])|%(?= ?-?\\d)`;
const UNIT_AFTER = `${SIGN}|${CURRENCY_CODES}|kr\\.?|zł|Kč|Ft|lei|руб\\.?|원|円|元|%`;
const UNIT_KIND = 'in ';

/** The currency or the percent sign that a kind stands for. */
export const unitsOf = (kinds: readonly string[]): string[] =>
  kinds.flatMap((kind) => (kind.startsWith(UNIT_KIND) ? kind.slice(UNIT_KIND.length) : []));

/** `groups` or more groups of three digits, and a fraction if there is a `point`. */
function grouped(separator: string, groups: number, point?: string): Pick<Spelling, 'matcher' | 'known'> {
  const start = `[1-9]\\d{0,2}(?:${separator}\\d{3})`;
  return {
    matcher: whole(`${start}{${groups},}${point ? `${point}\\d+` : ''}`),
    known: (range) => {
      const most = Math.floor(Math.min(wholeDigits(range), 15 - (point ? range.scale : 0)) / 3) - 1;
      return most < groups ? [] : [`${start}{${groups},${most}}${point ? `${point}\\d{1,${range.scale}}` : ''}`];
    },
  };
}

const fixed = (pattern: string): Spelling => ({ matcher: whole(pattern), known: () => [pattern] });
const rare = (pattern: string): Spelling => ({ matcher: whole(pattern), known: () => [] });

type Marked = Record<'fraction' | 'exponent' | 'groups' | 'groupsAndFraction' | 'gaps' | 'padded' | 'tariff', Spelling>;

function withMark(mark: '.' | ','): Marked {
  const [point, separator] = mark === '.' ? ['\\.', ','] : [',', '\\.'];
  const exponent = `${INTEGER}${point}\\d*[eE][+-]?\\d{1,3}`;
  const padded = (start: string, known: string): Spelling => ({
    mark,
    matcher: whole(`(?:${start})${point}\\d+`),
    known: (range) => (range.scale > 6 ? [] : [`${known}${point}\\d{1,${range.scale}}`]),
  });
  return {
    padded: padded('0\\d{4,}|00\\d\\d', '0\\d{3,8}'),
    tariff: padded('0\\d{3}', '0[1-9]\\d\\d'),
    fraction: { mark, matcher: whole(`${INTEGER}?${point}\\d+`), known: (range) => fractionPatterns(range, point) },
    exponent: { mark, matcher: whole(exponent), known: (range) => [exponentPattern(range, point)] },
    groups: { mark, ...grouped(separator, 2) },
    groupsAndFraction: { mark, ...grouped(separator, 1, point) },
    gaps: { mark, ...grouped(GAP, 1, point) },
  };
}

const [POINT, COMMA] = [withMark('.'), withMark(',')];

/** The first that matches is a number's spelling. */
export const NUMBER_SPELLINGS: ReadonlyMap<string, Spelling> = new Map<string, Spelling>([
  ['integer', { matcher: whole(INTEGER), known: (range) => [integerPattern(range)] }],
  // These two are fractions or thousands, as the other values show.
  ['1.234', fixed('[1-9]\\d{0,2}\\.\\d{3}')],
  ['1,234', fixed('[1-9]\\d{0,2},\\d{3}')],
  ['1.5', POINT.fraction],
  ['1,5', COMMA.fraction],
  ['1.5e3', POINT.exponent],
  ['1,5e3', COMMA.exponent],
  ['1e+3', { matcher: whole(`${INTEGER}[eE][+-]\\d{1,3}`), known: () => ['\\d[eE][+-]\\d\\d?'] }],
  ['1e3', { matcher: whole('[1-9]\\d*[eE]\\d{1,3}'), known: () => ['[1-9]\\d{0,5}[eE]\\d\\d?'] }],
  ['1,234,567', POINT.groups],
  ['1.234.567', COMMA.groups],
  ['1,234.5', POINT.groupsAndFraction],
  ['1.234,5', COMMA.groupsAndFraction],
  ['1 234.5', POINT.gaps],
  ['1 234,5', COMMA.gaps],
  ['1 234', grouped(' ', 1)],
  ["1'234", grouped(GAP.replace(' ', ''), 1)],
  ['1,23,456', { mark: '.', ...rare('[1-9]\\d?(?:,\\d\\d)+,\\d{3}(?:\\.\\d+)?') }],
  // Ranks end with a point whatever the decimal mark.
  ['1.', fixed('(?:0|[1-9]\\d{0,8})\\.')],
  [
    '1.5D+3',
    { mark: '.', matcher: whole('\\d?\\.\\d*[dD][+-]\\d{1,3}'), known: () => ['\\d\\.\\d{1,14}[dD][+-]\\d\\d?'] },
  ],
  // With fewer zeros, these are codes: 003.1 of a disease, and 0101.21 of a tariff.
  ['00001.5', POINT.padded],
  ['00001,5', COMMA.padded],
  ['0101.5', POINT.tariff],
  ['0101,5', COMMA.tariff],
  ['nan', fixed(NOT_FINITE)],
]);

/** What may stand before and after the digits, besides a plain minus. */
const DECORATIONS: ReadonlyMap<string, readonly [string, string]> = new Map<string, [string, string]>([
  ['long minus', ['[−–]', '']],
  ['brackets', ['\\(', '\\)']],
  ['trailing minus', ['', '-']],
  ['credit', ['', ' ?C[Rr]']],
  ['debit', ['', ' ?D[Rr]']],
]);

const SIGN_KINDS: Readonly<Record<string, string>> = { '+': 'plus', '−': 'long minus', '–': 'long minus' };

/** As East Asian keyboards type them. */
export const WIDE_SIGNS = '０１２３４５６７８９．，－';
const [WIDE_DIGIT, WIDE_SIGN] = [/[０-９]/, new RegExp(`[${WIDE_SIGNS}]`, 'g')];

/** As in `40,-` and `Fr. 5.–`. */
export const NO_CENTS = /(\d[.,])(?:--?|–)/;

const GAPS = '[ \u00a0\u202f]*';
const DECORATED = new RegExp(
  `^(\\()?([-+−–])?(?:(${UNIT_BEFORE})${GAPS}([-(])?)?(.+?)(-)?(?:${GAPS}(${UNIT_AFTER}))?(\\))?$`,
);

/** The names of a number's spelling and decorations, with the number added to the range. None for other text. */
export function numberKinds(value: string, range: NumberRange): string[] | undefined {
  if (WIDE_DIGIT.test(value)) {
    const narrow = value.replace(WIDE_SIGN, (sign) => sign.normalize('NFKC'));
    return numberKinds(narrow, range)?.concat('wide');
  }
  if (NO_CENTS.test(value)) return numberKinds(value.replace(NO_CENTS, '$0100'), range)?.concat('dash for cents');
  const [, amount, side] = /[Rr]$/.test(value) ? (/^([^-−–(]*\d) ?([CD])[Rr]$/.exec(value) ?? []) : [];
  if (amount) return numberKinds(amount, range)?.with(1, side === 'C' ? 'credit' : 'debit');
  const parts = value.length > 500 ? null : DECORATED.exec(value);
  if (!parts) return undefined;
  const [, outerOpen, sign, before, inner, body = '', trailingMinus, after, close] = parts;
  const signs = [outerOpen, sign, inner, trailingMinus].filter(Boolean).length;
  const open = outerOpen ?? (inner === '(' ? inner : undefined);
  const unit = before ?? after;
  if (signs > 1 || !open !== !close || (before && after)) return undefined;
  for (const [name, { matcher, mark }] of NUMBER_SPELLINGS) {
    if (!matcher.test(body)) continue;
    if (name === 'nan' && value.replace(/^[-+]/, '') !== body) return undefined;
    if (unit === '%' && /[de]/i.test(body)) return undefined;
    const digits = body
      .replace(/d/i, 'e')
      .replace(mark === '.' ? /[^\de.+-]/gi : mark === ',' ? /[^\de,+-]/gi : /[^\da-z+-]/gi, '');
    addNumber(range, `${signs > 0 && sign !== '+' ? '-' : ''}${digits.replace(',', '.')}`);
    const decoration = open ? 'brackets' : trailingMinus ? 'trailing minus' : SIGN_KINDS[sign ?? ''];
    // Telephone numbers start with a plus, and are longer than signed changes are.
    if (decoration === 'plus' && !mark && /^\d{7,}$/.test(digits)) return undefined;
    return [name, decoration ?? 'bare', unit ? UNIT_KIND + unit : 'no unit'];
  }
  return undefined;
}

export function knownNumbers(kinds: readonly string[], range: NumberRange): string[] {
  const bodies = kinds.flatMap((kind) => NUMBER_SPELLINGS.get(kind)?.known(range) ?? []);
  if (bodies.length === 0) return [];
  const finite = bodies.filter((body) => body !== NOT_FINITE);
  const amount = anyOf(finite);
  const patterns = kinds.includes('bare') && kinds.includes('no unit') ? [`-?${anyOf(bodies)}`] : [];
  for (const unit of unitsOf(kinds)) {
    // `CAD5` is no amount.
    const forms = [`${unit}1`, `${unit} 1`, `1${unit}`, `1 ${unit}`, `1\u00a0${unit}`];
    const valid = forms.filter((form) => numberKinds(form, emptyRange()));
    patterns.push(...valid.map((form) => `-?${form.split('1').map(literal).join(amount)}`));
  }
  for (const [name, [before, after]] of kinds.includes('no unit') ? DECORATIONS : []) {
    if (kinds.includes(name)) patterns.push(`${before}${amount}${after}`);
  }
  return patterns;
}
