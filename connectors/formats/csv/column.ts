import { quoteText } from '../../../kernel/index.ts';
import { type CastSite, checkedCast } from '../text/checked-cast.ts';
import { mergeRanges, type NumberRange, numberType, wholeDigits } from '../text/number-range.ts';
import { anyOf, literal } from '../text/patterns.ts';
import { commonDateType, type DateOrder, interpretDates, isDateKind } from './date-column.ts';
import { type Evidence, MISSING } from './evidence.ts';
import { type DecimalMark, interpretNumbers, isNumberKind } from './number-column.ts';
import type { CsvOptions } from './options.ts';

/** Why a column cannot be read without a guess. */
export interface Doubt {
  readonly line: number;
  readonly problem: string;
  readonly advice: string;
}

/** What the values of one column of one file are. With neither `type` nor `range`, all are missing. */
export interface Interpretation {
  readonly type?: string;
  readonly range?: NumberRange;
  /** Whether the values are spelled as the kernel spells them. */
  readonly isPlain: boolean;
  /** Whether inspection has not checked every value in full. */
  readonly mayFail?: boolean;
  /** SQL that turns trimmed text into the kernel's spelling. */
  respell(text: string): string;
  readonly doubt?: Doubt | undefined;
}

/** What the rest of the file, or of the table, shows of the way in which it was written. */
export interface Habits {
  readonly mark?: DecimalMark | undefined;
  readonly order?: DateOrder | undefined;
}

const asWritten = (type?: string): Interpretation => ({
  ...(type && { type }),
  isPlain: true,
  respell: (text) => text,
});

const UNTELLING = ['missing', 'null', 'padded'];

export const valueKinds = ({ kinds }: Evidence): string[] =>
  Object.keys(kinds).filter((kind) => !UNTELLING.includes(kind));

export function interpret(
  evidence: Evidence,
  file: Habits & { readonly delimiter: string },
  options: CsvOptions,
  declared: string | undefined,
): Interpretation {
  // With a declared type, values of any other kind fail when they are cast.
  const wantsNumbers = /INT(EGER)?$|^(DECIMAL|DOUBLE|FLOAT)/.test(declared ?? '');
  const isWanted = (kind: string): boolean => !declared || (wantsNumbers ? isNumberKind(kind) : isDateKind(kind));
  let kinds = valueKinds(evidence).filter(isWanted);
  if (kinds.includes('integer'))
    kinds = kinds.filter((kind) => !isDateKind(kind) || /\D/.test(evidence.kinds[kind]?.value ?? ''));
  const [first] = kinds;
  if (first === undefined) return asWritten();
  if (kinds.length === 1 && (first === 'boolean' || first === 'time')) return asWritten(first.toUpperCase());
  const hints = { given: options.decimalMark, nearby: file.mark, delimiter: file.delimiter, declared: wantsNumbers };
  if (kinds.every(isNumberKind)) return interpretNumbers(kinds, evidence, hints) ?? asWritten('VARCHAR');
  const dates = kinds.filter((kind) => kind !== 'longest fraction');
  return (dates.every(isDateKind) && interpretDates(dates, evidence, options, file.order)) || asWritten('VARCHAR');
}

/** The type that holds a column's values in all files. */
export function commonType(interpretations: readonly Interpretation[]): string {
  const ranges = interpretations.flatMap(({ range }) => range ?? []);
  const types = [...new Set(interpretations.flatMap(({ type }) => type ?? []))];
  if (ranges.length > 0) return types.length > 0 ? 'VARCHAR' : numberType(ranges.reduce(mergeRanges));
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
  const isBare = UNTELLING.every((kind) => !(kind in evidence.kinds));
  const isSafe = !column.isDeclared || holdsUnchanged(type, interpretation, evidence);
  if (type === 'VARCHAR' || (isSafe && isBare && interpretation.isPlain)) return { readAs: type, sql: field };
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
