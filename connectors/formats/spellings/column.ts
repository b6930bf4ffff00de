import { isNumber, isOf, quoteText, scalarOf } from '../../../base/index.ts';
import { type CastSite, checkedCast } from '../text/checked-cast.ts';
import { badLine, excerpt } from '../text/errors.ts';
import { mergeRanges, numberType, wholeDigits } from '../text/number-range.ts';
import { anyOf, literal } from '../text/patterns.ts';
import { interpretClocks, isClockKind } from './clock.ts';
import { commonDateType, interpretDates, isDateKind } from './date-column.ts';
import { BOUND, type Evidence, type Formats, isBare, MISSING, valueKinds } from './evidence.ts';
import type { DecimalMark, Doubt, Habits, Interpretation } from './interpretation.ts';
import { interpretNumbers, isNumberKind } from './number-column.ts';
import { isOutline } from './outline.ts';

/** The options that say how values are spelled. */
export interface SpellingOptions extends Formats {
  readonly decimalMark?: DecimalMark | undefined;
  /** Absent in a format that has no option `nullstr`. */
  readonly nulls?: readonly string[] | undefined;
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
  declared !== undefined && (isNumber(declared) || isOf(declared, 'date', 'time', 'timestamp'));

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
  const { error, [BOUND]: bound, ...others } = evidence.kinds;
  const stray = error ?? bound;
  if (stray && !declared) {
    const rest = interpret({ ...evidence, kinds: others }, file, options, declared);
    if (!rest.range && (bound || (rest.type ?? 'VARCHAR') === 'VARCHAR')) return asWritten('VARCHAR');
    const nulls = [...new Set(['', ...(options.nulls ?? []), stray.value])];
    const advice = 'nulls' in options ? `nullstr => [${nulls.map(quoteText).join(', ')}]` : undefined;
    const problem = error ? 'is the error of a formula' : 'is a limit among numbers';
    return { ...rest, doubt: { ...stray, problem, advice } };
  }
  // With a declared type, values of any other kind fail when they are cast.
  const wantsNumbers = declared !== undefined && isNumber(declared);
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
  const { precision = 0, scale = -1 } =
    scalarOf({ INTEGER: 'DECIMAL(9,0)', BIGINT: 'DECIMAL(18,0)' }[type] ?? type, 'decimal') ?? {};
  return !range.floating && range.scale <= scale && wholeDigits(range) <= precision - scale;
}
