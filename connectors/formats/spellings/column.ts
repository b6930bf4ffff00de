import { quoteText } from '../../../base/index.ts';
import { type CastSite, checkedCast } from '../text/checked-cast.ts';
import { badLine, type Example, excerpt } from '../text/errors.ts';
import { mergeRanges, type NumberRange, numberType, wholeDigits } from '../text/number-range.ts';
import { anyOf, literal } from '../text/patterns.ts';
import { interpretClocks, isClockKind } from './clock.ts';
import { commonDateType, interpretDates, isDateKind } from './date-column.ts';
import { type Evidence, type Formats, isBare, MISSING, valueKinds } from './evidence.ts';
import type { Habits } from './habits.ts';
import { type DecimalMark, interpretNumbers, isNumberKind } from './number-column.ts';
import { isOutline } from './outline.ts';

/** The options that say how values are spelled. */
export interface SpellingOptions extends Formats {
  readonly decimalMark?: DecimalMark | undefined;
}

/** Why a column cannot be read without a guess. */
export interface Doubt extends Example {
  /** Follows the value in a sentence. */
  readonly problem: string;
  /** The options that settle it, or the type to declare. With neither, the file must be mended. */
  readonly advice?: string | undefined;
  readonly type?: string;
}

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

/** Whether a column of this declared type is read by its spellings, even beside text. */
export const hasSpellings = (declared: string | undefined): boolean =>
  /INT$|INTEGER$|^(DECIMAL|DOUBLE|FLOAT|DATE|TIME)/.test(declared ?? '');

/** What the values of one column of one file are. With neither `type` nor `range`, all are missing. */
export interface Interpretation {
  readonly type?: string;
  readonly range?: NumberRange;
  /** Of numbers: their currency, `%`, or nothing. */
  readonly unit?: string;
  readonly outline?: readonly string[] | undefined;
  /** Whether the values are spelled as the kernel spells them. */
  readonly isPlain: boolean;
  /** Whether inspection has not checked every value in full. */
  readonly mayFail?: boolean;
  /** SQL that turns trimmed text into the kernel's spelling. */
  respell(text: string): string;
  readonly doubt?: Doubt | undefined;
}

const asWritten = (type?: string): Interpretation => ({
  ...(type && { type }),
  isPlain: true,
  respell: (text) => text,
});

export function interpret(
  evidence: Evidence,
  file: Habits & { readonly delimiter?: string },
  options: SpellingOptions,
  declared: string | undefined,
): Interpretation {
  const { error, ...others } = evidence.kinds;
  if (error && !declared) {
    const rest = interpret({ ...evidence, kinds: others }, file, options, declared);
    if (!rest.range && (rest.type ?? 'VARCHAR') === 'VARCHAR') return asWritten('VARCHAR');
    const advice = `nullstr => ['', ${quoteText(error.value)}]`;
    return { ...rest, doubt: { ...error, problem: 'is the error of a formula', advice } };
  }
  // With a declared type, values of any other kind fail when they are cast.
  const wantsNumbers = /INT(EGER)?$|^(DECIMAL|DOUBLE|FLOAT)/.test(declared ?? '');
  const isWanted = (kind: string): boolean =>
    !declared || (wantsNumbers ? isNumberKind(kind) : declared === 'TIME' ? isClockKind(kind) : isDateKind(kind));
  let kinds = valueKinds(evidence).filter(isWanted);
  if (kinds.includes('integer'))
    kinds = kinds.filter((kind) => !isDateKind(kind) || /\D/.test(evidence.kinds[kind]?.value ?? ''));
  const [first] = kinds;
  if (first === undefined) return asWritten();
  if (kinds.length === 1 && first === 'boolean') return asWritten('BOOLEAN');
  if (kinds.every(isClockKind)) return interpretClocks(kinds, evidence, declared !== undefined) ?? asWritten('VARCHAR');
  const hints = { ...file, given: options.decimalMark, declared: wantsNumbers };
  if (kinds.every(isNumberKind)) return interpretNumbers(kinds, evidence, hints) ?? asWritten('VARCHAR');
  const dates = kinds.filter((kind) => kind !== 'longest fraction');
  return (dates.every(isDateKind) && interpretDates(dates, evidence, options, file.order)) || asWritten('VARCHAR');
}

/** The type that holds a column's values in all files. */
export function commonType(interpretations: readonly Interpretation[]): string {
  const ranges = interpretations.flatMap(({ range }) => range ?? []);
  const types = [...new Set(interpretations.flatMap(({ type }) => type ?? []))];
  if (ranges.length > 0) {
    const numbers = interpretations.filter(({ range }) => range);
    const units = new Set(numbers.map(({ unit }) => unit));
    const isOneUnit = units.size === 1 || (units.size === 2 && units.has('') && !units.has('%'));
    const isLabels =
      numbers.length > 1 &&
      numbers.every(({ outline }) => outline) &&
      isOutline(numbers.flatMap(({ outline = [] }) => outline));
    return types.length > 0 || !isOneUnit || isLabels ? 'VARCHAR' : numberType(ranges.reduce(mergeRanges));
  }
  if (types.length === 2 && types.includes('TIME') && types.includes('INTERVAL')) return 'INTERVAL';
  return (types.length > 1 ? commonDateType(types) : types[0]) ?? 'VARCHAR';
}

export interface Conversion {
  /** The type in which the kernel's reader gives the field. */
  readonly readAs: string;
  readonly sql: string;
}

export function convert(
  field: string,
  column: { readonly type: string; readonly isDeclared: boolean },
  found: { readonly evidence: Evidence; readonly interpretation: Interpretation; readonly nulls: readonly string[] },
  site: CastSite,
): Conversion {
  const { type } = column;
  const { evidence, interpretation, nulls } = found;
  const isSafe = !column.isDeclared || holdsUnchanged(type, interpretation, evidence);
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
function holdsUnchanged(type: string, interpretation: Interpretation, evidence: Evidence): boolean {
  const { range } = interpretation;
  const kinds = valueKinds(evidence);
  if (!range) return interpretation.type === type && kinds.every(isDateKind);
  if (!kinds.every(isNumberKind)) return false;
  if (type === 'DOUBLE') return !range.beyondDouble;
  const [, precision, scale] = (
    /^DECIMAL\((\d+),(\d+)/.exec({ INTEGER: 'DECIMAL(9,0', BIGINT: 'DECIMAL(18,0' }[type] ?? type) ?? []
  ).map(Number);
  return !range.floating && range.scale <= (scale ?? -1) && wholeDigits(range) <= (precision ?? 0) - (scale ?? 0);
}
