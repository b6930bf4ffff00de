import { join } from 'node:path';
import { crc32, deflateRawSync } from 'node:zlib';
import * as XLSX from '@e965/xlsx';
import type { Harness } from '../harness.ts';

export const fixture = (name: string) => join(import.meta.dirname, 'fixtures', name);

/** A number cell with a format. */
export const formatted = (v: number, z: string) => ({ t: 'n', v, z });

export function workbook(
  sheets: unknown[][] | Record<string, unknown[][]>,
  { bookType = 'xlsx' as XLSX.BookType, date1904 = false, merges = [] as string[], levels = [] as number[] } = {},
): Buffer {
  const book = XLSX.utils.book_new();
  for (const [name, rows] of Object.entries(Array.isArray(sheets) ? { Data: sheets } : sheets)) {
    const sheet = XLSX.utils.aoa_to_sheet(rows);
    sheet['!merges'] = merges.map(XLSX.utils.decode_range);
    sheet['!rows'] = levels.map((level) => ({ level }));
    XLSX.utils.book_append_sheet(book, sheet, name);
  }
  book.Workbook = { WBProps: { date1904 } };
  return XLSX.write(book, { type: 'buffer', bookType });
}

/** A zip file. `declaredSizes` replaces the true unpacked sizes of some parts. */
export function zip(parts: Record<string, string | Buffer>, declaredSizes: Record<string, number> = {}) {
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const bodies: Buffer[] = [];
  const directory: Buffer[] = [];
  for (const [name, text] of Object.entries(parts)) {
    const content = Buffer.from(text);
    const packed = deflateRawSync(content);
    const size = declaredSizes[name] ?? content.length;
    const common = Buffer.concat([
      Buffer.of(20, 0, 0, 0, 8, 0),
      words(0, crc32(content), packed.length, size, name.length),
    ]);
    const offset = bodies.reduce((sum, body) => sum + body.length, 0);
    bodies.push(Buffer.concat([words(0x04034b50), common, Buffer.from(name), packed]));
    directory.push(words(0x02014b50), Buffer.of(20, 0), common, Buffer.alloc(10), words(offset), Buffer.from(name));
  }
  const [body, listing] = [Buffer.concat(bodies), Buffer.concat(directory)];
  const end = words(0x06054b50, 0, bodies.length * 0x10001, listing.length, body.length);
  return Buffer.concat([body, listing, end, Buffer.alloc(2)]);
}

export const SHEET_PART = 'xl/worksheets/sheet1.xml';

/** The parts of an xlsx file with these rows, each the XML of its cells. Style 1 is a Japanese built-in date format. */
export function xlsxParts(rows: string[], dimension = 'A1') {
  const xmlns = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
  const styleType = 'application/vnd.openxmlformats-officedocument.spreadsheetml.styles+xml';
  const data = rows.map((row) => (row.startsWith('<row') ? row : `<row>${row}</row>`)).join('');
  return {
    '[Content_Types].xml': `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Override PartName="/xl/styles.xml" ContentType="${styleType}"/></Types>`,
    'xl/workbook.xml': `<workbook ${xmlns}><sheets><sheet name="Data" sheetId="1"/></sheets></workbook>`,
    'xl/styles.xml': `<styleSheet ${xmlns}><cellXfs><xf numFmtId="0"/><xf numFmtId="31"/></cellXfs></styleSheet>`,
    [SHEET_PART]: `<worksheet ${xmlns}><dimension ref="${dimension}"/><sheetData>${data}</sheetData></worksheet>`,
  };
}

export const textCell = (text: string) => `<c t="inlineStr"><is><t>${text}</t></is></c>`;

export function ods(rows: string) {
  const table = `<table:table table:name="Data">${rows}</table:table>`;
  return zip({
    'META-INF/manifest.xml': '<manifest:manifest></manifest:manifest>',
    'content.xml': `<office:document-content><office:spreadsheet>${table}</office:spreadsheet></office:document-content>`,
  });
}

let written = 0;

/** A workbook's columns as `name TYPE`, then its rows, each with its values joined by `|`. */
export async function lines(harness: Harness, source: Buffer | string, options: Record<string, unknown> = {}) {
  const path = typeof source === 'string' ? source : harness.write(`book${written++}.xlsx`, source);
  const table = await harness.files(path, options, { format: 'excel' });
  const rows = await harness.scanRows(table);
  return [
    table.columns.map(({ name, type }) => `${name} ${type}`).join('|'),
    ...rows.map((row) => table.columns.map(({ name }) => String(row[name] ?? 'NULL')).join('|')),
  ];
}
