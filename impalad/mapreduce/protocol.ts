import type { FileInfo } from '../../connectors/index.ts';
import type { DaemonOptions } from '../daemon.ts';
import type { ErrorBody } from '../http/frames.ts';
import type { QueryHeader, QueryReport, StoredOutput, Task } from '../protocol.ts';

/** `stored` rows are also measured. `result` rows have plain Arrow types, and the others lossless ones. */
export type FileForm = 'stored' | 'exchange' | 'result';

/** What one map task does. Its tasks pull only from files and from the daemon that runs them. */
export interface Work {
  /** Stored first, in this order, for the later tasks to read. */
  readonly tables: readonly Task[];
  /** Each task's rows go to a file of their own. */
  readonly outputs: readonly Task[];
  readonly form: FileForm;
}

export interface WrittenRows {
  readonly file: FileInfo;
  readonly stored?: StoredOutput | undefined;
}

/** A private file on HDFS, as it may hold credentials. A map task's input is the location of one. */
export interface MapSpec {
  readonly query: QueryHeader;
  readonly daemon: DaemonOptions & { readonly name: string };
  readonly environment: Readonly<Record<string, string | undefined>>;
  readonly work: Work;
  /** Among the job's specs. */
  readonly position: number;
  /** Where the task's files go. */
  readonly directory: string;
}

/** A map task's one line of output. Hadoop keeps that of exactly one attempt, so only that attempt's files are read. */
export interface MapResult {
  /** Hadoop's id of the attempt. */
  readonly attempt: string;
  readonly position: number;
  readonly outcome: { readonly outputs: readonly WrittenRows[]; readonly report: QueryReport } | ErrorBody;
}

/** Prefixes for the names of files that hold an `ErrorBody`, since Hadoop itself reports only an exit status. */
export const FINAL_ERROR_PREFIX = 'error-final-';
export const RETRIED_ERROR_PREFIX = 'error-retried-';
