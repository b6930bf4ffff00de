import { columnsOf, firstText, type GridRow } from './grid.ts';
import { RunningSums } from './running-sums.ts';
import type { Fate, Suspicion, TableShape } from './suspects.ts';
import { namesSum, totalWording } from './words.ts';

/** Fewer digits than this add up by chance, as in 100, 200 and a customer named Total with 300. */
const PROVING_DIGITS = 4;
/** For a last row whose label says nothing of a total. */
const PROVING_DIGITS_UNLABELLED = 7;
/** A total's label is in one of the first cells. */
const LABEL_CELLS = 4;

const total = (inside: Fate, atEnd: Fate, form?: string): Suspicion => ({ role: 'total', inside, atEnd, form });
const numbersIn = (row: GridRow, after = -1): number[] =>
  columnsOf(row).filter((column) => column > after && row.classOf(column) === 'number');

function labelOf(row: GridRow): number | undefined {
  const { filled } = row;
  for (let at = 0; at < Math.min(filled.length, LABEL_CELLS); at++)
    if (totalWording(row.text(filled[at] as number))) return filled[at];
  return undefined;
}

/** Tells the rows that sum others. Sums cost time, so it can run without them, and then says if they are needed. */
export class Totals {
  needsSums = false;
  readonly #shape: TableShape;
  readonly #sums: RunningSums | undefined;
  /** Negative for a form that rows of data have too. */
  readonly #proofByForm = new Map<string, number>();
  #first: GridRow | undefined;
  #last: GridRow | undefined;
  /** The last value that had a row to itself, as the name of a group may. */
  #heading: string | undefined;
  /** The column of numbers that holds a subtotal's label, until data follows it. */
  #subtotalAt: number | undefined;

  constructor(shape: TableShape, withSums: boolean) {
    this.#shape = shape;
    this.#sums = withSums ? new RunningSums() : undefined;
  }

  addData(row: GridRow): void {
    this.#first ??= row;
    this.#last = row;
    this.#subtotalAt = undefined;
    if (row.filled.length === 1) this.#heading = firstText(row);
    this.#sums?.add(row);
  }

  isProven(form: string | undefined): boolean {
    return (this.#proofByForm.get(form ?? '') ?? 0) >= PROVING_DIGITS;
  }

  suspect(row: GridRow): Suspicion | undefined {
    const [above, shape] = [this.#last, this.#shape];
    if (row.isTotal) this.#sums?.endGroup();
    if (row.isTotal) return total('skip', 'skip');
    const at = labelOf(row);
    // Tax and shipping stand under an invoice's subtotal, with their labels in its column.
    const isCharge = at === undefined && this.#subtotalAt !== undefined && row.classOf(this.#subtotalAt) === 'text';
    if (isCharge && numbersIn(row).length > 0) return total('doubt', 'doubt');
    if (!above || (at === undefined && row.text(shape.firstColumn) !== '')) return undefined;
    const numbers = numbersIn(row, at);
    const label = at === undefined ? '' : row.text(at);
    const group = label.replace(/^total:? (for )?| (total|ergebnis):?$/i, '');
    const isOfGroup = group === this.#heading || columnsOf(above).some((column) => above.text(column) === group);
    const wording = group !== label && isOfGroup ? 'sure' : totalWording(label);
    // A total tells nothing of its own but sums. Any other cell names its group, as the row above does.
    const others = columnsOf(row).filter(
      (column) => column !== at && !numbers.includes(column) && row.classOf(column) !== 'missing',
    );
    const isPlainlyWorded = wording === 'sure' || wording === 'total';
    if (numbers.length === 0 || (!isPlainlyWorded && others.some((column) => row.text(column) !== above.text(column))))
      return undefined;
    const leavesOut = (column: number): boolean =>
      row.text(column) === '' && shape.isUsual(row, (other) => other.text(column) !== '');
    const standsOut =
      at !== undefined && (shape.typed.includes(at) || [...shape.textual, ...shape.typed].some(leavesOut));
    this.needsSums ||= !this.#sums && (isPlainlyWorded || standsOut || namesSum(label));
    if (!this.#sums) return undefined;

    const isAverage = /average|avg|mean/i.test(label);
    const { all, digits, terms } = this.#sums.compare(row, numbers, isAverage);
    if (wording === 'sure') {
      if (at !== undefined && at > shape.firstColumn && above.classOf(at) === 'number') this.#subtotalAt = at;
      this.#sums.endGroup();
      return all ? total('skip', 'skip') : total('doubt', 'doubt');
    }
    const form = `${wording} ${at}`;
    const known = this.#proofByForm.get(form) ?? 0;
    // In a table of statistics, `Total` is one value of a column such as `sex`, beside all the other keys.
    const isKeyed =
      (wording === 'total' || (/^(all|overall)\b/i.test(label) && all && digits > 1)) &&
      others.length > 0 &&
      columnsOf(above).every((column) => row.text(column) !== '');
    if (all && isKeyed) return total('doubt', 'doubt');
    if (all && (terms > 1 || wording !== 'mention' || standsOut)) {
      this.#sums.endGroup();
      // Chance is less with many terms, and with a row that is unlike the others.
      const support = wording ? Math.min(Math.max(terms - 2, 0), 3) + (standsOut ? 2 : 0) : 0;
      this.#proofByForm.set(form, known + digits + support);
      return total(
        wording === 'total' || (wording && digits > 1) ? 'doubt' : 'data',
        wording === 'mention' && digits < 2 && !standsOut && !(isAverage && terms > 2) && !namesSum(label)
          ? 'data'
          : 'doubt',
        form,
      );
    }
    if (wording !== 'total') {
      if (!wording) this.#proofByForm.set(form, Number.NEGATIVE_INFINITY);
      const fate = digits >= PROVING_DIGITS ? 'doubt' : 'data';
      return total(fate, (standsOut || label.includes(':')) && others.length === 0 && namesSum(label) ? 'doubt' : fate);
    }
    if (isKeyed) this.#proofByForm.set(form, -1);
    return total((terms > 0 || standsOut) && !isKeyed ? 'doubt' : 'data', isKeyed && known < 0 ? 'data' : 'doubt');
  }

  /** The last row of data, whatever its label, and a first that has a total's label or none, if they sum all the others. */
  amongData(): Array<{ readonly row: GridRow; readonly fate: Fate }> {
    const [first, last, sums, { firstColumn, textual }] = [this.#first, this.#last, this.#sums, this.#shape];
    if (!first || !last || first === last) return [];
    const wording = totalWording(first.text(labelOf(first) ?? 0));
    const mayBeOnTop = wording !== undefined || first.text(firstColumn) === '';
    this.needsSums ||= !sums && (mayBeOnTop || last.text(firstColumn) === '' || labelOf(last) !== undefined);
    return [...(mayBeOnTop ? [first] : []), last].flatMap((row): Array<{ row: GridRow; fate: Fate }> => {
      sums?.add(row, -1);
      const { all, digits = 0 } = sums?.compare(row, numbersIn(row)) ?? {};
      sums?.add(row);
      const isNamed = row === first && (wording === 'total' || wording === 'sure');
      // A row with a date and a payee of its own may move the sum of those above it.
      const isBare = columnsOf(row).filter((at) => ['text', 'other'].includes(row.classOf(at))).length < 2;
      if (all && isBare && digits >= (isNamed ? PROVING_DIGITS : PROVING_DIGITS_UNLABELLED))
        return [{ row, fate: 'skip' }];
      const mayBeTotal = isNamed
        ? digits > 0 || (isBare && textual.some((at) => row.text(at) === '' && last.text(at) !== ''))
        : all && digits >= PROVING_DIGITS;
      return mayBeTotal ? [{ row, fate: 'doubt' }] : [];
    });
  }
}
