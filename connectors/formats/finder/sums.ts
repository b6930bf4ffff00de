import { type GridRow, numbersIn } from './grid.ts';

/** How well a row's numbers agree with the rows that it would sum. */
export interface Agreement {
  /** Each number is the sum or the mean of its column. */
  readonly all: boolean;
  /** The significant digits of the sums of several terms. Few agree by chance, as in 100, 200 and 300. */
  readonly digits: number;
  /** The most terms other than 0 in one of the sums that agree. */
  readonly terms: number;
}

/** Of one column: its sum with a decimal point and with a decimal comma, its terms other than 0, and all its terms. */
type Sums = [withPoint: number, withComma: number, terms: number, count: number];

/** Without this, a mean must have a few digits to count. */
type Expected = 'sum' | 'mean' | undefined;

/** Fewer digits than this add up by chance, as in 100, 200 and a customer named Total with 300. */
export const PROVING_DIGITS = 4;
const NO_SUMS: Sums = [0, 0, 0, 0];
/** The totals above a row from which its own group may start. */
const MAX_GROUP_STARTS = 100;

const plus = (a: Sums, b: Sums, sign: number): Sums => a.map((sum, at) => sum + sign * (b[at] as number)) as Sums;

export function amountOf(text: string, mark: '.' | ',' = '.'): number {
  const plain = mark === '.' || !text.includes('.') ? Number(text) : Number.NaN;
  if (!Number.isNaN(plain)) return plain;
  const [digits = ''] = /[.,]?\d(?:[\d.,'’\s]*\d)?/.exec(text.normalize('NFKC').replace(/^\p{L}+\./u, '')) ?? [];
  const size = Number(digits.replace(mark === '.' ? /[^\d.]/g : /[^\d,]/g, '').replace(',', '.')) || 0;
  return /[-−(]/.test(text) ? -size : size;
}

/** Significant digits, down to cents. */
export const digitsOf = (amount: number): number =>
  String(Math.round(100 * Math.abs(amount))).replace(/0+$/, '').length;

/** Large amounts that are shown rounded need not add up to the last digit. */
export const toleranceOf = (total: number, terms: number, isWhole = Number.isInteger(total)): number =>
  Math.min((isWhole ? 0.5 : 0.005) * terms, Math.abs(total) / 2000) + 1e-4;

/** The digits that prove the amount a sum or a mean of a column, or -1 if it is neither. */
function proofOf(amount: number, sum: number, [, , terms, count]: Sums, expected?: Expected): number {
  const digits = terms > 1 ? digitsOf(amount) : 0;
  const unit = 10 ** -(String(amount).split('.')[1]?.length ?? 0);
  const error = Math.abs(sum - amount) - 1e-11 * Math.abs(sum);
  if (error <= 0.005) return count > 0 ? digits : -1;
  const mayBeMean = expected ? expected === 'mean' : digits > 2;
  if (count > 1 && mayBeMean && Math.abs(sum / count - amount) <= Math.min(unit, 0.1) / 2 + 1e-9)
    return Math.max(0, digits - 2);
  // Terms that are shown rounded need not add up to the last digit.
  const kept = digits - Math.ceil(Math.log10(count)) - 1;
  return error <= (count * unit) / 2 && kept >= 3 ? kept : -1;
}

export class RunningSums {
  readonly #sums = new Map<number, Sums>();
  #groupStarts: ReadonlyArray<ReadonlyMap<number, Sums>> = [];

  constructor(rows: readonly GridRow[] = []) {
    for (const row of rows) this.add(row);
  }

  add(row: GridRow, sign = 1): void {
    for (const column of numbersIn(row)) {
      const amount = amountOf(row.text(column), '.');
      const own: Sums = [amount, amountOf(row.text(column), ','), Number(amount !== 0), 1];
      this.#sums.set(column, plus(this.#sums.get(column) ?? NO_SUMS, own, sign));
    }
  }

  endGroup(): void {
    this.#groupStarts = [new Map(this.#sums), ...this.#groupStarts].slice(0, MAX_GROUP_STARTS);
  }

  /** Whether more than three rows add up to a few times the row's numbers, as with subtotals. Some may be collapsed. */
  isMultiple(row: GridRow, columns: readonly number[], mayBePartial: boolean): boolean {
    return columns.every((column) => {
      const [withPoint, withComma, terms] = this.#sums.get(column) ?? NO_SUMS;
      const ratios = [withPoint / amountOf(row.text(column)), withComma / amountOf(row.text(column), ',')];
      return terms > 3 && ratios.some((n) => n > 1.25 && n < 5.01 && (mayBePartial || (n + 1e-6) % 1 < 2e-6));
    });
  }

  /** The best agreement with all the rows so far, or with the rows since any earlier total. */
  compare(row: GridRow, columns: readonly number[], expected?: Expected): Agreement {
    const agreements = [...this.#groupStarts, undefined].map((start): Agreement => {
      let [misses, digits, terms] = [0, 0, 0];
      for (const column of columns) {
        const sums = plus(this.#sums.get(column) ?? NO_SUMS, start?.get(column) ?? NO_SUMS, -1);
        const proof = Math.max(
          proofOf(amountOf(row.text(column), '.'), sums[0], sums, expected),
          proofOf(amountOf(row.text(column), ','), sums[1], sums, expected),
        );
        if (proof < 0) misses++;
        else [digits, terms] = [digits + proof, Math.max(terms, sums[2])];
      }
      return { all: terms > 0 && misses === 0, digits, terms };
    });
    const rank = ({ all, digits, terms }: Agreement): number => 1000 * Number(all) + digits + Math.min(terms, 1);
    return agreements.reduce((best, other) => (rank(other) > rank(best) ? other : best));
  }
}
