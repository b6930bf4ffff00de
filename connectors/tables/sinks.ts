import type { EncodingOptions } from '../formats/encoding.ts';

/** Where a task's rows are written, as plain JSON. */
export type Sink = FileSink | FolderSink | TrackedSink;

/** One scratch file of the coordinator's, which publishes it once the query has ended well. */
export interface FileSink {
  readonly kind: 'file';
  /** No option names a path. */
  readonly encoding: EncodingOptions;
  readonly path: string;
}

export interface PartitionKey {
  /** The column of the SELECT that holds the key's value as text, which is not written. */
  readonly column: string;
  /** The key's text may be anything, up to the length of a folder's name. */
  readonly isFreeText: boolean;
}

/** Files in a write's staging. Only the files that the task reports are committed, so a task may be run again. */
export interface FolderSink {
  readonly kind: 'folder';
  readonly encoding: EncodingOptions;
  readonly extension: string;
  readonly write: string;
  /** The folder that is written. The write's staging in it exists. */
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

/** Files of a table format. No reader sees them until its metadata names them, so they are written where they will stay. */
export interface TrackedSink extends Pick<FolderSink, 'encoding' | 'partitionBy' | 'position'> {
  readonly kind: 'tracked';
  /** The name of the table format whose `writeFiles` takes the rows. */
  readonly format: string;
  /** It exists, and holds only this write's files. */
  readonly folder: string;
  /** Plain JSON for the table format. */
  readonly layout: unknown;
}

export interface WrittenFile {
  /** What a table format records of the file, as plain JSON. */
  readonly facts?: unknown;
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
