import type { ReadContext } from '../../connectors/contracts/context.ts';

/** Where a task's rows are written, as plain JSON. */
export type Sink = FileSink | FolderSink;

/** One scratch file of the coordinator's, which publishes it once the query has ended well. */
export interface FileSink {
  readonly kind: 'file';
  /** Options of the kernel's COPY. None of them names a path. */
  readonly encoding: readonly string[];
  readonly path: string;
}

export interface PartitionKey {
  /** The column of the SELECT that holds its value as text, which is not written. */
  readonly column: string;
  /** Its text may be anything, up to the length of a folder's name. */
  readonly isFreeText: boolean;
}

/** Files in a write's staging. Only those that the task reports are committed, so it may run any number of times. */
export interface FolderSink {
  readonly kind: 'folder';
  readonly encoding: readonly string[];
  readonly extension: string;
  readonly write: string;
  /** Its staging exists. */
  readonly root: string;
  /** The partitions that lie outside `root`, by the JSON of their values. */
  readonly otherRoots: Readonly<Record<string, string>>;
  /** For each partition column, how to find its value, or else the one value that it has. */
  readonly partitionBy: ReadonlyArray<PartitionKey | { readonly value: string | null }>;
  /** The task's place in the order of the rows. */
  readonly position: number;
  /** A file with no rows is kept, for its columns. */
  readonly keepsEmptyFile: boolean;
}

export interface WrittenFile {
  readonly name: string;
  readonly partition: ReadonlyArray<string | null>;
}

export interface TaskOutcome {
  readonly rows: number;
  readonly files: readonly WrittenFile[];
}

/** The one row of a sink's task. */
export interface SinkReport {
  /** As JSON. */
  readonly outcome: string;
}

/** Writes the rows of `select`, and gives a SELECT of what was written. */
export async function writeToSink(select: string, sink: Sink, context: ReadContext): Promise<string> {
  const { deliver } = await import('./deliver.ts');
  return deliver(select, sink, context);
}
