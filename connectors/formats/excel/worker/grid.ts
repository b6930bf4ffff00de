import type { CellObject } from '@e965/xlsx';
import type { GridRow } from '../../finder/grid.ts';
import { classOf, type ValueClass } from '../../spellings/observer.ts';
import type { CellValue } from '../column-type.ts';
import { checkCellCount } from '../limits.ts';
import type { Area, ExcelOptions } from '../options.ts';
import { isFilled, lettersOf, readCell } from './cells.ts';
import type { DeclaredRange } from './declared-ranges.ts';
import type { Sheet } from './sheets.ts';

const NUMBERS = ['integer', 'longInteger', 'float'];

/** A row that has a value. */
export class Row implements GridRow {
  readonly line: number;
  readonly followsGap: boolean;
  /** The columns that have values of their own, in order. */
  readonly filled: readonly number[];
  readonly #sheet: Sheet;
  readonly #options: ExcelOptions;
  readonly #cells: CellObject[];

  constructor(sheet: Sheet, options: ExcelOptions, line: number, filled: readonly number[], followsGap: boolean) {
    this.line = line;
    this.followsGap = followsGap;
    this.filled = filled;
    this.#sheet = sheet;
    this.#options = options;
    this.#cells = sheet.cells[line - 1] as CellObject[];
  }

  value(column: number): CellValue | undefined {
    const cell = this.#cells[column];
    const value = isFilled(cell) ? readCell(cell, this.#sheet.date1904) : undefined;
    const { nulls } = this.#options;
    return value && nulls.length > 0 && nulls.includes(value.text.trim()) ? undefined : value;
  }

  text(column: number): string {
    return this.value(column)?.text.trim() ?? '';
  }

  classOf(column: number): ValueClass {
    const { kind = 'unknown', text = '' } = this.value(column) ?? {};
    if (kind === 'text') return classOf(text, this.#options);
    return kind === 'unknown' ? 'missing' : NUMBERS.includes(kind) ? 'number' : 'other';
  }

  /** Of a cell that holds a number. */
  formatOf(column: number): string {
    return this.#cells[column]?.t === 'n' ? String(this.#cells[column].z) : '';
  }

  get level(): number {
    return this.#sheet.levelOf(this.line);
  }

  /** By the word of a table or a pivot table, or a formula over the cells above it, as `SUM(B2:B9)` and `SUBTOTAL(109,[qty])` are. */
  get isTotal(): boolean | undefined {
    for (const { area, sumsOthers } of this.#sheet.pivots) {
      const said = sumsOthers[this.line - 1 - area.top];
      if (said === undefined || this.filled.some((column) => column < area.left || column > area.right)) continue;
      // A heading that has no amounts is the only place of its group's name.
      return said && this.filled.length > 1;
    }
    const isAtEnd = ({ area: { bottom }, totalRows }: DeclaredRange): boolean =>
      this.line <= bottom + 1 && this.line > bottom + 1 - totalRows;
    if (this.#sheet.declared.some(isAtEnd)) return true;
    const hasSum = this.filled.some((column) => {
      const formula = this.#cells[column]?.f;
      if (!formula) return false;
      const cell = `\\$?${lettersOf(column)}\\$?\\d+`;
      return new RegExp(`^(SUBTOTAL\\(\\d+, *(\\w*\\[|${cell})|(SUM|AVERAGE)\\(${cell}[:,]${cell})`, 'i').test(formula);
    });
    return hasSum || undefined;
  }

  copyFrom(other: Row, column: number): void {
    this.#cells[column] = other.#cells[column] as CellObject;
  }
}

export function filledRows(sheet: Sheet, options: ExcelOptions, range: Partial<Area> | undefined): Row[] {
  const { top = 0, left = 0, bottom = Infinity, right = Infinity } = range ?? {};
  const rows: Row[] = [];
  let visited = 0;
  for (const index of Object.keys(sheet.cells).map(Number)) {
    const cells = sheet.cells[index];
    if (!cells || !(index >= Math.max(top, options.skip ?? 0) && index <= bottom)) continue;
    const end = Math.min(cells.length, right + 1);
    visited += Math.max(end - left, 0);
    checkCellCount(sheet.location, visited);
    const filled: number[] = [];
    for (let column = left; column < end; column++) if (isFilled(cells[column])) filled.push(column);
    if (filled.length > 0) rows.push(new Row(sheet, options, index + 1, filled, (rows.at(-1)?.line ?? index) < index));
  }
  return rows;
}

export function filledColumns(rows: readonly Row[]): number[] {
  const columns = new Set<number>();
  for (const row of rows) for (const column of row.filled) columns.add(column);
  return [...columns].sort((a, b) => a - b);
}
