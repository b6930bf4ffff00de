import type { Example } from '../text/errors.ts';
import { emptyRange, mergeRanges, type NumberRange } from '../text/number-range.ts';
import { anyCase, anyOf } from '../text/patterns.ts';
import type { DateFormat } from './date-format.ts';
import { CURRENCY_SIGNS } from './number-spellings.ts';

/** All that matters about the values of one column of one file. */
export interface Evidence {
  /** The first value of each kind: each spelling of a number or a date, `text` and so on. */
  readonly kinds: Record<string, Example>;
  readonly range: NumberRange;
  /** The values that have two parts, while all may be numbers of sections. See outline.ts. */
  outline?: string[] | undefined;
}

export const noEvidence = (): Evidence => ({ kinds: {}, range: emptyRange(), outline: [] });

export type Formats = { readonly [Kind in (typeof FORMAT_KINDS)[number]]?: DateFormat | undefined };

/** These stand for a missing value among numbers, dates or booleans. In a column of text they are text. */
export const MISSING = anyOf([
  '|NA|na|NaT|<NA>|#N/[AD]|#NV|\\[NULL\\]|[Nn][/.][AaDd]\\.?|[Kk]\\. ?A\\.',
  ...['null', 'none', 'nil', 'tbd', 'tba', 'tbc', 'unknown', 'missing'].map(anyCase),
  '\\(null\\)|\\?|:|\\.{1,3}|…|\\*{2,5}',
  // Accounting formats show a dash for no amount.
  `(?:[${CURRENCY_SIGNS}] *)?[-–—]{1,3}(?: *[${CURRENCY_SIGNS}])?`,
]);
/** The kind of `<1` and `>0,5`, as laboratories and statistics write what they cannot give exactly. */
export const BOUND = '<0,5';
/** The kind of `0000-00-00` and `31.02.2024`. */
export const NO_SUCH_DAY = 'no such day';
const UNTELLING = ['missing', 'null', 'padded'];

export const valueKinds = ({ kinds }: Pick<Evidence, 'kinds'>): string[] =>
  Object.keys(kinds).filter((kind) => !UNTELLING.includes(kind));
/** One for each distinct value, since a value may stand for several kinds. */
export const examplesOf = ({ kinds }: Evidence): Example[] => [
  ...new Map(Object.values(kinds).map((found) => [found.value, found])).values(),
];
export const isBare = ({ kinds }: Evidence): boolean => UNTELLING.every((kind) => !(kind in kinds));

export const FORMAT_KINDS = ['dateFormat', 'timestampFormat'] as const;

/** The evidence of two files, read as one. */
export function mergeEvidence(one: Evidence, other: Evidence): Evidence {
  const outline = one.outline && other.outline && [...new Set([...one.outline, ...other.outline])];
  return { kinds: { ...other.kinds, ...one.kinds }, range: mergeRanges(one.range, other.range), outline };
}

/** For numbers that a file stores as numbers, beside others that it spells. */
export function evidenceOfNumbers(range: NumberRange): Evidence {
  const spellings = [range.floating ? '1.5e3' : range.scale > 0 ? '1.5' : 'integer', 'bare', 'no unit'];
  return { kinds: Object.fromEntries(spellings.map((kind) => [kind, { value: '', line: 0 }])), range };
}

export type DecimalMark = '.' | ',';
export type DateOrder = 'day' | 'month';

/** What other columns of a file, or other files of a table, show of the way in which it was written. */
export interface Habits {
  readonly mark?: DecimalMark | undefined;
  readonly order?: DateOrder | undefined;
  /** What stands between the values, unless they are a sheet's cells. */
  readonly delimiter?: string | undefined;
  /** Some numbers have a decimal point, and others a comma. */
  readonly hasBothMarks?: boolean | undefined;
  /** Points set thousands apart. A decimal comma alone does not prove that: coordinates keep their points. */
  readonly groupsWithPoints?: boolean | undefined;
}

/** Why a column cannot be read without a guess. */
export interface Doubt extends Example {
  /** Follows the value in a sentence. */
  readonly problem: string;
  /** The options that settle it, or the type to declare. With neither, the file must be mended. */
  readonly advice?: string | undefined;
  readonly type?: string;
}

/** What the values of one column of one file are. With neither `type` nor `range`, all are missing. */
export interface Interpretation {
  readonly type?: string | undefined;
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
