import { type Column, quoteText, scalarOf } from '../../../base/index.ts';
import { fitsType } from '../../casts/fits-type.ts';
import { badLine, type Example, excerpt } from '../text/errors.ts';
import { wholeDigits } from '../text/number-range.ts';
import { anyOf, literal } from '../text/patterns.ts';
import { type Interpreted, interpret, type Values } from './column.ts';
import { isDateKind } from './date-column.ts';
import { type Doubt, examplesOf, isBare, MISSING, valueKinds } from './evidence.ts';
import { isNumberKind } from './number-column.ts';
import { declaredType, type TypingOptions } from './options.ts';

/** What to do about a doubt. Every reader of spelled values has the option `types`. */
export function adviceFor({ advice, type }: Doubt, column: string): string {
  const declare = (name: string): string => `types => {${quoteText(column)}: '${name}'}`;
  const settling = type ? declare(type) : advice;
  return `${settling ? `Pass ${settling}` : 'Mend the file'}, or read it as text with ${declare('VARCHAR')}`;
}

export function doubtfulValue(location: string, column: string, doubt: Doubt): Error {
  const message = `in column '${column}', ${excerpt(doubt.value)} ${doubt.problem}. ${adviceFor(doubt, column)}`;
  return badLine(location, doubt.line, message);
}

export interface CastSite {
  readonly location: string;
  readonly column: string;
  /** Values whose lines are known. */
  readonly examples?: readonly Example[];
}

function misfitError(original: string, type: string, { location, column, examples = [] }: CastSite): string {
  const lines = examples.map(({ value, line }) => `WHEN ${quoteText(value)} THEN ', line ${line}'`);
  const parts = [
    quoteText(`Cannot read '${location}'`),
    lines.length > 0 ? `CASE trim(${original}) ${lines.join(' ')} ELSE '' END` : "''",
    `': "' || left(${original}, 60)`,
    quoteText(`" in column '${column}' does not fit the type ${type}`),
  ];
  return `error(${parts.join(' || ')})`;
}

/** Casts `text`, which is `original` in the kernel's spelling, and fails unless the type holds the value as it is. */
export function checkedCast(original: string, text: string, type: string, site: CastSite): string {
  if (type === 'VARCHAR') return original;
  return `CASE WHEN ${text} IS NULL THEN NULL
    WHEN ${fitsType(text, type)} THEN TRY_CAST(${text} AS ${type})
    ELSE ${misfitError(original, type, site)} END`;
}

export interface Conversion {
  /** The type in which the kernel's reader gives the field. */
  readonly readAs: string;
  readonly sql: string;
}

export function convert(field: string, type: string, interpretation: Interpreted, site: CastSite): Conversion {
  const { evidence, nulls, isDeclared } = interpretation;
  const isSafe = !isDeclared || holdsUnchanged(type, interpretation);
  if (type === 'VARCHAR' || (isSafe && isBare(evidence) && interpretation.isPlain)) return { readAs: type, sql: field };
  const has = (...kinds: string[]): boolean =>
    !['JSON', 'BLOB'].includes(type) && kinds.some((kind) => kind in evidence.kinds);
  // Inspection may have stopped looking at the column after its first text.
  let text = has('padded', 'text') ? `trim(${field}, ' ')` : field;
  if (has('missing', 'null', 'text')) {
    const missing = quoteText(anyOf([MISSING, ...nulls.map(literal)]));
    text = `CASE WHEN NOT regexp_full_match(${text}, ${missing}) THEN ${text} END`;
  }
  text = interpretation.respell(text);
  const isChecked = isSafe && !interpretation.mayFail;
  return { readAs: 'VARCHAR', sql: isChecked ? `CAST(${text} AS ${type})` : checkedCast(field, text, type, site) };
}

/** Whether inspection has already shown that a declared type holds every value. */
function holdsUnchanged(type: string, { range, evidence, type: found }: Interpreted): boolean {
  const kinds = valueKinds(evidence);
  if (!range) return found === type && kinds.every(isDateKind);
  if (!kinds.every(isNumberKind)) return false;
  if (type === 'DOUBLE') return !range.beyondDouble;
  const { precision = 0, scale = -1 } =
    scalarOf({ INTEGER: 'DECIMAL(9,0)', BIGINT: 'DECIMAL(18,0)' }[type] ?? type, 'decimal') ?? {};
  return !range.floating && range.scale <= scale && wholeDigits(range) <= precision - scale;
}

/** How a file's text becomes the column's type. Throws if that would take a guess. */
export function convertValues(
  text: string,
  { name, type }: Column,
  { evidence, habits, location }: Values & { readonly location: string },
  options: TypingOptions,
  declared = declaredType(options, name),
): Conversion {
  const interpretation = interpret(evidence, habits, options, declared);
  if (interpretation.doubt && type !== 'VARCHAR') throw doubtfulValue(location, name, interpretation.doubt);
  return convert(text, type, interpretation, { location, column: name, examples: examplesOf(evidence) });
}

/** For a reader that gives every value as text. */
export const conversionOf: (...given: Parameters<typeof convertValues>) => string = (text, column, ...rest) =>
  `CAST(${convertValues(text, column, ...rest).sql} AS ${column.type})`;
