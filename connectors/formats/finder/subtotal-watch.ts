import type { DecimalMark } from '../spellings/evidence.ts';
import type { Columns, GridRow } from './grid.ts';
import { amountOf, digitsOf, PROVING_DIGITS, toleranceOf } from './sums.ts';
import { isOpenKey } from './words.ts';

// A table's first rows show subtotals of short groups. Those of long groups show in the running sum of all its amounts,
// which takes no memory: a subtotal is the difference between two values of that sum, times the levels below it.

/** Groups that follow each other from the table's start, and the one that is still open. */
interface Chain {
  /** Of the levels below a group's total, each of which adds up to it once. */
  readonly depth: number;
  /** The open group's total, if totals come first. */
  readonly head: number | undefined;
  /** Where the open group's members start. */
  readonly from: Running;
  readonly points: number;
  /** Those that have earned points. */
  readonly groups: number;
}

/** `size` adds the amounts up without their signs. */
type Running = { rows: number; sum: number; size: number };

/** What is `suspect` is worth a search, and what is `whole` also spans the table. */
type Finding = 'proven' | 'whole' | 'suspect' | undefined;

export const DEPTHS = [1, 2, 3, 4];
/** A first group may follow a few rows that are in none. */
const FIRST_ROWS = 4;
/** Shorter groups add up by chance too often to earn points. */
const LONG_GROUP = 20;
/** As many again may have points. */
const MAX_CHAINS = 100;
/** The sum of a group whose amounts cancel as closely as this would prove nothing. */
const MAX_CANCELLING = 10_000;
const BATCH_ROWS = 1024;
const PROVING_POINTS = 12;

/** Follows every amount of one column, for sums that tell of subtotals with ordinary labels. */
export class SubtotalWatch {
  readonly column: number;
  readonly mark: DecimalMark;
  /** The columns in which a total would leave a key open. */
  readonly keys: readonly number[];
  readonly #batch = new Float64Array(BATCH_ROWS);
  #batchRows = 0;
  readonly #all: Running = { rows: 0, sum: 0, size: 0 };
  readonly #open: Running = { rows: 0, sum: 0, size: 0 };
  #chains: Chain[] = [];
  #best: Chain | undefined;
  /** Where each total was first found. A sum that recurs tells nothing new. */
  readonly #totals = new Map<string, number>();

  constructor({ rows, classes, amounts }: Columns, column: number) {
    this.column = column;
    this.mark = rows.some((row) => /,\d\d?\D*$/.test(row.text(column))) ? ',' : '.';
    this.keys = [...classes.keys()].filter((at) => at < (amounts.at(-1) ?? 0) && !amounts.includes(at)).slice(0, 3);
  }

  add(row: GridRow): void {
    this.addAmount(amountOf(row.text(this.column), this.mark), this.hasOpenKey(row));
  }

  hasOpenKey(row: GridRow): boolean {
    return this.keys.some((at) => isOpenKey(row.text(at)));
  }

  addAmount(amount: number, hasOpenKey: boolean): void {
    if (hasOpenKey) advance(this.#open, amount);
    this.#batch[this.#batchRows++] = amount;
    if (this.#batchRows === BATCH_ROWS) this.#flush();
  }

  /** After the last row: whether groups with totals follow each other. */
  judgeGroups(): Finding {
    this.#flush();
    this.#step(Infinity, [...this.#chains]);
    const { points = 0, groups = 0, from } = this.#best ?? {};
    const isWhole = this.#all.rows - (from?.rows ?? 0) < FIRST_ROWS;
    if (points < PROVING_DIGITS) return undefined;
    return points >= PROVING_POINTS || (isWhole && groups > 1) ? 'proven' : isWhole ? 'whole' : 'suspect';
  }

  /** Rows with open keys are the totals of a rollup if they are the larger, and add up to a multiple of the others. */
  judgeOpenKeys(): Finding {
    this.#flush();
    const [all, open] = [this.#all, this.#open];
    const ratio = open.sum / (all.sum - open.sum);
    const areLarger = open.size / open.rows > (1.2 * (all.size - open.size)) / (all.rows - open.rows);
    if (!(areLarger && ratio > 0.5)) return undefined;
    const isMultiple = Math.abs(open.sum - Math.round(ratio) * (all.sum - open.sum)) <= 1e-9 * all.size;
    return isMultiple && digitsOf(open.sum) >= PROVING_DIGITS ? 'proven' : 'suspect';
  }

  #flush(): void {
    const amounts = this.#batch.subarray(0, this.#batchRows);
    this.#batchRows = 0;
    const all = this.#all;
    let { sum, size } = all;
    let least = sum;
    let most = sum;
    let largest = 0;
    for (let at = 0; at < amounts.length; at++) {
      const amount = amounts[at] as number;
      sum += amount;
      size += Math.abs(amount);
      if (sum < least) least = sum;
      if (sum > most) most = sum;
      if (Math.abs(amount) > largest) largest = Math.abs(amount);
    }
    this.#passBatch(amounts, { rows: all.rows + amounts.length, sum, size }, [least, most, largest]);
  }

  /** In most batches the running sum, from its least to its most, is far from where any chain's group would end. */
  #passBatch(amounts: Float64Array, end: Running, [least, most, largest]: [number, number, number]): void {
    const all = this.#all;
    const near = this.#chains.filter(({ depth, head, from }) => {
      const [goal, reach] = [from.sum + depth * (head ?? 0), head === undefined ? depth * largest : 0];
      const slack = reach + toleranceOf(head ?? largest, end.rows, true);
      return goal >= least - slack && goal <= most + slack;
    });
    if (near.length > 0 || all.rows < FIRST_ROWS) {
      for (const amount of amounts) {
        this.#step(amount, near);
        advance(all, amount);
      }
    }
    Object.assign(all, end);
    this.#chains = this.#chains.filter(
      ({ head = 0, from }) => all.size - from.size <= MAX_CANCELLING * (Math.abs(all.sum - from.sum) + Math.abs(head)),
    );
  }

  /** Ends the groups that end with or before the next amount. `near` are the chains that may have one. */
  #step(amount: number, near: Chain[]): void {
    const all = this.#all;
    for (let at = near.length - 1; at >= 0; at--) {
      const chain = near[at] as Chain;
      const { depth, head, from } = chain;
      const total = head ?? amount;
      const rest = depth * total - (all.sum - from.sum);
      const members = all.rows - from.rows;
      if (members <= 0 || total === 0 || !(Math.abs(rest) < toleranceOf(total, members))) continue;
      if (head !== undefined && Math.abs(rest - amount) <= Math.abs(rest)) continue;
      const points = this.#pointsOf(chain, total, rest);
      // A weaker match may be chance, so the group also stays open.
      if (points >= PROVING_DIGITS - 1 && Math.abs(rest) < 0.005) {
        near.splice(at, 1);
        this.#chains = this.#chains.filter((other) => other !== chain);
      }
      const next = {
        depth,
        head: head === undefined ? head : amount,
        points: chain.points + points,
        groups: chain.groups + Math.sign(points),
      };
      this.#start({ ...next, from: advance({ ...all }, amount) }, near);
    }
    for (const depth of all.rows < FIRST_ROWS ? DEPTHS : []) {
      this.#start({ depth, head: amount, points: 0, groups: 0, from: advance({ ...all }, amount) }, near);
      const from = all.rows === 0 ? { ...all } : advance({ ...all }, amount);
      this.#start({ depth, head: undefined, points: 0, groups: 0, from }, near);
    }
  }

  #start(chain: Chain, near: Chain[]): void {
    if (chain.points >= (this.#best?.points ?? 0)) this.#best = chain;
    if (this.#chains.length >= (chain.points > 0 ? 2 : 1) * MAX_CHAINS) return;
    this.#chains.push(chain);
    near.push(chain);
  }

  /** The total's digits, less those that a group's free size, its rounding and amounts that cancel leave to chance. */
  #pointsOf({ depth, head, from, points }: Chain, total: number, rest: number): number {
    const [members, size] = [this.#all.rows - from.rows, this.#all.size - from.size];
    const key = `${depth} ${head} ${total}`;
    const place = head === undefined ? this.#all.rows : from.rows;
    const recurs = (this.#totals.get(key) ?? place) !== place;
    if (members < LONG_GROUP || Math.abs(total) < (3 * size) / members || recurs) return 0;
    if (points < PROVING_POINTS) this.#totals.set(key, place);
    const error = Math.abs(rest) / (Number.isInteger(total) ? 1 : 0.01);
    return Math.max(0, Math.round(digitsOf(total) - 1 - Math.log10(((1 + error) * size) / Math.abs(depth * total))));
  }
}

function advance(running: Running, amount: number): Running {
  running.rows++;
  running.sum += amount;
  running.size += Math.abs(amount);
  return running;
}
