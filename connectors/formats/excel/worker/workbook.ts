import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type * as SheetJs from '@e965/xlsx';
import { SpringbokError } from '../../../../base/errors.ts';
import { type Declarations, declarationsOf } from './declared-ranges.ts';
import { repairOds } from './ods-repairs.ts';
import { unzip } from './unzip.ts';
import { repairXlsx } from './xlsx-repairs.ts';

/** Exported by SheetJS, but missing from its type declarations. */
interface Untyped {
  parse_zip(container: unknown, options: SheetJs.ParsingOptions): SheetJs.WorkBook;
}

// Only the CommonJS build loads the code pages that old xls files need.
export const sheetJs: typeof SheetJs & Untyped = createRequire(import.meta.url)('@e965/xlsx');

export interface Workbook {
  readonly location: string;
  /** For each sheet of an xlsx file. */
  readonly declarations?: readonly Declarations[];
  /** Lists all sheets, and parses at least the one at this index or of this name. With neither, it parses all. */
  parse(sheet?: number | string): SheetJs.WorkBook;
}

const ZIP_SIGNATURE = '504b0304';
const COMPOUND_FILE_SIGNATURE = 'd0cf11e0';
/** The built-in formats of East Asian and Thai Excel, which a workbook names only by number. */
const LOCAL_DATE_FORMATS = [27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 77, 81];
const LOCAL_TIME_FORMATS = [32, 33, 34, 35, 75, 76, 78, 80];

function parsingOptions(sheets?: number | string, cellFormula = false): SheetJs.ParsingOptions {
  let completed: unknown;
  return {
    ...(sheets === undefined ? {} : { sheets }),
    dense: true,
    cellText: false,
    cellHTML: false,
    cellFormula,
    // SheetJS lacks the local formats, and resets its table when it starts. It asks for this before each look-up.
    get cellNF() {
      const formats = sheetJs.SSF.get_table();
      if (formats === completed) return true;
      for (const id of LOCAL_DATE_FORMATS) formats[id] ??= 'yyyy-mm-dd';
      for (const id of LOCAL_TIME_FORMATS) formats[id] ??= 'hh:mm:ss';
      completed = formats;
      return true;
    },
  };
}

export function unreadable(location: string, cause: string): SpringbokError {
  const message = /password|encrypt/i.test(cause)
    ? `The workbook '${location}' is protected by a password. Save a copy without one`
    : `'${location}' is damaged or is not an xlsx, xls, xlsb or ods workbook (${cause})`;
  return new SpringbokError('BAD_DATA', message);
}

function containerOf(parts: ReadonlyMap<string, Buffer>): unknown {
  const container = sheetJs.CFB.utils.cfb_new();
  for (const [name, content] of parts) sheetJs.CFB.utils.cfb_add(container, name, content, { unsafe: true });
  return container;
}

function openOds(parts: Map<string, Buffer>, location: string): Workbook {
  const hidden = repairOds(parts, location);
  const book = sheetJs.parse_zip(containerOf(parts), parsingOptions());
  book.Workbook = { ...book.Workbook, Sheets: hidden.map((isHidden) => ({ Hidden: isHidden ? 1 : 0 })) };
  return { location, parse: () => book };
}

export async function openWorkbook(path: string, location: string): Promise<Workbook> {
  const bytes = await readFile(path);
  const signature = bytes.toString('hex', 0, 4);
  if (signature === COMPOUND_FILE_SIGNATURE) {
    const book = sheetJs.read(bytes, parsingOptions());
    return { location, parse: () => book };
  }
  // SheetJS would take any other bytes for CSV.
  const hint = /^\s*</.test(bytes.toString('utf8', 0, 64)) ? 'it is HTML or XML' : 'for text, use read_csv';
  if (signature !== ZIP_SIGNATURE) throw unreadable(location, hint);
  const parts = await unzip(bytes, location);
  if (parts.has('META-INF/manifest.xml')) return openOds(parts, location);
  // SheetJS would unpack other kinds of zip file further, past the limits.
  if (!parts.has('[Content_Types].xml')) throw unreadable(location, 'it is another kind of zip file');
  repairXlsx(parts);
  const container = containerOf(parts);
  // The repairs leave no formulas in an xlsx file but sums.
  const withFormulas = parts.has('xl/workbook.xml');
  return {
    location,
    declarations: declarationsOf(parts),
    parse: (sheet) => sheetJs.parse_zip(container, parsingOptions(sheet, withFormulas)),
  };
}
