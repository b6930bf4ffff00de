import type { Column } from '../../base/index.ts';
import type { BatchSource, BatchStream, Kernel, RowBuffer, StatementOptions } from '../../kernel/index.ts';
import type { QuerySnapshot } from '../storage/commit/snapshot.ts';
import type { ScanMetrics } from '../storage/scan-metrics.ts';
import type { ByteRange, CommitContext, FileInfo, StorageContext } from '../storage/storage.ts';

/** Gives a file's unpacked bytes. The context has another signal than the query's, as several queries may wait for the bytes. */
export type Unpacked = (context: StorageContext) => AsyncIterable<Uint8Array>;

/** A daemon's bounded cache of remote files, each a sparse local file with its bytes at their original offsets. */
export interface FileCache {
  readonly capacityBytes: number;
  /** 0 until the first remote file is fetched. */
  readonly usedBytes: number;
  /**
   * A local path at which these ranges, or else the whole file, can be read until the context's clean-ups run.
   * A local file is read in place. The path's name tells nothing of the format, and the kernel's readers would expand
   * `*`, `?` and `[` in it: see `kernelPath`.
   */
  fetch(file: FileInfo, ranges: readonly ByteRange[] | undefined, context: ReadContext): Promise<string>;
  /** As `fetch`, for the bytes that a file unpacks to. `unpacked` is called only if the cache lacks them. */
  unpack(file: FileInfo, unpacked: Unpacked, context: ReadContext): Promise<{ path: string; size: number }>;
  close(): Promise<void>;
}

/** What a daemon lends a connector for one piece of work. */
export interface ReadContext extends StorageContext {
  readonly signal: AbortSignal;
  readonly metrics: ScanMetrics;
  readonly kernel: Kernel;
  /** Pass these options to every kernel call: they carry the signal and the query's time zone. */
  readonly statement: StatementOptions;
  readonly cache: FileCache;
  /** A row buffer that is dropped with the clean-ups. */
  createRowBuffer(columns: readonly Column[]): RowBuffer;
  /** A batch stream that is dropped with the clean-ups. */
  createBatchStream(source: BatchSource): BatchStream;
  /** A path in a private folder, for a file that is removed with the clean-ups. */
  scratchPath(): string;
  /** Runs once the rows have been read, or the work has failed. */
  onCleanUp(action: () => void | Promise<void>): void;
}

/** Asks for `Format.inspect` of one file. */
export interface Inspection {
  readonly format: string;
  readonly file: FileInfo;
  readonly options: Readonly<Record<string, unknown>>;
}

/** The coordinator's own daemon, for one query. */
export interface PlanContext extends ReadContext, CommitContext {
  /** Set while a query is bound and run. Without a snapshot, each listing is of the newest state. */
  readonly snapshot?: QuerySnapshot | undefined;
  /** Shows the user a line, once in a statement. */
  notify?(text: string): void;
  /** Where relative paths start. */
  readonly workingDirectory: string;
  /** A folder for small things that outlive the process, such as inferred schemas. It may not exist yet. */
  readonly stateDirectory: string;
  /** Inspects files on the cluster's daemons, or here if there are none. The results are in the same order. */
  inspectOnDaemons(inspections: readonly Inspection[]): Promise<unknown[]>;
}
