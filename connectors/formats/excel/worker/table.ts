import type { Kind } from '../column-type.ts';
import { checkCellCount } from '../limits.ts';
import type { Selection } from '../options.ts';
import { BATCH_ROWS, type SheetColumn, type SheetTable, type TextChunk } from '../protocol.ts';
import { address, isFilled, readCell } from './cells.ts';
import { filledColumns, filledRows, type Row } from './grid.ts';
import type { Sheet } from './sheets.ts';

function encodeChunk(texts: readonly (string | undefined)[]): TextChunk {
  const valueOffsets = new Int32Array(texts.length + 1);
  const nullBitmap = new Uint8Array((texts.length + 7) >> 3);
  const data = Buffer.allocUnsafeSlow(texts.reduce((sum, text) => sum + Buffer.byteLength(text ?? ''), 0));
  let end = 0;
  texts.forEach((text, row) => {
    if (text !== undefined) {
      end += data.write(text, end);
      nullBitmap[row >> 3] = (nullBitmap[row >> 3] as number) | (1 << (row & 7));
    }
    valueOffsets[row + 1] = end;
  });
  return { valueOffsets, nullBitmap, data };
}

function buildColumn(name: string, column: number, rows: readonly Row[], sheet: Sheet): SheetColumn {
  const kinds = new Set<Kind>();
  let problem: string | undefined;
  const textOf = (row: Row): string | undefined => {
    const cell = row.cells[column];
    if (!isFilled(cell)) return undefined;
    const { kind, text } = readCell(cell, sheet.date1904);
    kinds.add(kind);
    if (kind !== 'unknown') return text;
    problem ??= `cell ${address(row.index, column)} ${text}`;
    return undefined;
  };
  const chunks: TextChunk[] = [];
  for (let start = 0; start < rows.length; start += BATCH_ROWS) {
    chunks.push(encodeChunk(rows.slice(start, start + BATCH_ROWS).map(textOf)));
  }
  return { name, kinds: [...kinds], problem, chunks };
}

export function buildTable(sheet: Sheet, selection: Selection): SheetTable {
  const all = filledRows(sheet, selection.range);
  const start = selection.range
    ? 0
    : Math.max(
        all.findIndex((row) => row.filled.length > 1),
        0,
      );
  const header = selection.header === false ? undefined : all[start];
  const rows = all.slice(header ? start + 1 : 0);
  const columns = filledColumns(header ? [header, ...rows] : rows);
  checkCellCount(sheet.location, rows.length * columns.length);
  const nameOf = (column: number, index: number): string => String(header?.cells[column]?.v ?? `column${index}`);
  return {
    sheet: sheet.name,
    rows: rows.length,
    columns: columns.map((column, index) => buildColumn(nameOf(column, index), column, rows, sheet)),
  };
}
