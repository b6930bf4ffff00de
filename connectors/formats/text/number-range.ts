import { anyOf } from './patterns.ts';
import { isInNumber, isRoundedDouble } from './rounded-double.ts';

/** What a type must hold to keep a column's numbers unchanged. */
export interface NumberRange {
  /** The most digits seen before and after the point. */
  digits: number;
  scale: number;
  beyondBigint: boolean;
  /** Some number has more digits than a DOUBLE keeps. */
  beyondDouble: boolean;
  /** Some number has an exponent, or is NaN or infinite. */
  floating: boolean;
  /** How many numbers of over 15 digits were exactly a DOUBLE as programs print it. */
  printedDoubles: number;
}

const DOUBLE_DIGITS = 15;
const PRINTED_DOUBLE_DIGITS = 17;
const DECIMAL_DIGITS = 38;
// Products of DECIMALs with a longer fraction soon overflow, so those columns are DOUBLE where that loses nothing.
const MAX_PREFERRED_SCALE = 4;
// After so many printed DOUBLEs, patterns for long numbers pay.
const USUAL_DOUBLES = 100;
// Before the point of such a DOUBLE.
const USUAL_DIGITS = 6;
/** Of a number of 16 digits and a point. */
const LONG_LENGTH = DOUBLE_DIGITS + 2;

export function emptyRange(): NumberRange {
  return { digits: 0, scale: 0, beyondBigint: false, beyondDouble: false, floating: false, printedDoubles: 0 };
}

export function mergeRanges(a: NumberRange, b: NumberRange): NumberRange {
  return {
    digits: Math.max(a.digits, b.digits),
    scale: Math.max(a.scale, b.scale),
    beyondBigint: a.beyondBigint || b.beyondBigint,
    beyondDouble: a.beyondDouble || b.beyondDouble,
    floating: a.floating || b.floating,
    printedDoubles: a.printedDoubles + b.printedDoubles,
  };
}

const significantDigits = (text: string): string => text.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '');

/** Adds a number in JSON's spelling, and tells whether it is unchanged by a pass through a DOUBLE. */
export function addNumber(range: NumberRange, text: string): boolean {
  const point = text.indexOf('.');
  const floating = /[a-z]/i.test(text);
  const digits = floating ? 0 : (point < 0 ? text.length : point) - (text[0] === '-' ? 1 : 0);
  const scale = floating || point < 0 ? 0 : text.length - point - 1;
  range.floating ||= floating;
  range.digits = Math.max(range.digits, digits);
  range.scale = Math.max(range.scale, scale);
  if (!floating && digits + scale <= DOUBLE_DIGITS) return true;
  if (digits > 18) range.beyondBigint ||= digits > 19 || point >= 0 || BigInt.asIntN(64, BigInt(text)) !== BigInt(text);
  if (digits > DOUBLE_DIGITS || text.length > 400) range.beyondDouble = true;
  if (text.length > 400) return false;
  const wanted = significantDigits(text);
  if (wanted === '') return true;
  const value = Number(text);
  const isShortest = significantDigits(String(value)) === wanted;
  const mayBePadded = (floating || scale > 9) && wanted.length >= PRINTED_DOUBLE_DIGITS - 1 && wanted.length <= 100;
  const isDouble = isShortest || (mayBePadded && significantDigits(value.toPrecision(wanted.length)) === wanted);
  if (!isDouble) range.beyondDouble = true;
  else if (wanted.length > DOUBLE_DIGITS && (floating || scale > 9)) range.printedDoubles++;
  return isDouble;
}

/** The digits before the point that the type allows for. The headroom spares a second look at growing numbers. */
export function wholeDigits({ digits }: NumberRange): number {
  return digits > 36 ? digits : Math.max(9, 3 * Math.ceil(digits / 3));
}

export function numberType(range: NumberRange): string {
  const { scale, beyondDouble } = range;
  if (range.floating || (scale > MAX_PREFERRED_SCALE && !beyondDouble)) return beyondDouble ? 'VARCHAR' : 'DOUBLE';
  if (scale === 0 && !range.beyondBigint) return 'BIGINT';
  const precision = wholeDigits(range) + scale;
  if (precision > DECIMAL_DIGITS) return 'VARCHAR';
  return scale === 0 ? 'HUGEINT' : `DECIMAL(${precision > 18 ? DECIMAL_DIGITS : 18},${scale})`;
}

const upTo = (digits: number): string => `(?:0|[1-9]\\d{0,${Math.min(digits, DECIMAL_DIGITS) - 1}})`;

/** Whether the patterns also match numbers of 16 and 17 digits, each of which must still be shown to be a DOUBLE. */
export const hasLongDoubles = (range: NumberRange): boolean =>
  range.printedDoubles >= USUAL_DOUBLES && !range.beyondDouble;

/** Whether each long number with a point in this part of a text is a DOUBLE as programs print one. */
export function holdsOnlyDoubles(text: string, start: number, end: number): boolean {
  // A long number covers one of every so many characters.
  for (let at = start + LONG_LENGTH - 1; at < end; at += LONG_LENGTH) {
    if (!isInNumber(text.charCodeAt(at))) continue;
    let first = at;
    while (first > start && isInNumber(text.charCodeAt(first - 1))) first--;
    while (at < end && isInNumber(text.charCodeAt(at))) at++;
    if (at - first < LONG_LENGTH) continue;
    const exponent = text[at] === 'e' || text[at] === 'E' ? /^.[+-]?\d+/.exec(text.slice(at, end))?.[0] : undefined;
    if (!exponent && isRoundedDouble(text, first, at)) continue;
    const number = text.slice(first, at) + (exponent ?? '');
    const range = emptyRange();
    if (number.includes('.') && (!addNumber(range, number) || range.beyondDouble)) return false;
  }
  return true;
}

/** Whether a value that the patterns match needs a closer look. */
export const isOtherLongNumber = (value: string, range: NumberRange): boolean =>
  value.length > DOUBLE_DIGITS + 1 && hasLongDoubles(range) && String(Number(value)) !== value;

const knownDigits = (range: NumberRange, point: string): number =>
  point !== ',' && hasLongDoubles(range) ? PRINTED_DOUBLE_DIGITS : DOUBLE_DIGITS;

// The patterns match numbers without a sign that would not change the range's type.

export function integerPattern(range: NumberRange): string {
  return range.digits < 19 || range.beyondBigint ? upTo(wholeDigits(range)) : anyOf([upTo(18), '[1-8]\\d{18}']);
}

export function fractionPatterns(range: NumberRange, point: string): string[] {
  const { scale } = range;
  if (scale === 0) return [];
  if (wholeDigits(range) + scale <= DOUBLE_DIGITS) return [`${upTo(wholeDigits(range))}${point}\\d{1,${scale}}`];
  const limit = knownDigits(range, point);
  const patterns: string[] = [];
  for (let zeros = 0; zeros < Math.min(scale, 5) && (zeros === 0 || scale > limit); zeros++) {
    patterns.push(`0${point}${'0'.repeat(zeros)}\\d{1,${Math.min(limit, scale - zeros)}}`);
  }
  for (let digits = 1; digits <= Math.min(Math.max(range.digits, USUAL_DIGITS), DOUBLE_DIGITS - 1); digits++) {
    const room = digits > USUAL_DIGITS ? DOUBLE_DIGITS : limit;
    patterns.push(`[1-9]\\d{${digits - 1}}${point}\\d{1,${Math.min(scale, room - digits)}}`);
  }
  return patterns;
}

export function exponentPattern(range: NumberRange, point: string): string {
  return `\\d(?:${point}\\d{1,${knownDigits(range, point) - 1}}[eE][+-]?|[eE][+-])\\d\\d?`;
}
