import { type Data, Field, Int32, makeData, RecordBatch, Schema, Struct, Utf8 } from 'apache-arrow';
import { type Column, SpringbokError, throwIfCancelled } from '../../../kernel/index.ts';
import type { ReadContext } from '../../context.ts';
import type { FormatRead } from '../format.ts';
import type { ExcelOptions } from './options.ts';
import { BATCH_ROWS, type SheetColumn, type TextChunk } from './protocol.ts';
import { loadTable } from './table-cache.ts';

const FILE_NUMBER: Column = { name: 'springbok_file_number', type: 'INTEGER' };

function textData(chunk: TextChunk | undefined, length: number): Data {
  const buffers = chunk ?? { valueOffsets: new Int32Array(length + 1), nullBitmap: new Uint8Array((length + 7) >> 3) };
  return makeData({ type: new Utf8(), length, ...buffers });
}

function batchOf(children: Data[], length: number): RecordBatch {
  const fields = children.map((child, index) => new Field(`c${index}`, child.type, true));
  return new RecordBatch(new Schema(fields), makeData({ type: new Struct(fields), length, children }));
}

/** A column's chunks for its declared type. A cell that cannot be read fails only the queries that want its column. */
function chunksFor(column: SheetColumn, type: string, options: ExcelOptions, place: string): readonly TextChunk[] {
  const refusal = (reason: string): SpringbokError =>
    new SpringbokError('BAD_DATA', `Cannot read column "${column.name}" of ${place}: ${reason}`);
  if (column.problem && !options.errorsAsNull) {
    throw refusal(`${column.problem}. To read such cells as NULL, use read_excel(..., errors_as_null => true)`);
  }
  if (type === 'VARCHAR') return column.chunks;
  if (column.ambiguity) throw refusal(column.ambiguity);
  return column.typedChunks ?? column.chunks;
}

export async function openSheets(read: FormatRead<ExcelOptions, null>, context: ReadContext): Promise<string> {
  const numbered = read.fileNumbers !== undefined || read.columns.length === 0;
  const buffer = context.createRowBuffer(numbered ? [...read.columns, FILE_NUMBER] : read.columns);
  for (const [index, { file }] of read.pieces.entries()) {
    const table = await loadTable(file, read.layout.selection, context);
    const byName = new Map(table.columns.map((column) => [column.name.toLowerCase(), column]));
    const columns = read.columns.map(({ name, type }) => {
      const column = byName.get(name.toLowerCase());
      return column ? chunksFor(column, type, read.layout, `'${file.location}', sheet '${table.sheet}'`) : [];
    });
    for (let start = 0; start < table.rows; start += BATCH_ROWS) {
      throwIfCancelled(context.signal);
      const length = Math.min(BATCH_ROWS, table.rows - start);
      const children = columns.map((chunks) => textData(chunks[start / BATCH_ROWS], length));
      if (numbered) {
        const data = new Int32Array(length).fill(read.fileNumbers?.[index] ?? 0);
        children.push(makeData({ type: new Int32(), length, data }));
      }
      await buffer.append(batchOf(children, length));
    }
    context.metrics.rowsScanned += table.rows;
  }
  return buffer.seal();
}
