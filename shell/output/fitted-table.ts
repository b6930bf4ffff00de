import type { RecordBatch } from 'apache-arrow';
import { isOf } from '../../base/index.ts';
import type { Column } from '../../coordinator/index.ts';
import { isNumeric, type TextRow } from '../../coordinator/results/csv.ts';
import { type Printer, textRowsOf } from '../../coordinator/results/printer.ts';
import { NULL_TEXT, printable } from '../terminal/printable.ts';
import type { Colors } from '../terminal/terminal.ts';
import { cut, ELLIPSIS, padded, widthOf, wrapped } from '../terminal/width.ts';
import { type ColumnNeed, fitColumns } from './fit-columns.ts';
import { PAGE_ROWS } from './table.ts';

/** In a result of so few rows a value may take several lines, and they share `MOST_LINES`. */
const FEW_ROWS = 12;
const MOST_LINES = 200;
const LEAST_TEXT_WIDTH = 12;
const MOST_TYPE_WIDTH = 14;
const LEAST_WRAPPED_WIDTH = 20;
/** No more of a value than this for each of its lines could be shown, so no more is measured. */
const MEASURED_LENGTH = 2000;

/** The lines of a value, or null. */
type Cell = readonly string[] | null;
type Style = (text: string) => string;

export interface TableScreen {
  readonly width: number;
  readonly colors: Colors;
  /** How the reader can see what had to be cut. */
  readonly advice: string;
  readonly hidesTypes?: boolean;
}

function cellOf(value: string | null, mostLines: number): Cell {
  if (value === null) return null;
  const start =
    value.length > MEASURED_LENGTH * mostLines ? value.slice(0, MEASURED_LENGTH * mostLines) + ELLIPSIS : value;
  return (mostLines > 1 ? start.split('\n') : [start]).map(printable);
}

/** The start of such a value would read as another value. */
const isNeverCut = (column: Column): boolean =>
  isNumeric(column) || isOf(column.type, 'boolean', 'date', 'time', 'timestamp');

const typeLabel = (type: string): string =>
  printable(type.replace(' WITH TIME ZONE', 'TZ').replace('"NULL"', 'NULL').toLowerCase());

/** The table for a terminal. It wraps or cuts long text and leaves out columns to fit, and says so below. */
export class FittedTable implements Printer {
  readonly #columns: readonly Column[];
  readonly #screen: TableScreen;
  readonly #alignsRight: readonly boolean[];
  #valueWidths: readonly number[];
  #widths: readonly number[] = [];
  #waiting: TextRow[] = [];
  #hasCut = false;

  constructor(columns: readonly Column[], screen: TableScreen) {
    this.#columns = columns;
    this.#screen = screen;
    this.#alignsRight = columns.map(isNumeric);
    this.#valueWidths = columns.map(() => 1);
  }

  add(batch: RecordBatch): Iterable<string> {
    return this.addRows(textRowsOf(batch));
  }

  *addRows(rows: readonly TextRow[]): Iterable<string> {
    for (const row of rows) if (this.#waiting.push(row) === PAGE_ROWS) yield this.#page(1);
  }

  *end(): Iterable<string> {
    const rows = this.#waiting.length;
    const page = this.#page(this.#widths.length === 0 && rows <= FEW_ROWS ? Math.floor(MOST_LINES / rows) : 1);
    const shown = this.#widths.filter((width) => width > 0).length;
    const notes = [
      shown < this.#columns.length && `${shown} of ${this.#columns.length} columns fit.`,
      this.#hasCut && 'Long values are cut.',
    ].filter(Boolean);
    const { colors, advice } = this.#screen;
    yield page + this.#rule('└┴┘') + (notes.length > 0 ? `${colors.dim([...notes, advice].join(' '))}\n` : '');
  }

  #page(mostLines: number): string {
    const rows = this.#waiting.splice(0).map((row) => row.map((value) => cellOf(value, mostLines)));
    this.#valueWidths = this.#valueWidths.map((width, index) =>
      rows.reduce((most, row) => Math.max(most, ...(row[index] ?? [NULL_TEXT]).map(widthOf)), width),
    );
    const top = this.#fit();
    const texts = rows.map((row) => row.map((cell, index) => cell && this.#fitted(cell, index, mostLines)));
    const isTall = texts.some((row) => row.some((cell) => cell && cell.length > 1));
    const body = texts.map((row) => this.#row(row)).join(isTall ? this.#rule('├┼┤') : '');
    return top + (top && body && this.#rule('├┼┤')) + body;
  }

  /** Gives the header, if the widths are new. */
  #fit(): string {
    const { width, colors, hidesTypes } = this.#screen;
    const needs = this.#columns.map(({ name, type }, index): ColumnNeed => {
      const values = this.#valueWidths[index] ?? 1;
      const uncut = isNeverCut({ name, type }) ? values : 0;
      const wanted = Math.max(values, widthOf(printable(name)));
      const most = Math.max(wanted, hidesTypes ? 0 : Math.min(widthOf(typeLabel(type)), MOST_TYPE_WIDTH));
      return { most, least: Math.max(uncut, Math.min(wanted, LEAST_TEXT_WIDTH)) };
    });
    const widths = fitColumns(needs, width);
    if (widths.join() === this.#widths.join()) return '';
    const lastRule = this.#widths.length > 0 ? this.#rule('└┴┘') : '';
    this.#widths = widths;
    const labels = (labelOf: (column: Column) => string): Cell[] =>
      this.#columns.map((column, index) => [cut(labelOf(column), widths[index] ?? 0)]);
    const [names, types] = [labels(({ name }) => printable(name)), labels(({ type }) => typeLabel(type))];
    return (
      lastRule + this.#rule('┌┬┐') + this.#row(names, colors.bold) + (hidesTypes ? '' : this.#row(types, colors.dim))
    );
  }

  #fitted(cell: readonly string[], index: number, mostLines: number): string[] {
    const width = this.#widths[index] ?? 0;
    if (width === 0) return [];
    const wraps = mostLines > 1 && width >= LEAST_WRAPPED_WIDTH && !this.#widths.includes(0);
    const lines = wraps ? cell.flatMap((line) => [...wrapped(line, width)]) : cell;
    return lines.slice(0, mostLines).map((line, at) => {
      const shown = cut(at === mostLines - 1 && lines.length > mostLines ? line + ELLIPSIS : line, width);
      this.#hasCut ||= shown !== line;
      return shown;
    });
  }

  /** The shown columns' parts, and one more where the others would be. */
  #across(partOf: (width: number, index: number) => string, gap: string): string[] {
    return this.#widths.flatMap((width, index) =>
      width > 0 ? [partOf(width, index)] : this.#widths[index - 1] ? [gap] : [],
    );
  }

  #rule([left, middle, right]: string): string {
    const line = this.#across((width) => '─'.repeat(width + 2), '───').join(middle);
    return `${this.#screen.colors.dim(`${left}${line}${right}`)}\n`;
  }

  #row(cells: readonly Cell[], style: Style = String): string {
    const { dim } = this.#screen.colors;
    const height = Math.max(1, ...cells.map((cell) => cell?.length ?? 1));
    return Array.from({ length: height }, (_, line) => {
      const parts = this.#across((width, index) => {
        const text = (cells[index] ?? [cut(NULL_TEXT, width)])[line] ?? '';
        return (cells[index] ? style : dim)(padded(text, width, !!this.#alignsRight[index]));
      }, dim(ELLIPSIS));
      return `${dim('│')} ${parts.join(` ${dim('│')} `)} ${dim('│')}\n`;
    }).join('');
  }
}
