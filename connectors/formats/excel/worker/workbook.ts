import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type * as SheetJs from '@e965/xlsx';
import { SpringbokError } from '../../../../kernel/errors.ts';
import { unzip } from './unzip.ts';
import { markXlsxCells } from './xlsx-marks.ts';

// Only the CommonJS build loads the code pages that old xls files need.
const sheetJs: typeof SheetJs = createRequire(import.meta.url)('@e965/xlsx');

export interface Workbook {
  readonly location: string;
  /** Lists all sheets, and parses at least the one at this index or of this name. With neither, it parses all. */
  parse(sheet?: number | string): SheetJs.WorkBook;
}

const PARSING: SheetJs.ParsingOptions = {
  dense: true,
  cellNF: true,
  cellText: false,
  cellHTML: false,
  cellFormula: false,
};

export function unreadable(location: string, cause: string): SpringbokError {
  const message = /password|encrypt/i.test(cause)
    ? `The workbook '${location}' is protected by a password. Save a copy without one`
    : `The workbook '${location}' is damaged or is not an xlsx, xls, xlsb or ods file (${cause})`;
  return new SpringbokError('BAD_DATA', message);
}

export async function openWorkbook(path: string, location: string): Promise<Workbook> {
  const bytes = await readFile(path);
  const signature = bytes.toString('hex', 0, 4);
  if (signature === 'd0cf11e0') return { location, parse: () => sheetJs.read(bytes, { ...PARSING }) };
  // SheetJS would take any other bytes for CSV.
  if (signature !== '504b0304') throw unreadable(location, 'if it is text, use read_csv');
  const parts = await unzip(bytes, location);
  markXlsxCells(parts);
  const container = sheetJs.CFB.utils.cfb_new();
  for (const [name, content] of parts) sheetJs.CFB.utils.cfb_add(container, name, content, { unsafe: true });
  const parse = (sheets?: number | string): SheetJs.WorkBook =>
    sheetJs.parse_zip(container, sheets === undefined ? { ...PARSING } : { ...PARSING, sheets });
  return { location, parse };
}
