import type { RecordBatch } from 'apache-arrow';
import { maxOf } from '../../base/index.ts';
import type { Column } from '../../coordinator/index.ts';
import { isNumeric, type TextRow } from '../../coordinator/results/csv.ts';
import { type Printer, textRowsOf } from '../../coordinator/results/printer.ts';
import { NULL_TEXT, printable } from '../terminal/printable.ts';
import { padded, widthOf } from '../terminal/width.ts';

/** Rows are measured, then printed, this many at a time. */
export const PAGE_ROWS = 1000;
/** A longer value is printed whole, but the other rows are not padded to match it. */
const MAX_COLUMN_WIDTH = 200;

type Cells = readonly string[];

/** The table for a pipe or a file. No value is cut, and its columns widen under a new rule when a later page needs it. */
export class TablePrinter implements Printer {
  readonly #names: Cells;
  readonly #alignsRight: readonly boolean[];
  #widths: readonly number[];
  #waiting: TextRow[] = [];
  #hasStarted = false;

  constructor(columns: readonly Column[]) {
    this.#names = columns.map(({ name }) => printable(name));
    this.#alignsRight = columns.map(isNumeric);
    this.#widths = columns.map(() => 0);
  }

  add(batch: RecordBatch): Iterable<string> {
    return this.addRows(textRowsOf(batch));
  }

  *addRows(rows: readonly TextRow[]): Iterable<string> {
    for (const row of rows) {
      if (this.#waiting.push(row) === PAGE_ROWS) yield this.#page();
    }
  }

  *end(): Iterable<string> {
    const isEmpty = !this.#hasStarted && this.#waiting.length === 0;
    yield this.#page() + (isEmpty ? '' : this.#rule());
  }

  #page(): string {
    const [only] = !this.#hasStarted && this.#waiting.length === 1 && this.#names.length === 1 ? this.#waiting : [];
    // A result of one value, such as that of SHOW CREATE TABLE, is shown in its lines.
    const values = only?.[0]?.split('\n').map((line) => [line]) ?? this.#waiting;
    const rows = values.map((row) => row.map((value) => printable(value ?? NULL_TEXT)));
    const lastRule = this.#rule();
    this.#widths = this.#widths.map((width, index) => {
      const needed = maxOf([this.#names, ...rows], (row) => widthOf(row[index] ?? ''));
      return Math.max(width, Math.min(needed, MAX_COLUMN_WIDTH));
    });
    const rule = this.#rule();
    const top = this.#hasStarted ? (rule === lastRule ? '' : rule) : rule + this.#line(this.#names) + rule;
    this.#hasStarted = true;
    this.#waiting = [];
    return top + rows.map((row) => this.#line(row)).join('');
  }

  #rule(): string {
    return `+${this.#widths.map((width) => '-'.repeat(width + 2)).join('+')}+\n`;
  }

  #line(cells: Cells): string {
    const fields = cells.map((cell, index) => padded(cell, this.#widths[index] ?? 0, !!this.#alignsRight[index]));
    return `| ${fields.join(' | ')} |\n`;
  }
}
