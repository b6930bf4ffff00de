import { FINDER_OPTION_NAMES, type FinderOptions, finderOptions } from '../finder/grid.ts';
import type { FormatOptions } from '../format.ts';
import { type TypingOptions, typingOptions } from '../spellings/options.ts';
import { badOption, flagOption } from '../text/options.ts';

/** Rows and columns counted from 0, both ends included. */
export interface Area {
  readonly top: number;
  readonly left: number;
  readonly bottom: number;
  readonly right: number;
}

/** A name, or a position counted from 1. */
export type SheetName = string | number;

export interface ExcelOptions extends FinderOptions, TypingOptions {
  readonly sheet?: SheetName | undefined;
  /** Instead of `sheet`: several, which make one table. */
  readonly sheets?: readonly SheetName[] | 'all' | undefined;
  readonly range?: Area | undefined;
  /** Whether merged cells repeat, or in which columns. By default, labels do. */
  readonly fillMerged: boolean | readonly string[] | undefined;
  readonly errorsAsNull: boolean;
}

export const OPTION_NAMES = [
  ...['sheet', 'range', 'errors_as_null', 'fill_merged', ...FINDER_OPTION_NAMES],
  ...['all_varchar', 'nullstr', 'types', 'dateformat', 'timestampformat', 'decimal_separator', 'thousands'],
];

const LAST = Number.MAX_SAFE_INTEGER;
const CORNER = /^\$?([A-Z]{1,3})?\$?([1-9]\d{0,6})?$/;

function parseCorner(text: string): { row: number | undefined; column: number | undefined } | undefined {
  const [, letters, digits] = CORNER.exec(text.trim().toUpperCase()) ?? [];
  if (!letters && !digits) return undefined;
  const column = letters
    ? [...letters].reduce((sum, letter) => 26 * sum + letter.charCodeAt(0) - 64, 0) - 1
    : undefined;
  return { row: digits ? Number(digits) - 1 : undefined, column };
}

export function parseRange(value: unknown): Area {
  const corners = typeof value === 'string' ? value.split(':').map(parseCorner) : [];
  const [start, end] = corners;
  const area = { top: start?.row ?? 0, left: start?.column ?? 0, bottom: end?.row ?? LAST, right: end?.column ?? LAST };
  if (!start || corners.length > 2 || corners.includes(undefined) || area.top > area.bottom || area.left > area.right) {
    throw badOption('range', `cells such as 'B4:F20', 'B4:F', 'B:F' or 'B4', not '${value}'`);
  }
  return area;
}

function parseSheet(value: unknown): SheetName {
  if (typeof value === 'string' || (typeof value === 'number' && Number.isInteger(value) && value >= 1)) return value;
  throw badOption('sheet', "a name, a position from 1, a list of those, or '*'");
}

/** No sheet's name can hold a `*`. */
function parseSheets(value: unknown): Pick<ExcelOptions, 'sheet' | 'sheets'> {
  if (value === undefined) return {};
  if (Array.isArray(value) && value.length > 0) return { sheets: value.map(parseSheet) };
  return value === '*' ? { sheets: 'all' } : { sheet: parseSheet(value) };
}

export function excelOptions(options: FormatOptions): ExcelOptions {
  const { sheet, range, fill_merged: fillMerged } = options;
  const typing = typingOptions(options);
  if (typing.dateFormat && !/%-?[mbBj]/.test(typing.dateFormat.text))
    throw badOption('dateformat', "a format such as '%d/%m/%Y'");
  return {
    ...typing,
    ...parseSheets(sheet),
    ...finderOptions(options),
    range: range === undefined ? undefined : parseRange(range),
    fillMerged: Array.isArray(fillMerged) ? fillMerged.map(String) : flagOption(options, 'fill_merged'),
    errorsAsNull: flagOption(options, 'errors_as_null') ?? false,
  };
}
