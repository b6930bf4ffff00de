import { sumBy } from '../../../base/index.ts';
import type { Columns, GridRow } from './grid.ts';
import { amountOf } from './sums.ts';
import { isOpenKey } from './words.ts';

/** After so many rows with an open key and an ordinary amount, more of them tell nothing. */
const MAX_ORDINARY_ROWS = 100;
/** The total of a group that is too long for the sample is at least this many times a usual amount. */
const OUTLIER = 50;

/** Tells from the sizes of a column's amounts whether to search a long table. It need not see ordinary rows. */
export class SubtotalSigns {
  readonly #amountOf: (row: GridRow) => number;
  readonly #keys: readonly number[];
  /** The sample's mean, without its two largest amounts, which may be totals. */
  readonly #usual: number;
  /** The rows that have all their keys. `recent` is a moving average. */
  readonly #keyed = { sum: 0, first: 0, last: 0, recent: 0, isSorted: true, endsHigh: false };
  readonly #open = { sum: 0, large: 0, ordinary: 0, first: undefined as GridRow | undefined };

  constructor({ rows, classes, amounts }: Columns, sample: readonly GridRow[], column: number) {
    const mark = rows.some((row) => /,\d\d?\D*$/.test(row.text(column))) ? ',' : '.';
    this.#amountOf = (row) => amountOf(row.text(column), mark);
    this.#keys = [...classes.keys()].filter((at) => at < column && !amounts.includes(at)).slice(0, 3);
    const sizes = Float64Array.from(sample, (row) => Math.abs(this.#amountOf(row)));
    this.#usual = sumBy([...sizes.sort().slice(0, -2)], Number) / sample.length;
  }

  /** The columns in which an open key is still of interest. */
  get watchedKeys(): readonly number[] {
    return this.#open.ordinary < MAX_ORDINARY_ROWS ? this.#keys : [];
  }

  add(row: GridRow): void {
    const [keyed, open, amount] = [this.#keyed, this.#open, this.#amountOf(row)];
    const size = Math.abs(amount);
    if (this.#keys.some((at) => isOpenKey(row.text(at)))) {
      if (open.ordinary < MAX_ORDINARY_ROWS) open[size > 1.5 * keyed.recent ? 'large' : 'ordinary']++;
      open.sum += amount;
      open.first ??= row;
    } else if (size > 0) {
      keyed.isSorted &&= size >= keyed.last;
      keyed.endsHigh = !keyed.isSorted && size > OUTLIER * this.#usual && size > 10 * keyed.last;
      keyed.recent = keyed.recent ? 0.95 * keyed.recent + 0.05 * size : size;
      [keyed.first, keyed.last, keyed.sum] = [keyed.first || size, size, keyed.sum + amount];
    }
  }

  /** Whether an end is high, or rows with open keys hold much of the sum. A longer search needs a higher start. */
  areSeen(rowCount: number): boolean {
    const [{ first, endsHigh }, { sum, large, ordinary }] = [this.#keyed, this.#open];
    const areOpenLarge =
      large > 2 * ordinary && (ordinary >= MAX_ORDINARY_ROWS || Math.abs(sum) > (rowCount * this.#usual) / 5);
    return this.#usual > 0 && (endsHigh || areOpenLarge || first > Math.min(OUTLIER, rowCount / 2000) * this.#usual);
  }

  /** Once every row is seen: the first with an open key, if such rows add up to a multiple of the others. */
  get summingRow(): GridRow | undefined {
    const ratio = this.#open.sum / this.#keyed.sum;
    return ratio > 0.5 && Math.abs(ratio - Math.round(ratio)) < 1e-7 ? this.#open.first : undefined;
  }
}
