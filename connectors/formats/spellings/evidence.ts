import type { Example } from '../text/errors.ts';
import { emptyRange, mergeRanges, type NumberRange } from '../text/number-range.ts';
import type { TextOptions } from '../text/options.ts';
import { anyCase, anyOf } from '../text/patterns.ts';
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

export type Formats = Pick<TextOptions, 'dateFormat' | 'timestampFormat'>;

/** These stand for a missing value among numbers, dates or booleans. In a column of text they are text. */
export const MISSING = anyOf([
  '|NA|na|NaT|<NA>|#N/A|[Nn][/.][AaDd]\\.?|[Kk]\\. ?A\\.',
  ...['null', 'none', 'nil', 'tbd', 'tba', 'tbc', 'unknown', 'missing'].map(anyCase),
  '\\(null\\)|\\?|:|\\.{1,3}|…|\\*{2,5}',
  // Accounting formats show a dash for no amount.
  `(?:[${CURRENCY_SIGNS}] *)?[-–—]{1,3}(?: *[${CURRENCY_SIGNS}])?`,
]);
/** The kind of `<1` and `>0,5`, as laboratories and statistics write what they cannot give exactly. */
export const BOUND = '<0,5';
const UNTELLING = ['missing', 'null', 'padded'];

export const valueKinds = ({ kinds }: Evidence): string[] =>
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
