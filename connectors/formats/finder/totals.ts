import { sumBy } from '../../../base/index.ts';
import { type Columns, columnsOf, firstText, type GridRow, isBare, isWide, numbersIn, textsOf } from './grid.ts';
import type { Fate, Suspicion } from './notes.ts';
import { SubtotalSigns } from './subtotal-signs.ts';
import { findAtStart, findSubtotals } from './subtotals.ts';
import { amountOf, RunningSums } from './sums.ts';
import { namesWhole, totalWording } from './words.ts';

/** Fewer digits than this add up by chance, as in 100, 200 and a customer named Total with 300. */
const PROVING_DIGITS = 4;
/** For rows whose labels say nothing of a total. */
const PROVING_DIGITS_UNLABELLED = 7;
/** A longer table is searched only if it shows signs of subtotals. */
const SMALL_ROWS = 25_000;
/** The search holds its rows in memory. Past this, it sees only the first, and what it finds is an error. */
const MAX_CELLS_SEARCHED = 500_000;
/** A total's label is in one of the first cells. */
const LABEL_CELLS = 4;
/** Prices have few endings, so their cents agree by chance more often than other digits. */
const CENTS = [/[.,]\d[1-9](?!\d)/, /[.,]\d[59](?!\d)/];
const UNLABELLED = 'unlabelled';
const WORDING_POINTS = { total: 2, phrase: 1, none: 1, mention: 0 };

type Found = Suspicion & { readonly row: GridRow };

const total = (inside: Fate, atEnd = inside, form?: string): Suspicion => ({ role: 'total', inside, atEnd, form });
/** A row's wording, shape and numbers give it points. Without proof, it is a doubt at the end from 2, and anywhere from 3. */
const byPoints = (points: number, form?: string): Suspicion | undefined =>
  points > 1 ? total(points > 2 ? 'doubt' : 'data', 'doubt', form) : undefined;
const labelOf = (row: GridRow): number | undefined =>
  row.filled.find((column, index) => index < LABEL_CELLS && totalWording(row.text(column)));

/** Tells the rows that sum others. Sums cost time, so it can run without them, and then says if they are needed. */
export class Totals {
  needsSums = false;
  readonly signs: readonly SubtotalSigns[];
  readonly #sample: readonly GridRow[];
  readonly #columns: Columns;
  readonly #sums: RunningSums | undefined;
  /** Negative for a form that rows of data have too. */
  readonly #proofByForm = new Map<string, number>();
  readonly #rows: GridRow[] = [];
  #isCut = false;
  /** The last row that a total has counted, which proves it data. */
  #counted: GridRow | undefined;
  #first: GridRow | undefined;
  #last: GridRow | undefined;
  /** The last value that had a row to itself, as the name of a group may. */
  #heading: string | undefined;
  /** The column of numbers that holds a subtotal's label, until data follows it. */
  #subtotalAt: number | undefined;

  constructor(columns: Columns, sample: readonly GridRow[], withSums: boolean) {
    const outer = columns.amounts.filter((_, at, { length }) => at === 0 || at === length - 1);
    this.signs = outer.map((column) => new SubtotalSigns(columns, sample, column));
    this.#sample = sample;
    this.#columns = columns;
    this.#sums = withSums ? new RunningSums() : undefined;
  }

  addData(row: GridRow): void {
    this.#first ??= row;
    this.#last = row;
    this.#subtotalAt = undefined;
    if (!isWide(row)) this.#heading = firstText(row);
    this.#sums?.add(row);
    for (const signs of this.signs) signs.add(row);
  }

  /** A suspect's fate, now that all rows of its form are known. */
  settle(form: string | undefined, fate: Fate): Fate {
    const proof = this.#proofByForm.get(form ?? '') ?? 0;
    return proof >= PROVING_DIGITS ? 'skip' : form === UNLABELLED && proof === PROVING_DIGITS - 1 ? 'doubt' : fate;
  }

  suspect(row: GridRow): Suspicion | undefined {
    const [above, columns, sums] = [this.#last, this.#columns, this.#sums];
    this.#isCut ||= this.#rows.length >= Math.max(SMALL_ROWS, MAX_CELLS_SEARCHED / columns.classes.size);
    if (sums && !this.#isCut) this.#rows.push(row);
    if (row.isTotal) {
      sums?.endGroup();
      return total('skip');
    }
    const at = labelOf(row);
    // Tax and shipping stand under an invoice's subtotal, with their labels in its column.
    const isCharge = at === undefined && this.#subtotalAt !== undefined && row.classOf(this.#subtotalAt) === 'text';
    if (isCharge && numbersIn(row).length > 0) return total('doubt');
    if (!above || (at === undefined && row.text(columns.first) !== '')) return undefined;

    const label = at === undefined ? '' : row.text(at);
    const group = label.replace(/^total:? (for )?| (total|ergebnis):?$/i, '');
    const namesGroup = group !== label && (group === this.#heading || textsOf(above).includes(group));
    const wording = namesGroup ? 'sure' : (totalWording(label) ?? 'none');
    const numbers = numbersIn(row).filter((column) => column > (at ?? -1));
    // A total tells nothing of its own but sums. Any other cell names its group, as the row above does.
    const keys = columnsOf(row).filter((key) => key !== at && !numbers.includes(key) && row.classOf(key) !== 'missing');
    const isPlainlyWorded = wording === 'sure' || wording === 'total';
    if (numbers.length === 0 || (!isPlainlyWorded && keys.some((key) => row.text(key) !== above.text(key))))
      return undefined;
    const isLeftOut = (column: number): boolean =>
      row.text(column) === '' && columns.allAbove(row, (other) => other.text(column) !== '');
    const isMisplaced = columns.typed.includes(at ?? -1);
    const standsOut = at !== undefined && (isMisplaced || [...columns.classes.keys()].some(isLeftOut));
    this.needsSums ||= !sums && (isPlainlyWorded || standsOut || wording === 'phrase');
    if (!sums) return undefined;

    const { all, digits, terms } = sums.compare(row, numbers, /average|avg|mean/i.test(label));
    if (!all && isPlainlyWorded && keys.length === 0 && sums.isMultiple(row, numbers, /^grand/i.test(label)))
      return { ...total('doubt'), hidesSubtotals: true };
    if (all && isPlainlyWorded && digits >= PROVING_DIGITS) this.#counted = above;
    // A total that adds up without the unlabelled suspects bears them out.
    const unlabelled = this.#proofByForm.get(UNLABELLED);
    if (all && digits > 0 && (isPlainlyWorded || (wording === 'none' && unlabelled)) && unlabelled !== undefined)
      this.#proofByForm.set(UNLABELLED, unlabelled + (isPlainlyWorded ? digits + 2 : 1));
    if (wording === 'sure') {
      if (at !== undefined && at > columns.first && above.classOf(at) === 'number') this.#subtotalAt = at;
      sums.endGroup();
      return total(all ? 'skip' : 'doubt');
    }
    const form = wording === 'none' ? UNLABELLED : `${wording} ${at}`;
    const known = this.#proofByForm.get(form) ?? 0;
    // In a table of statistics, `Total` is one value of a column such as `sex`, beside all the other keys.
    const isKeyed = keys.length > 0 && columnsOf(above).every((column) => row.text(column) !== '');
    if (isKeyed && (wording === 'total' || (/^(all|overall)\b/i.test(label) && all && digits > 1))) {
      if (!all) this.#proofByForm.set(form, -1);
      return all ? total('doubt') : known < 0 ? undefined : total('data', 'doubt');
    }
    const points = WORDING_POINTS[wording] + Number(standsOut);
    if (!all) {
      if (wording === 'none') this.#proofByForm.set(form, -Infinity);
      const sumPoints = digits >= PROVING_DIGITS ? 3 : Number(wording === 'total' && terms > 0);
      return byPoints(points + sumPoints);
    }
    // Chance is less with many terms, and with a label that is unlike the values in its place.
    const support = Math.min(Math.max(terms - 2, 0), 3) + (isMisplaced ? 4 : standsOut ? 2 : 0);
    sums.endGroup();
    this.#proofByForm.set(form, known + digits + (wording === 'none' ? 0 : support));
    return byPoints(points + (wording === 'none' ? 1 : digits > 1 ? 3 : terms > 2 ? 2 : 1), form);
  }

  /** The totals among the rows that were taken for data. `closing` is an unproven total below them. */
  amongData(rowCount: number, skipped: ReadonlySet<GridRow>, closing: GridRow | undefined): Found[] {
    const [first, last, columns, isSmall] = [this.#first, this.#last, this.#columns, rowCount <= SMALL_ROWS];
    if (!first || !last || first === last) return [];
    const ends = [first, last].flatMap((row) => (row === this.#counted ? [] : this.#atEnd(row, last, isSmall)));
    const showsTotals = (): boolean =>
      this.signs.some((signs) => signs.areSeen(rowCount)) ||
      (findAtStart(this.#sample, columns)?.points ?? 0) >= PROVING_DIGITS;
    this.needsSums ||= !this.#sums && showsTotals();
    if (!this.#sums || !(isSmall || closing || !columns.hasKey(last) || showsTotals())) return ends;
    const rows = this.#rows.filter((row) => !skipped.has(row) && numbersIn(row).length > 0);
    if (this.#isCut) {
      const { points = 0, matches = [] } = findAtStart(rows, columns) ?? {};
      const summing = ends.length === 0 ? this.signs.find((signs) => signs.summingRow)?.summingRow : undefined;
      const row = points >= PROVING_DIGITS ? matches[0]?.row : summing;
      return row ? [{ ...total('doubt'), hidesSubtotals: true, row }] : ends;
    }
    const best = findSubtotals(rows, columns, closing);
    if (!best || best.points < PROVING_DIGITS || best.matches.length <= ends.length) return ends;
    const fate = best.isExact && best.points >= PROVING_DIGITS_UNLABELLED ? 'skip' : 'doubt';
    return best.matches.map(({ row }) => ({ ...total(fate), row }));
  }

  /** The first or the last row of data, if it sums all the others. */
  #atEnd(row: GridRow, last: GridRow, isSmall: boolean): Found[] {
    const [sums, columns, numbers] = [this.#sums, this.#columns, this.#columns.amountsIn(row)];
    const isLarge = (at: number): boolean => {
      const amounts = columns.rows.map((other) => amountOf(other.text(at)));
      return Math.min(...amounts) < 0 || Math.max(...amounts) <= amountOf(row.text(at));
    };
    const [hasKey, isMarked] = [columns.hasKey(row), labelOf(row) !== undefined || row.text(columns.first) === ''];
    const mayBeSums = row === last && (isSmall || !hasKey) && numbers.length > 0 && numbers.every(isLarge);
    this.needsSums ||= !sums && (isMarked || mayBeSums);
    if (!sums || numbers.length === 0) return [];
    sums.add(row, -1);
    const { all, digits, terms } = sums.compare(row, numbers);
    sums.add(row);
    const isNamed = row !== last && ['total', 'sure'].includes(totalWording(row.text(labelOf(row) ?? 0)) ?? '');
    // A first row with a label of its own may be an income that the others spend.
    const needed = isNamed ? PROVING_DIGITS : isMarked || row === last ? PROVING_DIGITS_UNLABELLED : Infinity;
    if (all && isBare(row) && digits >= needed) return [{ ...total('skip'), row }];
    const lacksText = isBare(row) && columnsOf(last).some((at) => last.classOf(at) === 'text' && row.text(at) === '');
    // A total's rates and averages do not add up.
    const lacksKey = !hasKey && columns.rows.every((other) => other.line === row.line || columns.hasKey(other));
    const cents = sumBy(numbers, (at) => CENTS.filter((ending) => ending.test(row.text(at))).length);
    const support = (terms > 1 && textsOf(row).some(namesWhole) ? 3 : Number(terms > 2)) - cents;
    const sumsSome = (all && digits + support >= PROVING_DIGITS) || (lacksKey && digits + terms > PROVING_DIGITS + 1);
    return (isNamed ? digits > 0 || lacksText : sumsSome) ? [{ ...total('doubt'), row }] : [];
  }
}
