import { groupBy } from '../../../base/index.ts';
import type { FormatOptions } from '../format.ts';
import type { ValueClass } from '../spellings/observer.ts';
import { excerpt } from '../text/errors.ts';
import { countOption, flagOption } from '../text/options.ts';
import { isYear } from './words.ts';

/** A row that has a value, of a CSV file or of a sheet. */
export interface GridRow {
  /** The row's first line, or its number in the sheet, from 1. */
  readonly line: number;
  /** Whether an empty row lies between this row and the one above. */
  readonly followsGap: boolean;
  /** The columns that have values, in order. */
  readonly filled: readonly number[];
  /** For CSV, where each of a table's rows has as many fields as the others. */
  readonly fieldCount?: number;
  /** If the file says so: by a formula, or in the definition of a table or a pivot table. */
  readonly isTotal?: boolean | undefined;
  /** In a sheet, the row's outline level or indent. */
  readonly level?: number;
  /** The cell's text without the spaces around it. */
  text(column: number): string;
  classOf(column: number): ValueClass;
}

/** The error for a row that has two readings: what else the row may be, and the options that settle it. */
export type Refuse = (row: GridRow, what: string, advice: string) => Error;

export const FINDER_OPTION_NAMES: readonly string[] = ['header', 'skip', 'footer', 'skip_totals'];

/** The options that CSV and sheets share. The reader itself leaves out the lines of `skip`. */
export interface FinderOptions {
  readonly header?: boolean | undefined;
  readonly skip?: number | undefined;
  readonly footer?: number | undefined;
  readonly skipTotals?: boolean | undefined;
}

export function finderOptions(options: FormatOptions): FinderOptions {
  return {
    header: flagOption(options, 'header'),
    skip: countOption(options, 'skip'),
    footer: countOption(options, 'footer'),
    skipTotals: flagOption(options, 'skip_totals'),
  };
}

const ROWS_COMPARED = 20;
const COLUMNS_COMPARED = 500;

export const isTyped = (found: ValueClass | undefined): boolean => found === 'number' || found === 'other';
export const columnsOf = (row: GridRow): readonly number[] => row.filled.slice(0, COLUMNS_COMPARED);
export const textsOf = (row: GridRow): string[] => columnsOf(row).map((column) => row.text(column));
export const firstText = (row: GridRow): string => row.text(row.filled[0] as number);
export const isAllText = (row: GridRow): boolean => columnsOf(row).every((column) => row.classOf(column) === 'text');
export const excerptOf = (row: GridRow): string => excerpt(textsOf(row).join(', '));
export const isWide = (row: GridRow): boolean => row.filled.length > 1;
export const numbersIn = (row: GridRow): number[] => columnsOf(row).filter((at) => row.classOf(at) === 'number');
/** Unlike a total, a row with a date and a payee of its own may move the sum of the rows above it. */
export const isBare = (row: GridRow): boolean =>
  columnsOf(row).filter((at) => ['text', 'other'].includes(row.classOf(at))).length < 2;
export const isLoneText = (row: GridRow): boolean => row.filled.length === 1 && isAllText(row);

/** The most common value. A tie goes to the earliest. */
export function mostCommon<T>(values: readonly T[]): T | undefined {
  return [...groupBy(values, (value) => value).values()].sort((a, b) => b.length - a.length)[0]?.[0];
}

/** What a table's first rows show of its columns. Every other row is judged against this. */
export class Columns {
  /** The first rows end at an empty row, unless every row follows one. */
  readonly rows: readonly GridRow[];
  readonly isDoubleSpaced: boolean;
  /** The class of most values, for each column that has any. */
  readonly classes = new Map<number, ValueClass>();
  readonly typed: number[] = [];
  /** The columns of numbers other than years. */
  readonly amounts: number[] = [];
  readonly first: number;

  constructor(body: readonly GridRow[]) {
    const rows = body.slice(0, ROWS_COMPARED);
    const gap = rows.findIndex((row, index) => index > 0 && row.followsGap);
    this.isDoubleSpaced = rows.length > 1 && rows.every(({ followsGap }) => followsGap);
    this.rows = gap < 0 || this.isDoubleSpaced ? rows : rows.slice(0, gap);
    // The notes under a short table may outnumber its rows.
    const voters = this.rows.some(isWide) ? this.rows.filter((row) => !isLoneText(row)) : this.rows;
    const columns = [...new Set(voters.flatMap(columnsOf))].sort((a, b) => a - b);
    for (const column of columns) {
      const found = mostCommon(voters.map((row) => row.classOf(column)).filter((one) => one !== 'missing'));
      if (found) this.classes.set(column, found);
      if (isTyped(found)) this.typed.push(column);
      const isAmount = (row: GridRow): boolean => row.classOf(column) === 'number' && !isYear(row.text(column));
      if (found === 'number' && voters.some(isAmount)) this.amounts.push(column);
    }
    [this.first = 0] = this.classes.keys();
  }

  hasKey = (row: GridRow): boolean => row.classOf(this.first) !== 'missing';
  amountsIn = (row: GridRow): number[] => this.amounts.filter((at) => row.classOf(at) === 'number');

  /** Whether a test holds for each of the first rows that lie above `row`. */
  allAbove(row: GridRow, test: (other: GridRow) => boolean): boolean {
    return this.rows.every((other) => other.line >= row.line || test(other));
  }
}
