import { sumBy } from '../../../base/index.ts';
import { type Columns, columnsOf, firstText, type GridRow, isBare, isWide, numbersIn, textsOf } from './grid.ts';
import type { Fate, Suspicion } from './notes.ts';
import { mayHideSubtotals } from './pivot.ts';
import { SubtotalWatch } from './subtotal-watch.ts';
import { findAtStart, findSubtotals, type Proposal } from './subtotals.ts';
import { amountOf, PROVING_DIGITS, RunningSums } from './sums.ts';
import type { TableStart } from './table-start.ts';
import { namesPivot, namesWhole, totalWording } from './words.ts';

/** For rows whose labels say nothing of a total. */
const PROVING_DIGITS_UNLABELLED = 7;
/** A longer table is searched only if its first rows or its running sums show subtotals. */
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
  readonly watches: readonly SubtotalWatch[];
  readonly #isPivot: boolean;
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

  constructor(columns: Columns, { header, body }: TableStart, withSums: boolean) {
    const counts = (at: number): boolean =>
      body.every((row, index) => Number(row.text(at)) - index === Number(body[0]?.text(at)));
    const amounts = columns.amounts.filter((at, index) => index > 0 || !counts(at));
    // Averages may stand beside the sums.
    const outer = amounts.filter((_, at) => at === 0 || at === amounts.length - 1);
    this.watches = outer.map((column) => new SubtotalWatch(columns, column));
    this.#isPivot = header !== undefined && textsOf(header).some(namesPivot);
    this.#sample = body;
    this.#columns = columns;
    this.#sums = withSums ? new RunningSums() : undefined;
  }

  addData(row: GridRow): void {
    this.#first ??= row;
    this.#last = row;
    this.#subtotalAt = undefined;
    if (!isWide(row)) this.#heading = firstText(row);
    this.#sums?.add(row);
    for (const watch of this.watches) watch.add(row);
  }

  /** A suspect's fate, now that all rows of its form are known. */
  settle(form: string | undefined, fate: Fate): Fate {
    const proof = this.#proofByForm.get(form ?? '') ?? 0;
    return proof >= PROVING_DIGITS ? 'skip' : form === UNLABELLED && proof === PROVING_DIGITS - 1 ? 'doubt' : fate;
  }

  suspect(row: GridRow): Suspicion | undefined {
    const [above, columns, sums] = [this.#last, this.#columns, this.#sums];
    this.#isCut ||= this.#rows.length >= this.#maxRows;
    if (row.isTotal === false) return undefined;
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

    // A name that only mentions a total may have its column's mean by chance.
    const isSum = wording === 'mention' && !/\b(overall|all)\b/i.test(label);
    const expected = /average|avg|mean/i.test(label) ? 'mean' : isSum ? 'sum' : undefined;
    const { all, digits, terms } = sums.compare(row, numbers, expected);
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

  /**
   * The totals among the rows that were taken for data. `end` is the last total below them, or the first row of the
   * user's footer. It `isClosing` unless it is proven.
   */
  amongData(rowCount: number, skipped: ReadonlySet<GridRow>, end: GridRow | undefined, isClosing: boolean): Found[] {
    const [first, last, columns, sums] = [this.#first, this.#last, this.#columns, this.#sums];
    if (!first || !last || first === last || last.isTotal === false) return [];
    const [isSmall, closing] = [rowCount <= SMALL_ROWS, isClosing ? end : undefined];
    const ends = [first, last].flatMap((row) => (row === this.#counted ? [] : this.#atEnd(row, last, isSmall)));
    const hiding = (row: GridRow): Found[] => [{ ...total('doubt'), hidesSubtotals: true, row }];
    const start = sums && isSmall ? undefined : findAtStart(this.#sample, columns);
    const shown = this.#shownSubtotals(rowCount, start);
    this.needsSums ||= !sums && (shown !== undefined || (end !== undefined && labelOf(end) !== undefined));
    if (!sums || !(isSmall || closing || !columns.hasKey(last) || shown || this.#isPivot)) return ends;
    const rows = this.#rows.filter((row) => !skipped.has(row) && numbersIn(row).length > 0);
    const best = this.#isCut ? findAtStart(rows, columns) : findSubtotals(rows, columns, closing, this.#isPivot);
    const matches = best && !best.isJournal ? best.matches : [];
    if (matches[0] && this.#isCut) return hiding(matches[0].row);
    if (best && matches.length > ends.length) {
      const fate = best.isExact && best.points >= PROVING_DIGITS_UNLABELLED ? 'skip' : 'doubt';
      const closed = closing && this.#isPivot && rows.some(({ level }) => level) ? [{ row: closing }] : [];
      return [...matches, ...closed].map(({ row }) => ({ ...total(fate), row }));
    }
    const isLong = rowCount > this.#sample.length;
    if (isLong && ends.length === 0 && this.#shownSubtotals(rowCount, best ?? start) === 'proven') return hiding(last);
    if (!end || [...skipped].some((row) => row !== end && labelOf(row) !== undefined)) return ends;
    const isMultiple = isClosing && /^grand/i.test(firstText(end)) && sums.isMultiple(end, numbersIn(end), true);
    return isMultiple || mayHideSubtotals(end, rows, columns, this.#isPivot) ? hiding(end) : ends;
  }

  /** What the running sums show, beside what a search has `found`. The payments of a journal explain some of it. */
  #shownSubtotals(rowCount: number, found: Proposal | undefined): 'proven' | 'suspect' | undefined {
    const payments = found?.isJournal ? found.matches : [];
    const findings = this.watches.flatMap((watch) => [
      payments.length > 0 ? undefined : watch.judgeGroups(),
      payments.some(({ row }) => watch.hasOpenKey(row)) ? undefined : watch.judgeOpenKeys(),
    ]);
    if (findings.includes('proven')) return 'proven';
    const isSuspect = findings.includes('whole') || (rowCount <= this.#maxRows && findings.includes('suspect'));
    return isSuspect || (found && !found.isJournal) ? 'suspect' : undefined;
  }

  get #maxRows(): number {
    return Math.max(SMALL_ROWS, MAX_CELLS_SEARCHED / this.#columns.classes.size);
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
