import { availableParallelism, totalmem } from 'node:os';
import { fileURLToPath } from 'node:url';
import type { TextRow } from '../../test/support/answers.ts';

export interface Reply {
  /** From sending the text until the client holds the last row. */
  readonly ms: number;
  readonly bytesShuffled?: number;
  readonly bytesFromCache?: number;
  readonly busiestCpuMs?: number;
  /** The same rows as text, for checking. */
  rows(): Promise<TextRow[]>;
}

/** Runs in processes of its own. */
export interface Engine {
  ask(sql: string): Promise<Reply>;
  /** So far, of all its processes. */
  cpuMs(): number;
  peakMb(): number;
  /** For what its sandbox does not end. */
  stop?(): Promise<void>;
}

/** The folder of Parquet files of each table. */
export type Tables = Readonly<Record<string, string>>;

/** Every engine gets this many threads in all: two daemons get half each. */
export const THREADS = Math.max(2, availableParallelism() - (availableParallelism() % 2));
/** Two JVMs are up at once, beside the other engines. */
export const JVM_HEAP_MB = Math.floor(totalmem() / 3 / 2 ** 20);

export const workerFile = (name: string): string => fileURLToPath(new URL(`../workers/${name}`, import.meta.url));

export const asText = (rows: readonly unknown[][]): TextRow[] =>
  rows.map((row) => row.map((value) => (value === null ? null : String(value))));
