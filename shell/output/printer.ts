import type { RecordBatch } from 'apache-arrow';
import type { Column } from '../../coordinator/index.ts';

export type Chunk = string | Uint8Array;

/** Turns one result, whose values are all text already, into output. */
export interface Printer {
  add(batch: RecordBatch): Iterable<Chunk>;
  /** Called only when the result is complete. */
  end?(): Iterable<Chunk>;
}

export type OutputFormat = (columns: readonly Column[]) => Printer;

export const NULL_TEXT = 'NULL';
