import type { RecordBatch } from 'apache-arrow';
import type { Column } from '../../coordinator/index.ts';
import { cellsOf, padded, widthOf } from './cells.ts';
import { printable } from './printable.ts';
import type { Printer } from './printer.ts';

/** Rows are measured, then printed, this many at a time. */
const PAGE_ROWS = 1000;
/** A longer value is printed whole, but the other rows are not padded to match it. */
const MAX_COLUMN_WIDTH = 200;
const NUMBER_TYPE = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\([\d, ]+\))$/;

type Cells = readonly string[];

/** A box whose columns widen, under a new rule, when a later page needs it. */
export class TablePrinter implements Printer {
  readonly #names: Cells;
  readonly #alignsRight: readonly boolean[];
  #widths: readonly number[];
  #waiting: Cells[] = [];
  #hasStarted = false;

  constructor(columns: readonly Column[]) {
    this.#names = columns.map(({ name }) => printable(name));
    this.#alignsRight = columns.map(({ type }) => NUMBER_TYPE.test(type));
    this.#widths = columns.map(() => 0);
  }

  add(batch: RecordBatch): Iterable<string> {
    return this.addRows(cellsOf(batch));
  }

  *addRows(rows: readonly Cells[]): Iterable<string> {
    for (const row of rows) if (this.#waiting.push(row) === PAGE_ROWS) yield this.#page();
  }

  *end(): Iterable<string> {
    const isEmpty = !this.#hasStarted && this.#waiting.length === 0;
    yield this.#page() + (isEmpty ? '' : this.#rule());
  }

  #page(): string {
    const rows = this.#waiting;
    const lastRule = this.#rule();
    this.#widths = this.#widths.map((width, index) => {
      const needed = Math.max(...[this.#names, ...rows].map((row) => widthOf(row[index] ?? '')));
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
