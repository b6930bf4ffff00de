import type { RecordBatch } from 'apache-arrow';
import type { Column } from '../../base/index.ts';

export type Chunk = string | Uint8Array;

/** Resolves when the reader has room for more, which holds the query back. */
export type WriteChunk = (chunk: Chunk) => Promise<void>;

export interface ExportTarget {
  readonly write: WriteChunk;
  readonly signal: AbortSignal;
  /** Hears of values that were not written as they are. */
  tell(notice: string): void;
  /** For delimited text. */
  readonly delimiter?: string | undefined;
  readonly lineEnd?: string;
}

/** Writes results in one format. Each result is `begin`, at least one `add`, and `end`. */
export interface Exporter {
  begin(columns: readonly Column[], isPlan: boolean): void;
  add(batch: RecordBatch): Promise<void>;
  /** Called only when the result is complete. */
  end(): Promise<void>;
  /** Called only when the last result is complete. */
  finish?(): Promise<void>;
  /** Always called. */
  close?(): Promise<void>;
}
