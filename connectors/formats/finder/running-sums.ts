import { columnsOf, type GridRow } from './grid.ts';

/** How well a row's numbers agree with the rows that it would sum. */
export interface Agreement {
  /** Each is the sum or the mean of its column. */
  readonly all: boolean;
  /** The significant digits of those that come from several terms. Few agree by chance, as in 100, 200 and 300. */
  readonly digits: number;
  /** The most terms other than 0 in one of the sums. */
  readonly terms: number;
}

/** For each column, with a decimal point and then with a decimal comma: the sum, and the count of terms that are not 0. */
type Sums = ReadonlyMap<number, readonly number[]>;

const NO_SUMS = [0, 0, 0, 0];
/** The totals above a row from which its own group may start. */
const MAX_GROUP_STARTS = 100;

function amountOf(text: string, mark: '.' | ','): number {
  const plain = mark === '.' ? Number(text) : Number.NaN;
  if (!Number.isNaN(plain)) return plain;
  const [digits = ''] = /[.,]?\d(?:[\d.,'’\s]*\d)?/.exec(text.normalize('NFKC').replace(/^\p{L}+\./u, '')) ?? [];
  const size = Number(digits.replace(mark === '.' ? /[^\d.]/g : /[^\d,]/g, '').replace(',', '.')) || 0;
  return /[-−(]/.test(text) ? -size : size;
}

const significantDigits = (amount: number): number =>
  amount
    .toFixed(2)
    .replace(/\D/g, '')
    .replace(/^0+|0+$/g, '').length;

/** The digits that prove the amount a sum or a mean of these terms, or undefined if it is neither. */
function proofOf(amount: number, sum: number, terms: number, count: number, isAverage: boolean): number | undefined {
  const digits = terms > 1 ? significantDigits(amount) : 0;
  const unit = 10 ** -(String(amount).split('.')[1]?.length ?? 0);
  const error = Math.abs(sum - amount) - 1e-11 * Math.abs(sum);
  if (error <= 0.005) return digits;
  if (count > 1 && (isAverage || digits > 2) && Math.abs(sum / count - amount) <= Math.min(unit, 0.1) / 2 + 1e-9)
    return Math.max(0, digits - 2);
  // Terms that are shown rounded need not add up to the last digit.
  const lost = Math.ceil(Math.log10(count)) + 1;
  return error <= (count * unit) / 2 && digits - lost >= 3 ? digits - lost : undefined;
}

/** The running sums of a table's columns. */
export class RunningSums {
  readonly #sums = new Map<number, number[]>();
  readonly #groupStarts: Sums[] = [];

  add(row: GridRow, sign = 1): void {
    for (const column of columnsOf(row)) {
      if (row.classOf(column) !== 'number') continue;
      const [text, sums] = [row.text(column), this.#sums.get(column) ?? NO_SUMS];
      const amount = amountOf(text, '.');
      const added = [amount, amountOf(text, ','), Number(amount !== 0), 1];
      this.#sums.set(
        column,
        sums.map((sum, at) => sum + sign * (added[at] as number)),
      );
    }
  }

  endGroup(): void {
    this.#groupStarts.unshift(new Map(this.#sums));
    this.#groupStarts.length = Math.min(this.#groupStarts.length, MAX_GROUP_STARTS);
  }

  /** The best agreement with all the rows so far, or with those since any earlier total. */
  compare(row: GridRow, columns: readonly number[], isAverage = false): Agreement {
    const agreements = [...this.#groupStarts, new Map()].map((start: Sums): Agreement => {
      const proofs = columns.map((column) => {
        const since = (this.#sums.get(column) ?? NO_SUMS).map((sum, at) => sum - (start.get(column)?.[at] ?? 0));
        const [withPoint = 0, withComma = 0, terms = 0, count = 0] = since;
        const text = row.text(column);
        const found = [
          proofOf(amountOf(text, '.'), withPoint, terms, count, isAverage),
          proofOf(amountOf(text, ','), withComma, terms, count, isAverage),
        ];
        const digits = found.flatMap((proof) => proof ?? []);
        return count > 0 && digits.length > 0 ? { digits: Math.max(...digits), terms } : undefined;
      });
      const terms = Math.max(0, ...proofs.map((proof) => proof?.terms ?? 0));
      const digits = proofs.reduce((sum, proof) => sum + (proof?.digits ?? 0), 0);
      return { all: terms > 0 && !proofs.includes(undefined), digits, terms };
    });
    const rank = ({ all, digits, terms }: Agreement): number => 1000 * Number(all) + digits + Math.min(terms, 1);
    return agreements.reduce((best, other) => (rank(other) > rank(best) ? other : best));
  }
}
