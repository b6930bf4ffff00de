import { Bool, type Data, Field, Int32, makeData, RecordBatch, Schema, Struct, Utf8 } from 'apache-arrow';
import { type Column, quoteText, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import type { RowBuffer } from '../../../kernel/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { FormatRead } from '../format.ts';
import { unionAll } from '../scan-sql.ts';
import { adviceFor, convert } from '../spellings/column.ts';
import type { Interpretation } from '../spellings/interpretation.ts';
import { checkedCast } from '../text/checked-cast.ts';
import { foldText } from '../text/names.ts';
import { declaredType, type ExcelOptions, parseOptions } from './options.ts';
import { BATCH_ROWS, type SheetColumn, type SheetTable, type TextChunk } from './protocol.ts';
import { type ExcelLayout, interpretTexts } from './schema.ts';
import { loadTables } from './table-cache.ts';

/** Each column goes to the kernel as its cells' text `c0`, and as whether each cell is a text cell, `t0`. */
function batchOf(chunks: ReadonlyArray<TextChunk | undefined>, fileNumber: number, length: number): RecordBatch {
  const none = { valueOffsets: new Int32Array(length + 1), nullBitmap: new Uint8Array((length + 7) >> 3) };
  const children: Data[] = chunks.flatMap((chunk) => [
    makeData({ type: new Utf8(), length, ...(chunk ?? none) }),
    makeData({ type: new Bool(), length, data: chunk?.textBitmap ?? none.nullBitmap }),
  ]);
  children.push(makeData({ type: new Int32(), length, data: new Int32Array(length).fill(fileNumber) }));
  const fields = children.map((child, index) => new Field(`c${index}`, child.type, true));
  return new RecordBatch(new Schema(fields), makeData({ type: new Struct(fields), length, children }));
}

interface Source {
  readonly location: string;
  readonly sheet: string;
  readonly column: SheetColumn;
  readonly interpretation: Interpretation | undefined;
}

/** SQL for a column in its type. A cell that cannot be read fails only the queries that want its column. */
function columnSql(at: number, type: string, source: Source, { selection, errorsAsNull }: ExcelOptions): string {
  const { location, sheet, column, interpretation } = source;
  const { name, evidence, problem, mergeDoubt } = column;
  const refuse = (reason: string): never => {
    throw new SpringbokError('BAD_DATA', `Cannot read column "${name}" of '${location}', sheet '${sheet}': ${reason}`);
  };
  if (problem && !errorsAsNull)
    refuse(`${problem}. To read such cells as NULL, use read_excel(..., errors_as_null => true)`);
  if (mergeDoubt)
    refuse(
      `the merged number in cell ${mergeDoubt} may be a label of its rows, or an amount that counts once. Pass the columns of labels, as in fill_merged => ['a', 'b']`,
    );
  if (type === 'VARCHAR') return `c${at}`;
  const doubt = interpretation?.doubt;
  if (doubt)
    refuse(
      `the text '${doubt.value}' in cell ${column.letters}${doubt.line} ${doubt.problem}. ${adviceFor(doubt, name)}`,
    );
  const [isDeclared, site] = [declaredType(selection, name) !== undefined, { location, column: name }];
  const stored = isDeclared ? checkedCast(`c${at}`, `c${at}`, type, site) : `CAST(c${at} AS ${type})`;
  if (!evidence || !interpretation) return stored;
  const { sql } = convert(`c${at}`, { type, isDeclared }, { evidence, interpretation, nulls: [] }, site);
  return `CASE WHEN t${at} THEN CAST(${sql} AS ${type}) ELSE ${stored} END`;
}

function columnScans(
  table: SheetTable,
  location: string,
  { columns, layout }: FormatRead<ExcelLayout, null>,
): Array<{ sql: string; chunks: readonly TextChunk[] }> {
  const options = parseOptions(layout.options);
  const interpretations = interpretTexts(table, options.selection, layout.habits);
  const positions = new Map(table.columns.map(({ name }, position) => [foldText(name), position]));
  return columns.map(({ name, type }, at) => {
    if (name === layout.sheetColumn) return { sql: quoteText(table.sheet), chunks: [] };
    const position = positions.get(foldText(name)) ?? -1;
    const column = table.columns[position];
    if (!column) return { sql: `CAST(NULL AS ${type})`, chunks: [] };
    const source = { location, sheet: table.sheet, column, interpretation: interpretations[position] };
    return { sql: columnSql(at, type, source, options), chunks: column.chunks };
  });
}

/** Neighbouring sheets that are read alike share a buffer. */
export async function openSheets(read: FormatRead<ExcelLayout, null>, context: ReadContext): Promise<string> {
  const { selection } = parseOptions(read.layout.options);
  const buffered: Column[] = [
    ...read.columns.flatMap((_, at) => [
      { name: `c${at}`, type: 'VARCHAR' },
      { name: `t${at}`, type: 'BOOLEAN' },
    ]),
    { name: 'file_number', type: 'INTEGER' },
  ];
  const runs: Array<{ readonly list: string; readonly buffer: RowBuffer }> = [];
  for (const [index, { file }] of read.pieces.entries()) {
    for (const table of await loadTables(file, selection, context)) {
      const scan = columnScans(table, file.location, read);
      const numbered = read.fileNumbers !== undefined || scan.length === 0;
      const list = [...scan.map(({ sql }) => sql), ...(numbered ? ['file_number'] : [])].join(', ');
      if (runs.at(-1)?.list !== list) runs.push({ list, buffer: context.createRowBuffer(buffered) });
      for (let start = 0; start < table.rows; start += BATCH_ROWS) {
        throwIfCancelled(context.signal);
        const chunks = scan.map((column) => column.chunks[start / BATCH_ROWS]);
        await runs
          .at(-1)
          ?.buffer.append(batchOf(chunks, read.fileNumbers?.[index] ?? 0, Math.min(BATCH_ROWS, table.rows - start)));
      }
      context.metrics.rowsScanned += table.rows;
    }
  }
  const selects = await Promise.all(
    runs.map(
      async ({ list, buffer }) =>
        `SELECT ${list} FROM (${await buffer.seal()}) AS cells(${buffered.map(({ name }) => name).join(', ')})`,
    ),
  );
  return unionAll(selects);
}
