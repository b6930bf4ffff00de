/**
 * What the planner assumes where it has no count, and how it samples.
 *
 * A stored fragment's rows and bytes are counted, and footers give a table's rows and its columns' ranges. The guesses
 * here fill the gaps until the next fragment has run.
 */

/** The share of rows that pass a condition of which statistics say nothing. */
export const GUESSED_SELECTIVITY = 0.4;
/** No guess goes below this share. Conditions are seldom independent, and one outlier makes any range look empty. */
export const LEAST_GUESSED_SHARE = 0.01;
export const GUESSED_ROWS_PER_GROUP = 4;
/** Of a value in an exchange, and in a file. */
export const GUESSED_VALUE_BYTES = 12;
export const GUESSED_PACKED_BYTES = 2;
/** Of a table function. */
export const GUESSED_GENERATOR_ROWS = 1000;

/** A daemon may get this much more than an even share of some rows. The sizes of all samples follow from it. */
const TOLERANCE = 0.2;

/** A count of n sampled rows has a standard error of √n. With this many, that error is the tolerance. */
export const FEWEST_TELLING_ROWS = Math.round(1 / TOLERANCE ** 2);
/** With this many, three standard errors are. */
export const SURE_ROWS = 3 ** 2 * FEWEST_TELLING_ROWS;

/** The share of all rows from which one key is hot: it alone would take a daemon past the tolerance. */
export const hotShare = (daemons: number): number => TOLERANCE / daemons;

/** Whether keys that are equally common are so many that none is hot. */
export const spreadsEvenly = (keys: number, daemons: number): boolean => keys * hotShare(daemons) >= 1;

/**
 * The share of a task's rows that shows whether grouping them pays, which it does from about five rows to a group. In a
 * sample of this share, such groups have a second row one time in five, so a tenth of the sample's rows merge.
 */
export const GROUPING_SAMPLE = { share: TOLERANCE ** 2, leastKept: 1 - TOLERANCE / 2 } as const;

/**
 * The sample from which the cuts around a quantile come: every `step`th row. A share of s sampled rows has a standard error of
 * at most 1 / (2√s), and the cuts are three of those away. With s as n^(2/3), the sample and the rows between the cuts are
 * about as many, which makes their sum least.
 */
export function quantileSample(rows: number): { step: number; margin: number } {
  const step = Math.max(1, Math.floor(Math.cbrt(rows)));
  return { step, margin: 3 / (2 * Math.sqrt(Math.max(1, rows / step))) };
}
