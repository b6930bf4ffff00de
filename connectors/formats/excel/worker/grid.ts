import type { CellObject } from '@e965/xlsx';
import { checkCellCount } from '../limits.ts';
import type { Area } from '../options.ts';
import { address, type CellValue, isFilled, readCell } from './cells.ts';
import type { Sheet } from './sheets.ts';

/** A row that has a value. */
export class Row {
  readonly sheet: Sheet;
  /** Its place in the sheet, from 0. */
  readonly index: number;
  /** The columns that have values of their own, in order. */
  readonly filled: readonly number[];
  readonly #cells: CellObject[];

  constructor(sheet: Sheet, index: number, filled: readonly number[]) {
    this.index = index;
    this.filled = filled;
    this.#cells = sheet.cells[index] as CellObject[];
    this.sheet = sheet;
  }

  value(column: number): CellValue | undefined {
    const cell = this.#cells[column];
    return isFilled(cell) ? readCell(cell, this.sheet.date1904) : undefined;
  }

  text(column: number | undefined): string {
    return (column === undefined ? undefined : this.value(column)?.text.trim()) ?? '';
  }

  number(column: number): number | undefined {
    const value = this.value(column);
    return value?.kind === 'integer' || value?.kind === 'float' ? Number(value.text) : undefined;
  }

  /** Whether a formula in it adds up cells of its own column, as `SUM(B2:B9)` or `SUBTOTAL(109,[qty])` do. */
  get sumsAbove(): boolean {
    return this.filled.some((column) => {
      const letters = address(0, column).slice(0, -1);
      const ownColumn = `\\$?${letters}\\$?\\d+`;
      return new RegExp(`^(SUBTOTAL\\(|SUM\\(${ownColumn}[:,]${ownColumn})`, 'i').test(this.#cells[column]?.f ?? '');
    });
  }

  isText(column: number): boolean {
    return this.value(column)?.kind === 'text';
  }

  get isAllText(): boolean {
    return this.filled.every((column) => this.isText(column));
  }

  copyFrom(other: Row, column: number): void {
    this.#cells[column] = other.#cells[column] as CellObject;
  }
}

export function filledRows(sheet: Sheet, range: Area | undefined): Row[] {
  const { top = 0, left = 0, bottom = Infinity, right = Infinity } = range ?? {};
  const rows: Row[] = [];
  let visited = 0;
  for (const index of Object.keys(sheet.cells).map(Number)) {
    const cells = sheet.cells[index];
    if (!cells || !(index >= top && index <= bottom)) continue;
    const end = Math.min(cells.length, right + 1);
    visited += Math.max(end - left, 0);
    checkCellCount(sheet.location, visited);
    const filled: number[] = [];
    for (let column = left; column < end; column++) if (isFilled(cells[column])) filled.push(column);
    if (filled.length > 0) rows.push(new Row(sheet, index, filled));
  }
  return rows;
}

export function filledColumns(rows: readonly Row[]): number[] {
  const columns = new Set<number>();
  for (const row of rows) for (const column of row.filled) columns.add(column);
  return [...columns].sort((a, b) => a - b);
}

/** Gives the value of a cell that is merged downwards to each of these rows that it spans. */
export function fillMergedCells(rows: readonly Row[], sheet: Sheet): void {
  if (sheet.merges.length === 0) return;
  const positions = new Map(rows.map((row, position) => [row.index, position]));
  let copies = 0;
  for (const { top, left, bottom } of sheet.merges) {
    const start = positions.get(top);
    if (start === undefined) continue;
    for (let next = start + 1; (rows[next]?.index ?? Infinity) <= bottom; next++) {
      checkCellCount(sheet.location, ++copies);
      rows[next]?.copyFrom(rows[start] as Row, left);
    }
  }
}
