import type { RecordBatch } from 'apache-arrow';
import type { Column } from '../../base/index.ts';
import { batchToArrays, type Value } from '../../kernel/index.ts';
import type { TextRow } from './csv.ts';
import type { Exporter, WriteChunk } from './exporter.ts';

/** Turns one result into text. */
export interface Printer {
  add(batch: RecordBatch): Iterable<string>;
  /** Called only when the result is complete. */
  end?(): Iterable<string>;
}

export type TextFormat = (columns: readonly Column[]) => Printer;

const VALUES_PER_SLICE = 8192;
const CHUNK_LENGTH = 64 * 1024;

/** For a batch whose values the kernel has printed. */
export const textRowsOf = (batch: RecordBatch): TextRow[] => batchToArrays(batch) as TextRow[];

/** Reading a whole batch at once would keep a server from its other clients. */
export function* rowSlices<Row extends readonly Value[] = Value[]>(batch: RecordBatch): Generator<Row[]> {
  const step = Math.ceil(VALUES_PER_SLICE / batch.numCols);
  for (let start = 0; start < batch.numRows; start += step) yield batchToArrays(batch, start, start + step) as never;
}

/** The text of a whole batch could be longer than a string may be. */
export function* inChunks<Row extends readonly Value[]>(
  batch: RecordBatch,
  textOf: (row: Row) => string,
): Iterable<string> {
  let text = '';
  for (const rows of rowSlices<Row>(batch)) {
    for (const row of rows) {
      text += textOf(row);
      if (text.length < CHUNK_LENGTH) continue;
      yield text;
      text = '';
    }
  }
  yield text;
}

export function printingExporter(write: WriteChunk, format: TextFormat): Exporter {
  const writeAll = async (chunks: Iterable<string> = []): Promise<void> => {
    for (const chunk of chunks) if (chunk.length > 0) await write(chunk);
  };
  let printer: Printer | undefined;
  return {
    begin(columns): void {
      printer = format(columns);
    },
    add: (batch) => writeAll(printer?.add(batch)),
    end: () => writeAll(printer?.end?.()),
  };
}
