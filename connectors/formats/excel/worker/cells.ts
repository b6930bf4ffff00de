import type { CellObject } from '@e965/xlsx';
import type { CellValue } from '../column-type.ts';
import { DIGITS_MARK, ISO_MARK, UNKNOWN_MARK } from './marks.ts';
import { meaningOf, zeroPadded } from './number-formats.ts';
import { fromIso, fromSerial } from './serial-dates.ts';
import { sheetJs } from './workbook.ts';

const ERRORS: Readonly<Record<number, string>> = {
  0: '#NULL!',
  7: '#DIV/0!',
  15: '#VALUE!',
  23: '#REF!',
  29: '#NAME?',
  36: '#NUM!',
  42: '#N/A',
};

export const lettersOf = (column: number): string => sheetJs.utils.encode_col(column);
export const address = (row: number, column: number): string => `${lettersOf(column)}${row + 1}`;

/** A cell of nothing but spaces looks empty, and is how many people clear one. */
export function isFilled(cell: CellObject | undefined): cell is CellObject {
  if (!cell || cell.t === 'z') return false;
  return typeof cell.v === 'string' ? /\S/.test(cell.v) : cell.t === 'e' || (cell.v ?? null) !== null;
}

function unknown(error: string): CellValue {
  const text = error
    ? `holds the error ${error}`
    : 'holds a formula with no saved result (open the workbook in a spreadsheet program and save it)';
  return { kind: 'unknown', text };
}

function fromNumber(value: number): CellValue {
  if (!Number.isFinite(value)) return { kind: 'unknown', text: 'holds no valid number' };
  if (Number.isInteger(value) && Math.abs(value) < 2 ** 63) return { kind: 'integer', text: String(value) };
  const text = String(value).replace(
    /^(-?)(\d)\.?(\d*)e-(1?\d)$/,
    (_, sign, first, rest, places) => `${sign}0.${'0'.repeat(places - 1)}${first}${rest}`,
  );
  return { kind: 'float', text };
}

function fromDigits(digits: string): CellValue {
  if (String(Number(digits)) === digits) return fromNumber(Number(digits));
  return { kind: BigInt.asIntN(64, BigInt(digits)) === BigInt(digits) ? 'longInteger' : 'text', text: digits };
}

function fromText(text: string): CellValue {
  if (text.startsWith(UNKNOWN_MARK)) return unknown(text.slice(1));
  if (text.startsWith(DIGITS_MARK)) return fromDigits(text.slice(1));
  if (text.startsWith(ISO_MARK)) return fromIso(text.slice(1)) ?? { kind: 'text', text: text.slice(1) };
  return { kind: 'text', text };
}

export function readCell(cell: CellObject, date1904: boolean): CellValue {
  const { v: value } = cell;
  if (cell.t === 'e') return unknown(ERRORS[value as number] ?? '#ERROR');
  if (typeof value === 'boolean') return { kind: 'boolean', text: String(value) };
  if (typeof value !== 'number') return fromText(String(value));
  const code = zeroPadded(value, cell.z);
  if (code) return { kind: 'text', text: code };
  const meaning = meaningOf(cell.z);
  if (meaning === 'number' || !Number.isFinite(value)) return fromNumber(value);
  return fromSerial(value, meaning, date1904) ?? fromNumber(value);
}
