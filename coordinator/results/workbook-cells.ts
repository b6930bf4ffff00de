import { isDateOrTimestamp, isOf, scalarOf } from '../../base/index.ts';
import { MAX_SHOWN_SCALE, STYLE } from './workbook-parts.ts';

/** Gives what follows `<c r="A1"`, for a value as the kernel prints it. */
export type CellWriter = (text: string) => string;

/** Excel turns the digits after these into zeros. */
const EXACT_DIGITS = 15;
const DAY_MS = 86_400_000;
const DAY_ZERO = Date.UTC(1899, 11, 30);
/** Excel counts a 29 February 1900, so programs disagree about the days before it. */
const FIRST_SAFE_DAY = 61;
const SMALLEST_NORMAL_DOUBLE = 2.2250738585072014e-308;

const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;' };
// XML cannot hold most control characters. They are written as `_x0001_`, so text that looks so is escaped too.
const SPECIAL = /[&<>\ufffe\uffff]|(?![\t\n\x7f-\x9f])\p{Cc}|_(?=x[\dA-Fa-f]{4}[_\p{Cc}\ufffe\uffff])/gu;

function escaped(character: string): string {
  return ENTITIES[character] ?? `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`;
}

/** A string cell is never evaluated. The quote prefix keeps it text even after someone has edited it. */
export function textCell(text: string, style: number = /^\p{L}/u.test(text) ? STYLE.plain : STYLE.quotedText): string {
  return ` s="${style}" t="inlineStr"><is><t xml:space="preserve">${text.replace(SPECIAL, escaped)}</t></is></c>`;
}

const numberCell = (value: string | number, style: number): string => ` s="${style}"><v>${value}</v></c>`;

function exactNumberWriter(scale: number): CellWriter {
  const style = scale > MAX_SHOWN_SCALE ? STYLE.plain : STYLE.fixed + scale;
  return (text) => {
    const digits = (scale > 0 ? text.replace(/0+$/, '') : text).replace('.', '').replace(/^-?0*/, '');
    return digits.length > EXACT_DIGITS ? textCell(text) : numberCell(text, style);
  };
}

function floatCell(text: string): string {
  const size = Math.abs(Number(text));
  const isHeld = size === 0 || (size >= SMALLEST_NORMAL_DOUBLE && size < 1e308);
  return isHeld ? numberCell(text, STYLE.plain) : textCell(text);
}

/** Excel has the years up to 9999, and no zones: an instant is the time on the clocks of the query's zone. */
function dateCell(text: string): string {
  const [, date, time, fraction] = /^(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d)(\.\d+)?(?:[-+][\d:]+)?)?$/.exec(text) ?? [];
  const days = (Date.parse(`${date}T${time ?? '00:00'}Z`) - DAY_ZERO + 1000 * Number(fraction ?? 0)) / DAY_MS;
  if (!date || days < FIRST_SAFE_DAY) return textCell(text);
  return numberCell(days, time ? STYLE.timestamp + (fraction ? 1 : 0) : STYLE.date);
}

function timeCell(text: string): string {
  const [time, fraction] = /^(?!24)\d\d:\d\d:\d\d(\.\d{1,3})?$/.exec(text) ?? [];
  if (!time) return textCell(text);
  return numberCell(Date.parse(`1970-01-01T${time}Z`) / DAY_MS, STYLE.time + (fraction ? 1 : 0));
}

/** A value that Excel cannot hold exactly is written as text. */
export function cellWriterFor(type: string): CellWriter {
  if (isOf(type, 'integer', 'bignum', 'decimal')) return exactNumberWriter(scalarOf(type, 'decimal')?.scale ?? 0);
  if (isOf(type, 'float')) return floatCell;
  if (type === 'BOOLEAN') return (text) => ` t="b"><v>${text === 'true' ? 1 : 0}</v></c>`;
  if (isDateOrTimestamp(type)) return dateCell;
  if (scalarOf(type, 'time')?.isZoned === false) return timeCell;
  return (text) => textCell(text);
}
