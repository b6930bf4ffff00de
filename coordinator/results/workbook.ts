import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { RecordBatch } from 'apache-arrow';
import { ZipFile } from 'yazl';
import { type Column, maxOf, SpringbokError } from '../../base/index.ts';
import type { TextRow } from './csv.ts';
import type { Chunk, Exporter, WriteChunk } from './exporter.ts';
import { textRowsOf } from './printer.ts';
import { type CellWriter, cellWriterFor, textCell } from './workbook-cells.ts';
import { SHEET_END, STYLE, sheetPath, sheetStart, workbookParts } from './workbook-parts.ts';

const MAX_ROWS = 1_048_576;
const MAX_COLUMNS = 16_384;
const MAX_CELL_LENGTH = 32_767;
const MAX_COLUMN_WIDTH = 60;
const CHUNK_LENGTH = 256 * 1024;

function refuse(problem: string): never {
  throw new SpringbokError('LIMIT_EXCEEDED', `${problem}. Export to CSV or Parquet instead`);
}

function columnLetters(index: number): string {
  return (index >= 26 ? columnLetters(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26));
}

/** An xlsx file with a sheet for each result, whose values are all text already. Rows are compressed as they come. */
export class WorkbookExporter implements Exporter {
  readonly #zip = new ZipFile();
  /** Ends when the archive is written, or cannot be. */
  readonly #copied: Promise<void>;
  #sheet = new PassThrough();
  readonly #names: string[] = [];
  #columns: ReadonlyArray<{ readonly name: string; readonly letters: string; readonly cell: CellWriter }> = [];
  #rowCount = 0;

  constructor(write: WriteChunk) {
    this.#copied = (async (): Promise<void> => {
      for await (const chunk of this.#zip.outputStream) await write(chunk);
    })();
    // Whoever waits for room hears of the failure.
    this.#copied.catch(() => undefined);
  }

  begin(columns: readonly Column[], _isPlan?: boolean, sheetName = `Sheet${this.#names.length + 1}`): void {
    if (columns.length > MAX_COLUMNS) refuse('An Excel sheet holds 16,384 columns, and the result has more');
    this.#columns = columns.map(({ name, type }, i) => ({
      name,
      letters: columnLetters(i),
      cell: cellWriterFor(type),
    }));
    this.#rowCount = 0;
    this.#openSheet(sheetName);
  }

  /** Takes over a sheet of another workbook of ours. */
  async copySheet(name: string, xml: AsyncIterable<Uint8Array>): Promise<void> {
    this.#openSheet(name);
    for await (const chunk of xml) await this.#send(chunk);
    this.#sheet.end();
  }

  async add(batch: RecordBatch): Promise<void> {
    if (this.#rowCount + batch.numRows > MAX_ROWS) {
      refuse('An Excel sheet holds 1,048,575 rows below its header, and the result has more');
    }
    const rows = textRowsOf(batch);
    let xml = this.#rowCount === 0 ? this.#start(rows) : '';
    for (const row of rows) {
      xml += this.#row(row);
      if (xml.length < CHUNK_LENGTH) continue;
      await this.#send(xml);
      xml = '';
    }
    await this.#send(xml);
  }

  async end(): Promise<void> {
    this.#sheet.end(SHEET_END);
  }

  async finish(): Promise<void> {
    for (const [path, xml] of workbookParts(this.#names)) this.#zip.addBuffer(Buffer.from(xml), path);
    this.#zip.end();
    await this.#copied;
  }

  #openSheet(name: string): void {
    this.#sheet = new PassThrough();
    this.#zip.addReadStream(this.#sheet, `xl/${sheetPath(this.#names.push(name))}`, { compressionLevel: 3 });
  }

  /** A number or a date shows as `###` in a column that is too narrow. */
  #start(rows: readonly TextRow[]): string {
    const names = this.#columns.map(({ name }) => name);
    const widths = names.map((name, i) => maxOf(rows, (row) => row[i]?.length ?? 0, name.length));
    const header = this.#row(names, (name) => textCell(name, STYLE.header));
    return sheetStart(widths.map((width) => Math.min(MAX_COLUMN_WIDTH, Math.max(8, width) + 3))) + header;
  }

  #row(values: TextRow, everyCell?: CellWriter): string {
    const row = ++this.#rowCount;
    const cells = this.#columns.map(({ name, letters, cell }, index) => {
      const text = values[index] ?? null;
      if (text === null) return '';
      if (text.length > MAX_CELL_LENGTH) {
        refuse(
          `An Excel cell holds 32,767 characters, and "${name.slice(0, 80)}" has ${text.length} in row ${row - 1}`,
        );
      }
      return `<c r="${letters}${row}"${(everyCell ?? cell)(text)}`;
    });
    // Readers end a sheet at its last cell, so a row of NULLs gets an empty one.
    return `<row r="${row}">${cells.join('') || `<c r="A${row}"/>`}</row>`;
  }

  async #send(xml: Chunk): Promise<void> {
    if (!this.#sheet.write(xml)) await Promise.race([once(this.#sheet, 'drain'), this.#copied]);
  }
}
