import type { RecordBatch } from 'apache-arrow';
import { batchToArrays, type Chunk, type Column } from '../../coordinator/index.ts';

export type { Chunk };

/** Turns one result into text. */
export interface Printer {
  add(batch: RecordBatch): Iterable<Chunk>;
  /** Called only when the result is complete. */
  end?(): Iterable<Chunk>;
}

export type OutputFormat = (columns: readonly Column[]) => Printer;

export type TextRow = ReadonlyArray<string | null>;

export const NULL_TEXT = 'NULL';

const CHUNK_LENGTH = 64 * 1024;

/** For a batch whose values the kernel has printed. */
export const textRowsOf = (batch: RecordBatch): TextRow[] => batchToArrays(batch) as TextRow[];

export const isNumberType = (type: string): boolean =>
  /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\([\d, ]+\))$/.test(type);

/** The text of a whole batch could be longer than a string may be. */
export function* inChunks<Row>(rows: Iterable<Row>, textOf: (row: Row) => string): Iterable<string> {
  let text = '';
  for (const row of rows) {
    text += textOf(row);
    if (text.length < CHUNK_LENGTH) continue;
    yield text;
    text = '';
  }
  yield text;
}
