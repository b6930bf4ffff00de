import { isNumber, isOf, quoteText } from '../../../base/index.ts';
import { mergeRanges, numberType } from '../text/number-range.ts';
import { interpretClocks, isClockKind } from './clock.ts';
import { commonDateType, interpretDates, isDateKind, provenOrders } from './date-column.ts';
import { BOUND, type Evidence, type Habits, type Interpretation, NO_SUCH_DAY, valueKinds } from './evidence.ts';
import { interpretNumbers, isNumberKind, provenMarks } from './number-column.ts';
import { declaredType, type SpellingOptions, type TypingOptions } from './options.ts';
import { isOutline } from './outline.ts';

/** Whether a column of this declared type is read by its spellings, even beside text. */
export const hasSpellings = (declared: string | undefined): boolean =>
  declared !== undefined && (isNumber(declared) || isOf(declared, 'date', 'time', 'timestamp'));

const asWritten = (type?: string): Interpretation => ({ type, isPlain: true, respell: (text) => text });

/** An interpretation, with what it was made from. */
export type Interpreted = Interpretation & { evidence: Evidence; nulls: readonly string[]; isDeclared: boolean };

export function interpret(evidence: Evidence, file: Habits, options: SpellingOptions, declared?: string): Interpreted {
  return { ...judge(evidence, file, options, declared), evidence, nulls: options.nulls ?? [], isDeclared: !!declared };
}

function judge(evidence: Evidence, file: Habits, options: SpellingOptions, declared?: string): Interpretation {
  const { error, [BOUND]: bound, [NO_SUCH_DAY]: day, ...others } = evidence.kinds;
  const stray = error ?? bound ?? day;
  if (stray && !declared) {
    const rest = judge({ ...evidence, kinds: others }, file, options, declared);
    // The dates may all be in other files, or in a sheet's other cells.
    const fits = day
      ? !bound && !rest.range && (!rest.type || isOf(rest.type, 'date', 'timestamp'))
      : rest.range || (!bound && (rest.type ?? 'VARCHAR') !== 'VARCHAR');
    if (!fits) return asWritten('VARCHAR');
    const nulls = [...new Set(['', ...(options.nulls ?? []), stray.value])].filter((text) => text !== '\\N');
    const advice = 'nulls' in options ? `nullstr => [${nulls.map(quoteText).join(', ')}]` : undefined;
    const problem = error
      ? 'is the error of a formula'
      : bound
        ? 'is a limit among numbers'
        : 'is a date that does not exist';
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

/** The type that holds the values of all these interpretations. */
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

/** The habits that these columns prove. Columns of text prove nothing. */
export function habitsOf(evidence: readonly Pick<Evidence, 'kinds'>[], otherwise: Habits = {}): Habits {
  const columns = evidence.map(valueKinds);
  const numbers = columns.filter((kinds) => kinds.every(isNumberKind));
  const marks = provenMarks(numbers.flat());
  const orders = provenOrders(columns.filter((kinds) => kinds.every(isDateKind)).flat());
  const only = <T>(found: T[], fallback: T | undefined): T | undefined =>
    found.length > 1 ? undefined : (found[0] ?? fallback);
  const groups = (kinds: readonly string[]): boolean =>
    kinds.includes('1.234,5') ||
    (kinds.includes('1.234') && kinds.some((kind) => ['integer', '1,5', '1.234.567'].includes(kind)));
  return {
    mark: only(marks, otherwise.mark),
    order: only(orders, otherwise.order),
    delimiter: otherwise.delimiter,
    hasBothMarks: marks.length > 1,
    groupsWithPoints: otherwise.groupsWithPoints || numbers.some(groups),
  };
}

/** One column's values in one file. */
export interface Values {
  readonly evidence: Evidence;
  /** Of the file. */
  readonly habits: Habits;
}

/** The type that holds a column's values in all files. */
export function typeOfValues(name: string, files: readonly Values[], options: TypingOptions): string {
  return (
    declaredType(options, name) ?? commonType(files.map(({ evidence, habits }) => interpret(evidence, habits, options)))
  );
}
