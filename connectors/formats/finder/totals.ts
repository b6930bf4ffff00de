import { type Columns, columnsOf, firstText, type GridRow, isWide, textsOf } from './grid.ts';
import type { Fate, Suspicion } from './notes.ts';
import { amountOf, numbersIn, RunningSums } from './sums.ts';
import { totalWording } from './words.ts';

/** Fewer digits than this add up by chance, as in 100, 200 and a customer named Total with 300. */
const PROVING_DIGITS = 4;
/** For a first or last row whose label says nothing of a total. */
const PROVING_DIGITS_UNLABELLED = 7;
/** Up to this many rows, a last row with large numbers is worth a pass for the sums, whatever its label. */
const MAX_ROWS_SUMMED_UNLABELLED = 25_000;
/** A total's label is in one of the first cells. */
const LABEL_CELLS = 4;
const HIDDEN_SUBTOTALS =
  '. The rows above add up to twice as much, so they hold subtotals that look like data: leave those out with WHERE';
const WORDING_POINTS = { total: 2, phrase: 1, none: 1, mention: 0 };

const total = (inside: Fate, atEnd = inside, form?: string): Suspicion => ({ role: 'total', inside, atEnd, form });
/** A row's wording, shape and numbers give it points. Without proof, it is a doubt at the end from 2, and anywhere from 3. */
const byPoints = (points: number, form?: string): Suspicion | undefined =>
  points > 1 ? total(points > 2 ? 'doubt' : 'data', 'doubt', form) : undefined;
const labelOf = (row: GridRow): number | undefined =>
  row.filled.find((column, index) => index < LABEL_CELLS && totalWording(row.text(column)));

/** Tells the rows that sum others. Sums cost time, so it can run without them, and then says if they are needed. */
export class Totals {
  needsSums = false;
  readonly #columns: Columns;
  readonly #sums: RunningSums | undefined;
  /** Negative for a form that rows of data have too. */
  readonly #proofByForm = new Map<string, number>();
  #first: GridRow | undefined;
  #last: GridRow | undefined;
  /** The last value that had a row to itself, as the name of a group may. */
  #heading: string | undefined;
  /** The column of numbers that holds a subtotal's label, until data follows it. */
  #subtotalAt: number | undefined;

  constructor(columns: Columns, withSums: boolean) {
    this.#columns = columns;
    this.#sums = withSums ? new RunningSums() : undefined;
  }

  addData(row: GridRow): void {
    this.#first ??= row;
    this.#last = row;
    this.#subtotalAt = undefined;
    if (!isWide(row)) this.#heading = firstText(row);
    this.#sums?.add(row);
  }

  isProven(form: string | undefined): boolean {
    return (this.#proofByForm.get(form ?? '') ?? 0) >= PROVING_DIGITS;
  }

  suspect(row: GridRow): Suspicion | undefined {
    const [above, columns, sums] = [this.#last, this.#columns, this.#sums];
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
    if (!all && isPlainlyWorded && keys.length === 0 && sums.isTwice(row, numbers))
      return { ...total('doubt'), caveat: HIDDEN_SUBTOTALS };
    if (wording === 'sure') {
      if (at !== undefined && at > columns.first && above.classOf(at) === 'number') this.#subtotalAt = at;
      sums.endGroup();
      return total(all ? 'skip' : 'doubt');
    }
    const form = `${wording} ${at}`;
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

  /** The last row of data, whatever its label, and a first that has a total's label or none, if they sum all the others. */
  amongData(rowCount: number): Array<Suspicion & { readonly row: GridRow }> {
    const [first, last, sums, columns] = [this.#first, this.#last, this.#sums, this.#columns];
    if (!first || !last || first === last) return [];
    const isMarked = (row: GridRow): boolean => labelOf(row) !== undefined || row.text(columns.first) === '';
    const isLarge = (at: number): boolean => {
      const amounts = columns.rows.map((row) => amountOf(row.text(at)));
      return Math.min(...amounts) < 0 || Math.max(...amounts) <= amountOf(last.text(at));
    };
    const mayBeSums =
      rowCount <= MAX_ROWS_SUMMED_UNLABELLED && numbersIn(last).length > 0 && numbersIn(last).every(isLarge);
    this.needsSums ||= !sums && (isMarked(first) || isMarked(last) || mayBeSums);
    if (!sums) return [];
    return (isMarked(first) ? [first, last] : [last]).flatMap((row) => {
      sums.add(row, -1);
      const { all, digits, terms } = sums.compare(row, numbersIn(row));
      sums.add(row);
      const isNamed = row === first && ['total', 'sure'].includes(totalWording(row.text(labelOf(row) ?? 0)) ?? '');
      // A row with a date and a payee of its own may move the sum of the rows above it.
      const isBare = columnsOf(row).filter((at) => ['text', 'other'].includes(row.classOf(at))).length < 2;
      if (all && isBare && digits >= (isNamed ? PROVING_DIGITS : PROVING_DIGITS_UNLABELLED))
        return [{ ...total('skip'), row }];
      const lacksText = isBare && columnsOf(last).some((at) => last.classOf(at) === 'text' && row.text(at) === '');
      // A total's rates and averages do not add up.
      const hasKey = (one: GridRow): boolean => one.classOf(columns.first) !== 'missing';
      const lacksKey = !hasKey(row) && columns.rows.every((other) => other.line === row.line || hasKey(other));
      const sumsSome = (all && digits >= PROVING_DIGITS) || (lacksKey && digits + terms > PROVING_DIGITS + 1);
      return (isNamed ? digits > 0 || lacksText : sumsSome) ? [{ ...total('doubt'), row }] : [];
    });
  }
}
