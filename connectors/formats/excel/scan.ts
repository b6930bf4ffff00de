import { Bool, type Data, Int32, makeData, type RecordBatch, Utf8 } from 'apache-arrow';
import { type Column, quoteText, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import type { RowBuffer } from '../../../kernel/index.ts';
import { batchOf } from '../../batch-builder.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { FormatRead } from '../format.ts';
import { unionAll } from '../scan-sql.ts';
import { adviceFor, checkedCast, convert } from '../spellings/conversion.ts';
import { declaredType } from '../spellings/options.ts';
import { byFoldedName, foldText } from '../text/names.ts';
import { type ExcelOptions, excelOptions } from './options.ts';
import { BATCH_ROWS, type SheetColumn, type SheetTable, type TextChunk } from './protocol.ts';
import { type ExcelLayout, type InterpretedColumn, interpretTexts } from './schema.ts';
import { loadTables } from './table-cache.ts';

/** Each column goes to the kernel as its cells' text `c0`, and as whether each cell is a text cell, `t0`. */
function cellsOf(chunks: ReadonlyArray<TextChunk | undefined>, fileNumber: number, length: number): RecordBatch {
  const none = { valueOffsets: new Int32Array(length + 1), nullBitmap: new Uint8Array((length + 7) >> 3) };
  const children: Data[] = chunks.flatMap((chunk) => [
    makeData({ type: new Utf8(), length, ...(chunk ?? none) }),
    makeData({ type: new Bool(), length, data: chunk?.textBitmap ?? none.nullBitmap }),
  ]);
  return batchOf([...children, makeData({ type: new Int32(), length, data: new Int32Array(length).fill(fileNumber) })]);
}

type Source = InterpretedColumn<SheetColumn> & { readonly location: string; readonly sheet: string };

/** SQL for a column in its type. A cell that cannot be read fails only the queries that want its column. */
function columnSql(at: number, type: string, column: Source, options: ExcelOptions): string {
  const { location, sheet, name, interpretation, problem } = column;
  const refuse = (reason: string): never => {
    throw new SpringbokError('BAD_DATA', `Cannot read column "${name}" of '${location}', sheet '${sheet}': ${reason}`);
  };
  if (problem && !options.errorsAsNull)
    refuse(`${problem}. To read such cells as NULL, use read_excel(..., errors_as_null => true)`);
  if (column.doubt) refuse(column.doubt);
  if (type === 'VARCHAR') return `c${at}`;
  const doubt = interpretation?.doubt;
  const cell = `${column.letters}${doubt?.line}`;
  if (doubt) refuse(`the text '${doubt.value}' in cell ${cell} ${doubt.problem}. ${adviceFor(doubt, name)}`);
  const [isDeclared, site] = [declaredType(options, name) !== undefined, { location, column: name }];
  const stored = isDeclared ? checkedCast(`c${at}`, `c${at}`, type, site) : `CAST(c${at} AS ${type})`;
  if (!interpretation) return stored;
  const { sql } = convert(`c${at}`, type, interpretation, site);
  return `CASE WHEN t${at} THEN CAST(${sql} AS ${type}) ELSE ${stored} END`;
}

function columnScans(
  table: SheetTable,
  location: string,
  { columns, layout }: FormatRead<ExcelLayout, null>,
): Array<{ sql: string; chunks: readonly TextChunk[] }> {
  const options = excelOptions(layout.options);
  const byName = byFoldedName(interpretTexts(table, options, layout.habits));
  return columns.map(({ name, type }, at) => {
    if (name === layout.sheetColumn) return { sql: quoteText(table.sheet), chunks: [] };
    const [column] = byName.get(foldText(name)) ?? [];
    if (!column) return { sql: `CAST(NULL AS ${type})`, chunks: [] };
    return { sql: columnSql(at, type, { ...column, location, sheet: table.sheet }, options), chunks: column.chunks };
  });
}

/** Neighbouring sheets that are read alike share a buffer. */
export async function openSheets(read: FormatRead<ExcelLayout, null>, context: ReadContext): Promise<string> {
  const options = excelOptions(read.layout.options);
  const buffered: Column[] = [
    ...read.columns.flatMap((_, at) => [
      { name: `c${at}`, type: 'VARCHAR' },
      { name: `t${at}`, type: 'BOOLEAN' },
    ]),
    { name: 'file_number', type: 'INTEGER' },
  ];
  const runs: Array<{ readonly list: string; readonly buffer: RowBuffer }> = [];
  for (const [index, { file }] of read.pieces.entries()) {
    for (const table of await loadTables(file, options, context)) {
      const scan = columnScans(table, file.location, read);
      const numbered = read.fileNumbers !== undefined || scan.length === 0;
      const list = [...scan.map(({ sql }) => sql), ...(numbered ? ['file_number'] : [])].join(', ');
      if (runs.at(-1)?.list !== list) runs.push({ list, buffer: context.createRowBuffer(buffered) });
      for (let start = 0; start < table.rows; start += BATCH_ROWS) {
        throwIfCancelled(context.signal);
        const chunks = scan.map((column) => column.chunks[start / BATCH_ROWS]);
        const batch = cellsOf(chunks, read.fileNumbers?.[index] ?? 0, Math.min(BATCH_ROWS, table.rows - start));
        await runs.at(-1)?.buffer.append(batch);
      }
      context.metrics.rowsScanned += table.rows;
    }
  }
  const names = buffered.map(({ name }) => name).join(', ');
  const selects = runs.map(
    async ({ list, buffer }) => `SELECT ${list} FROM (${await buffer.seal()}) AS cells(${names})`,
  );
  return unionAll(await Promise.all(selects));
}
