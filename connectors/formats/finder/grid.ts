import type { ValueClass } from '../spellings/evidence.ts';
import { isDetailLabel, isRemark, isUsualName } from './words.ts';

/** A row that has a value, of a CSV file or of a sheet. */
export interface GridRow {
  /** Its first line, or its row in the sheet, from 1. */
  readonly line: number;
  /** Whether an empty row lies between it and the one above. */
  readonly followsGap: boolean;
  /** The columns that have values, in order. */
  readonly filled: readonly number[];
  /** For CSV, where each of a table's rows has as many fields as the others. */
  readonly fieldCount?: number;
  /** The file says so, by a formula or as the totals row of a table. */
  readonly isTotal?: boolean;
  /** Without the spaces around it. Empty if the cell is. */
  text(column: number): string;
  classOf(column: number): ValueClass;
}

export type Role = 'title' | 'units' | 'repeated header' | 'total' | 'note' | 'footer';

export interface SkippedRow {
  readonly line: number;
  readonly role: Role;
}

/** A row that has two readings. The finder never guesses between them. */
export interface Doubt {
  readonly row: GridRow;
  /** What it may be, such as `a total`. */
  readonly what: string;
  /** The options that settle it. */
  readonly advice: string;
}

/** The options that CSV and sheets share. */
export interface FinderOptions {
  readonly header?: boolean | undefined;
  /** The lines above the table, which the caller has left out. */
  readonly skip?: number | undefined;
  readonly footer?: number | undefined;
  readonly skipTotals?: boolean | undefined;
}

const ROWS_COMPARED = 20;
const COLUMNS_COMPARED = 500;

export const isTyped = (found: ValueClass | undefined): boolean => found === 'number' || found === 'other';

export const columnsOf = (row: GridRow): readonly number[] => row.filled.slice(0, COLUMNS_COMPARED);
export const textsOf = (row: GridRow): string[] => columnsOf(row).map((column) => row.text(column));
export const isAllText = (row: GridRow): boolean => columnsOf(row).every((column) => row.classOf(column) === 'text');
export const isLoneText = (row: GridRow): boolean => row.filled.length === 1 && isAllText(row);
export const firstText = (row: GridRow): string => row.text(row.filled[0] as number);
export const countNames = (row: GridRow): number => textsOf(row).filter(isUsualName).length;
export const isLabelled = (row: GridRow): boolean => isRemark(firstText(row));
export const isDetail = (row: GridRow): boolean => isLabelled(row) || isDetailLabel(firstText(row));
/** A detail and its value, such as `Period | Q1`. */
export const isPair = (row: GridRow): boolean => row.filled.length === 2 && isDetail(row) && countNames(row) < 2;

/** The most common value, and of those the earliest. */
export function mostCommon<T>(values: readonly T[]): T | undefined {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** The usual number of fields among the rows that have several. A tie goes to the wider rows, as titles and notes are narrow. */
export function usualFieldCount(rows: readonly GridRow[]): number {
  const wide = rows.filter(({ fieldCount = 0 }) => fieldCount > 1);
  const start = wide.findIndex((row) => !isPair(row));
  return (
    mostCommon(
      wide
        .slice(Math.max(0, start))
        .map(({ fieldCount = 0 }) => fieldCount)
        .sort((a, b) => b - a),
    ) ?? 1
  );
}

/** The first rows, which stand for a table. They end at an empty row, unless every row follows one. */
export function leadingRows(rows: readonly GridRow[]): readonly GridRow[] {
  const first = rows.slice(0, ROWS_COMPARED);
  const end = isDoubleSpaced(first) ? -1 : first.findIndex((row, index) => index > 0 && row.followsGap);
  return end < 0 ? first : first.slice(0, end);
}

export function isDoubleSpaced(rows: readonly GridRow[]): boolean {
  return rows.length > 1 && rows.slice(0, ROWS_COMPARED).every(({ followsGap }) => followsGap);
}

/** What most values are in each column of these rows that has any. */
export function columnClasses(rows: readonly GridRow[]): Map<number, ValueClass> {
  const columns = [...new Set(rows.flatMap(columnsOf))].sort((a, b) => a - b);
  return new Map(
    columns.flatMap((column) => {
      const found = mostCommon(rows.map((row) => row.classOf(column)).filter((one) => one !== 'missing'));
      return found ? [[column, found] as const] : [];
    }),
  );
}

export function typedColumns(rows: readonly GridRow[]): number[] {
  return [...columnClasses(rows)].flatMap(([column, found]) => (isTyped(found) ? column : []));
}
