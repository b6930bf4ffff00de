import type { CellObject } from '@e965/xlsx';
import { checkCellCount } from '../limits.ts';
import type { Area } from '../options.ts';
import { isFilled } from './cells.ts';
import type { Sheet } from './sheets.ts';

/** A row that has a value. */
export interface Row {
  /** Its place in the sheet, from 0. */
  readonly index: number;
  /** By the sheet's columns, and sparse. */
  readonly cells: CellObject[];
  /** The columns that have values, in order. */
  readonly filled: readonly number[];
}

export function filledRows(sheet: Sheet, range: Area | undefined): Row[] {
  const { top = 0, left = 0, bottom = Infinity, right = Infinity } = range ?? {};
  const rows: Row[] = [];
  let visited = 0;
  for (const key of Object.keys(sheet.cells)) {
    const index = Number(key);
    const cells = sheet.cells[index] as CellObject[] | undefined;
    if (!cells || !(index >= top && index <= bottom)) continue;
    const end = Math.min(cells.length, right + 1);
    visited += Math.max(end - left, 0);
    checkCellCount(sheet.location, visited);
    const filled: number[] = [];
    for (let column = left; column < end; column++) if (isFilled(cells[column])) filled.push(column);
    if (filled.length > 0) rows.push({ index, cells, filled });
  }
  return rows;
}

export function filledColumns(rows: readonly Row[]): number[] {
  const columns = new Set<number>();
  for (const row of rows) for (const column of row.filled) columns.add(column);
  return [...columns].sort((a, b) => a - b);
}
