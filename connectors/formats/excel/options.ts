import type { FormatOptions } from '../format.ts';
import { badOption, choiceOption, countOption, flagOption, textOption } from '../text/options.ts';

/** Rows and columns counted from 0, both ends included. */
export interface Area {
  readonly top: number;
  readonly left: number;
  readonly bottom: number;
  readonly right: number;
}

/** How to read dates and numbers that are stored as text. */
export interface Spelling {
  readonly dateOrder?: 'dmy' | 'mdy' | undefined;
  readonly decimalSeparator?: '.' | ',' | undefined;
}

/** The options that decide which cells make the table, and what they hold. */
export interface Selection extends Spelling {
  /** A name, or a position counted from 1. */
  readonly sheet?: string | number | undefined;
  readonly range?: Area | undefined;
  readonly header?: boolean | undefined;
  /** Rows with values to leave out at the end. */
  readonly footer?: number | undefined;
  readonly fillMerged: boolean;
}

export interface ExcelOptions {
  readonly selection: Selection;
  readonly allVarchar: boolean;
  readonly errorsAsNull: boolean;
}

export const OPTION_NAMES = [
  'sheet',
  'range',
  'header',
  'footer',
  'all_varchar',
  'errors_as_null',
  'fill_merged',
  'dateformat',
  'decimal_separator',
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

function parseRange(value: unknown): Area {
  const corners = typeof value === 'string' ? value.split(':').map(parseCorner) : [];
  const [start, end] = corners;
  const area = { top: start?.row ?? 0, left: start?.column ?? 0, bottom: end?.row ?? LAST, right: end?.column ?? LAST };
  if (!start || corners.length > 2 || corners.includes(undefined) || area.top > area.bottom || area.left > area.right) {
    throw badOption('range', `cells such as 'B4:F20', 'B4:F', 'B:F' or 'B4', not '${value}'`);
  }
  return area;
}

function parseSheet(value: unknown): string | number | undefined {
  if (value === undefined || typeof value === 'string') return value;
  if (typeof value === 'number' && Number.isInteger(value) && value >= 1) return value;
  throw badOption('sheet', 'a name, or a position from 1');
}

/** Separators and times of day need no telling, so only the order of day and month is taken from the format. */
function parseDateOrder(format: string | undefined): Spelling['dateOrder'] {
  if (format === undefined) return undefined;
  const [, first] = /^%-?([dm])[-/.]%-?(?!\1)[dm][-/.]%Y/.exec(format) ?? [];
  if (!first) throw badOption('dateformat', "'%d/%m/%Y' or '%m/%d/%Y'");
  return first === 'd' ? 'dmy' : 'mdy';
}

export function parseOptions(options: FormatOptions): ExcelOptions {
  return {
    selection: {
      sheet: parseSheet(options.sheet),
      range: options.range === undefined ? undefined : parseRange(options.range),
      header: flagOption(options, 'header'),
      footer: countOption(options, 'footer'),
      fillMerged: flagOption(options, 'fill_merged') ?? true,
      dateOrder: parseDateOrder(textOption(options, 'dateformat')),
      decimalSeparator: choiceOption(options, 'decimal_separator', ['.', ',']) as Spelling['decimalSeparator'],
    },
    allVarchar: flagOption(options, 'all_varchar') ?? false,
    errorsAsNull: flagOption(options, 'errors_as_null') ?? false,
  };
}
