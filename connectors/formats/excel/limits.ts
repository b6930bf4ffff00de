import { SpringbokError } from '../../../base/errors.ts';

/** SheetJS holds a sheet's XML in one string, and V8's longest is 512 MiB. */
export const MAX_UNPACKED_BYTES = 500_000_000;
/** Rows times columns, empty cells included. */
export const MAX_CELLS = 50_000_000;
export const MAX_HEAP_MEGABYTES = 4096;

export function tooLarge(location: string, reason: string): SpringbokError {
  return new SpringbokError('LIMIT_EXCEEDED', `The workbook '${location}' is too large: ${reason}. Save it as CSV`);
}

export function checkUnpackedSize(location: string, bytes: number): void {
  if (bytes > MAX_UNPACKED_BYTES) throw tooLarge(location, `the limit is ${MAX_UNPACKED_BYTES / 1e6} MB unpacked`);
}

export function checkCellCount(location: string, cells: number): void {
  if (cells > MAX_CELLS) throw tooLarge(location, `the limit is ${MAX_CELLS / 1e6} million cells`);
}
