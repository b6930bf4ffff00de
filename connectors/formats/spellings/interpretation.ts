import type { Example } from '../text/errors.ts';
import type { NumberRange } from '../text/number-range.ts';

export type DecimalMark = '.' | ',';
export type DateOrder = 'day' | 'month';

/** What other columns of a file, or other files of a table, show of the way in which it was written. */
export interface Habits {
  readonly mark?: DecimalMark | undefined;
  readonly order?: DateOrder | undefined;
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
