import { SpringbokError } from '../../../kernel/errors.ts';
import type { FormatOptions } from '../format.ts';

/** Rows and columns counted from 0, both ends included. */
export interface Area {
  readonly top: number;
  readonly left: number;
  readonly bottom: number;
  readonly right: number;
}

/** The options that decide which cells make the table. */
export interface Selection {
  /** A name, or a position counted from 1. */
  readonly sheet?: string | number | undefined;
  readonly range?: Area | undefined;
  readonly header?: boolean | undefined;
  readonly fillMerged: boolean;
}

export interface ExcelOptions {
  readonly selection: Selection;
  readonly allVarchar: boolean;
  readonly errorsAsNull: boolean;
}

export const OPTION_NAMES = ['sheet', 'range', 'header', 'all_varchar', 'errors_as_null', 'fill_merged'];

const LAST = Number.MAX_SAFE_INTEGER;
const CORNER = /^\$?([A-Z]{1,3})?\$?([1-9]\d{0,6})?$/;

function invalid(name: string, expected: string, value: unknown): SpringbokError {
  return new SpringbokError('INVALID_QUERY', `The option ${name} must be ${expected}, not ${JSON.stringify(value)}`);
}

function flag(options: FormatOptions, name: string): boolean | undefined {
  const value = options[name];
  if (value === undefined || typeof value === 'boolean') return value;
  throw invalid(name, 'true or false', value);
}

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
    throw invalid('range', "cells such as 'B4:F20', 'B4:F', 'B:F' or 'B4'", value);
  }
  return area;
}

function parseSheet(value: unknown): string | number | undefined {
  if (value === undefined || typeof value === 'string') return value;
  if (typeof value === 'number' && Number.isInteger(value) && value >= 1) return value;
  throw invalid('sheet', 'a name or a position from 1', value);
}

export function parseOptions(options: FormatOptions): ExcelOptions {
  return {
    selection: {
      sheet: parseSheet(options.sheet),
      range: options.range === undefined ? undefined : parseRange(options.range),
      header: flag(options, 'header'),
      fillMerged: flag(options, 'fill_merged') ?? true,
    },
    allVarchar: flag(options, 'all_varchar') ?? false,
    errorsAsNull: flag(options, 'errors_as_null') ?? false,
  };
}
