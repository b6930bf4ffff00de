import type { WriteStream } from 'node:tty';
import { sumBy } from '../../base/index.ts';
import { type Size, sizeOf } from '../terminal/terminal.ts';
import { endOf, type Place, type Row, type Style } from './layout.ts';

const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : '');
const right = (columns: number): string => (columns > 0 ? `\x1b[${columns}C` : '');
/** The space keeps tmux from taking this for a cleared screen, which it would copy to its history. */
const ERASE_FROM_THIS_ROW = '\r \x1b[J\r';

function textOf({ cells }: Row): string {
  const runs: Array<{ style: Style | undefined; text: string }> = [];
  for (const { text, style } of cells) {
    const last = runs.at(-1);
    if (last && last.style === style) last.text += text;
    else runs.push({ style, text });
  }
  return runs.map(({ style, text }) => style?.(text) ?? text).join('');
}

/** The editor's part of the terminal, which it draws over and over. */
export class Screen {
  readonly #output: WriteStream;
  /** The widths of the lines that are drawn above the cursor's, and last how far the cursor is into its own. */
  #widthsToCursor: number[] = [0];
  /** The first row in view, if there are more than fit. */
  #top = 0;

  constructor(output: WriteStream) {
    this.#output = output;
  }

  get size(): Size {
    return sizeOf(this.#output);
  }

  /** `footer` has lines that fit, and goes below the rows. */
  draw(rows: readonly Row[], cursor: Place, footer: readonly string[]): void {
    const height = Math.max(1, this.size.rows - footer.length);
    this.#top = Math.max(0, cursor.row - height + 1, Math.min(this.#top, cursor.row, rows.length - height));
    const shown = rows.slice(this.#top, this.#top + height);
    const cursorRow = cursor.row - this.#top;
    const below = footer.map((line) => `\r\n${line}`).join('');
    const back = `\r${up(shown.length - 1 - cursorRow + footer.length)}${right(cursor.column)}`;
    this.#output.write(this.#erase() + this.#textOf(shown) + below + back);
    const widths = [0];
    for (const row of shown.slice(0, cursorRow)) {
      widths.push((widths.pop() ?? 0) + (row.wraps ? this.size.columns : endOf(row)));
      if (!row.wraps) widths.push(0);
    }
    widths.push((widths.pop() ?? 0) + cursor.column);
    this.#widthsToCursor = widths;
  }

  /** Draws all rows for the last time, and goes to the line below. */
  leave(rows: readonly Row[], ending = ''): void {
    this.#output.write(`${this.#erase()}${this.#textOf(rows)}${ending}\r\n`);
    this.#forget();
  }

  clear(): void {
    this.#output.write('\x1b[H\x1b[2J');
    this.#forget();
  }

  #forget(): void {
    this.#widthsToCursor = [0];
    this.#top = 0;
  }

  /** Counts rows at the present width, as a terminal that is resized wraps its lines anew. */
  #erase(): string {
    const { columns } = this.size;
    const above = sumBy(this.#widthsToCursor.slice(0, -1), (width) => Math.ceil(width / columns));
    return up(above + Math.floor((this.#widthsToCursor.at(-1) ?? 0) / columns)) + ERASE_FROM_THIS_ROW;
  }

  /** The terminal does the wrapping, so that a long line can be copied from it as one. */
  #textOf(rows: readonly Row[]): string {
    const endingOf = (row: Row): string =>
      row.wraps ? ' '.repeat(Math.max(0, this.size.columns - endOf(row))) : '\r\n';
    return rows.map((row, index) => textOf(row) + (index < rows.length - 1 ? endingOf(row) : '')).join('');
  }
}
