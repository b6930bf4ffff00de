import type { CellObject, WorkBook } from '@e965/xlsx';
import { SpringbokError } from '../../../../base/errors.ts';
import type { Area, ExcelOptions, SheetName } from '../options.ts';
import type { SheetInfo } from '../protocol.ts';
import { address, isFilled } from './cells.ts';
import { type DeclaredRange, rangeOf } from './declared-ranges.ts';
import type { PivotRows } from './row-roles.ts';
import { unreadable, type Workbook } from './workbook.ts';

export interface Sheet {
  readonly location: string;
  readonly name: string;
  /** Sparse in both directions. The dimensions that a sheet declares are often wrong, and are never used. */
  readonly cells: readonly (readonly CellObject[])[];
  readonly merges: readonly Area[];
  /** Its tables, or else its filter's range. */
  readonly declared: readonly DeclaredRange[];
  readonly pivots: readonly PivotRows[];
  /** The outline level or indent of the row with this number. */
  levelOf(line: number): number;
  readonly date1904: boolean;
}

const MAX_COVER_ROWS = 50;
const COVER_NAME = /^(read.?me|notes?|cover( page| sheet)?|about|info(rmation)?|instructions|contents|title)$/i;
const SENTENCE = /(\S\s+){4}[^?]*$/;

const isHidden = (book: WorkBook, index: number): boolean => Boolean(book.Workbook?.Sheets?.[index]?.Hidden);

const hasValues = ({ cells }: Sheet): boolean => cells.some((row) => row?.some(isFilled));

function sheetAt(workbook: Workbook, parsed: WorkBook, index: number): Sheet {
  const name = parsed.SheetNames[index] as string;
  const sheet = parsed.Sheets[name] ?? workbook.parse(index).Sheets[name];
  // SheetJS leaves out a sheet that it fails to parse.
  if (!sheet) throw unreadable(workbook.location, `sheet '${name}' cannot be parsed`);
  const [own, filter] = [workbook.declarations?.[index], sheet['!autofilter']?.ref];
  const { tables = [], pivots = [] } = own ?? {};
  let levels: ReadonlyMap<number, number> | undefined;
  return {
    location: workbook.location,
    declared: tables.length === 0 && filter ? [{ ...rangeOf(filter), hasHeader: true, totalRows: 0 }] : tables,
    pivots,
    levelOf(line) {
      levels ??= own?.levels();
      return levels?.get(line) ?? 0;
    },
    name,
    cells: sheet['!type'] === 'chart' ? [] : (sheet['!data'] ?? []),
    merges: (sheet['!merges'] ?? []).map(({ s, e }) => ({ top: s.r, left: s.c, bottom: e.r, right: e.c })),
    date1904: Boolean(parsed.Workbook?.WBProps?.date1904),
  };
}

function indexOfSheet(names: readonly string[], wanted: string | number): number {
  if (typeof wanted === 'number') return wanted <= names.length ? wanted - 1 : names.indexOf(String(wanted));
  const loosely = (name: string): string => name.trim().toLowerCase();
  return names.includes(wanted) ? names.indexOf(wanted) : names.map(loosely).indexOf(loosely(wanted));
}

/** A short sheet of sentences or of notes by its name, with no two values side by side. */
function isCover({ name, cells }: Sheet): boolean {
  if (cells.length > MAX_COVER_ROWS) return false;
  const rows = cells.map((row) => row?.filter(isFilled) ?? []).filter((row) => row.length > 0);
  if (rows.some((row) => row.length > 1)) return false;
  return rows.length === 1 || COVER_NAME.test(name.trim()) || SENTENCE.test(String(rows[0]?.[0]?.v));
}

/** The wanted sheet, or else the first visible one that has values and is no cover sheet. */
function chooseSheet(workbook: Workbook, wanted: SheetName | undefined): Sheet {
  const parsed = workbook.parse(typeof wanted === 'number' ? wanted - 1 : (wanted ?? 0));
  const names = parsed.SheetNames;
  if (names.length === 0) throw unreadable(workbook.location, 'it has no sheets');
  if (wanted === undefined) {
    let cover: Sheet | undefined;
    for (const index of names.keys()) {
      if (isHidden(parsed, index)) continue;
      const sheet = sheetAt(workbook, parsed, index);
      if (!hasValues(sheet)) continue;
      if (!isCover(sheet)) return sheet;
      cover ??= sheet;
    }
    if (cover) return cover;
  }
  const index = indexOfSheet(names, wanted ?? 1);
  if (index >= 0) return sheetAt(workbook, parsed, index);
  const missing = typeof wanted === 'number' ? wanted : `'${wanted}'`;
  const list = names.map((name) => `'${name}'`).join(', ');
  throw new SpringbokError('NOT_FOUND', `'${workbook.location}' has no sheet ${missing}. Its sheets are ${list}`);
}

/** All sheets are the visible ones that have values, but for cover sheets. */
export function chooseSheets(workbook: Workbook, { sheet, sheets }: ExcelOptions): Sheet[] {
  if (sheets === undefined) return [chooseSheet(workbook, sheet)];
  if (sheets !== 'all') {
    const chosen = sheets.map((one) => chooseSheet(workbook, one));
    return [...new Map(chosen.map((one) => [one.name, one])).values()];
  }
  const parsed = workbook.parse();
  const visible = [...parsed.SheetNames.keys()].filter((index) => !isHidden(parsed, index));
  const filled = visible.map((index) => sheetAt(workbook, parsed, index)).filter(hasValues);
  const isWide = ({ cells }: Sheet): boolean => cells.some((row) => row?.filter(isFilled).length > 1);
  return filled.some(isWide) ? filled.filter((one) => !isCover(one)) : filled;
}

function usedRange({ cells }: Sheet): string | null {
  let [top, left, bottom, right] = [Infinity, Infinity, -1, -1];
  cells.forEach((cellsOfRow, row) => {
    cellsOfRow?.forEach((cell, column) => {
      if (!isFilled(cell)) return;
      [top, left, bottom, right] = [Math.min(top, row), Math.min(left, column), row, Math.max(right, column)];
    });
  });
  return bottom < 0 ? null : `${address(top, left)}:${address(bottom, right)}`;
}

export function describeSheets(workbook: Workbook): SheetInfo[] {
  const parsed = workbook.parse();
  return parsed.SheetNames.map((name, index) => ({
    name,
    position: index + 1,
    hidden: isHidden(parsed, index),
    range: usedRange(sheetAt(workbook, parsed, index)),
  }));
}
