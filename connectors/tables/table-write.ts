import type { Column, Selected } from '../../base/index.ts';
import type { ScanRequest } from '../contracts/connector.ts';
import type { Encoding } from '../formats/encoding.ts';
import type { FileInfo } from '../storage/storage.ts';
import type { DeclaredPartition, DeclaredTable } from './declared/declared-table.ts';
import type { PathValue } from './partition-values.ts';
import type { Sink, WrittenFile } from './sinks.ts';
import type { DataFile, TableSnapshot } from './table-snapshot.ts';

/** A write that has begun. Tasks stage its files through sinks, and readers see none of them until `commit`. */
export interface TableWrite {
  /** Asked anew for each attempt of the query. Throws if the query's columns do not fit. */
  destinationOf(columns: readonly Column[]): Promise<Destination>;
  /** The only commit point. Throws a `Conflict` if another write has changed what this one replaces. */
  commit(files: readonly WrittenFile[]): Promise<void>;
  /** After a failure of the query or the commit: removes what was staged, and throws the failure's cause. */
  abort(error: unknown): Promise<never>;
}

/**
 * A change of a table's rows by copy-on-write. The statement finds the rows in `snapshot`, and then replaces the files
 * that hold them. It makes nothing until `beginWrite`, so it needs no end of its own.
 */
export interface TableChange<File extends DataFile = DataFile> {
  /** The table when the change began, as a plain object. Its columns are just those that a write takes. */
  readonly snapshot: TableSnapshot<File>;
  /** Further columns that the snapshot can give, if a statement names them. Their names are in lower case. */
  readonly virtualColumns?: readonly Column[];
  /** The table's folder, in which the statement may stage rows for itself. */
  readonly location: string;
  /** The same text for the files whose rows may share a file. */
  partitionOf(file: File): string;
  /** Whether the file is worth rewriting even alone, as it is when other files delete some of its rows. */
  isOutdated?(file: File): boolean;
  /** The file as it is read for a rewrite. Throws, or makes the reading throw, if it holds more than the table's rows show. */
  forRewriting?(file: File): File;
  /**
   * Throws a `Conflict` if another write has since changed the table's definition, the rows of a replaced file, or any
   * rows that one of the scans could read.
   */
  checkUnchanged(rewrite: Rewrite<File>): Promise<void>;
  /** The write's query has the snapshot's columns. Its commit removes the replaced files, or throws as `checkUnchanged`. */
  beginWrite(rewrite: Rewrite<File>): Promise<TableWrite>;
}

/** The two columns by which a statement that changes rows knows a row. */
export const FILE_COLUMN: Column = { name: 'springbok file', type: 'INTEGER' };
export const POSITION_COLUMN: Column = { name: 'springbok position', type: 'BIGINT' };

/** The size at which a write starts a new file: the usual size of an HDFS block for Parquet. */
export const FILE_BYTES = 256 << 20;

export interface Rewrite<File extends DataFile = DataFile> {
  /** `optimize` changes no row. */
  readonly operation: 'delete' | 'update' | 'merge' | 'optimize';
  /** Some of the objects that the snapshot's `filesOf` gave. There may be none. */
  readonly replaced: readonly File[];
  /** What the statement has asked of the snapshot to decide its changes. */
  readonly scans: readonly ScanRequest[];
}

/** What a query's columns become. It throws if they do not fit. */
export type RowLayout = (columns: readonly Selected[]) => {
  readonly stored: readonly Selected[];
  /** For each partition column, its value in each row or the one that all rows have. */
  readonly keys: ReadonlyArray<Selected | { readonly value: string | null }>;
};

/** Shows the user a line. */
export type Tell = (text: string) => void;

/** Ties a write to the definition of its table. */
export interface TableGuard {
  /** Throws a `Conflict` unless the table is still as it was found. */
  confirm(write: string): Promise<void>;
  /** Throws if one of these files lies in a folder inside the table's that is another table's own. */
  checkOwned(files: readonly FileInfo[]): Promise<void>;
  /** For a commit that changes the definition too. Is told the number that the commit is about to take. */
  announce?(write: string, root: string, number: number): Promise<void>;
}

/** A metastore's list of a table's partitions, which a write keeps up to date. Their folders stay when they are emptied. */
export interface PartitionRegistry {
  /** The partitions as they are now. */
  list(): Promise<readonly DeclaredPartition[]>;
  /** Runs before a commit, perhaps again. `written` get files, and `changed` get or lose some. */
  prepare(written: readonly DeclaredPartition[], changed: ReadonlyArray<readonly PathValue[]>): Promise<void>;
}

export interface TableTarget {
  readonly table: DeclaredTable;
  /** Absent while the table is in no catalog yet. */
  readonly guard?: TableGuard | undefined;
  /** The files that a write removes do not go to the trash. */
  readonly purges: boolean;
  /** For a table that other engines read too: how its files are written for them. */
  adapt?(encoding: Encoding): Encoding;
  readonly registry?: PartitionRegistry | undefined;
  /** Is told of the partitions that a change of rows has left without files, after its commit. */
  readonly onEmptied?: ((partitions: ReadonlyArray<readonly PathValue[]>) => Promise<void>) | undefined;
}

/** Where a query's rows go instead of the client. */
export interface Destination {
  /** The select list that the sink gets. */
  select(columns: readonly Selected[]): string[];
  sinkOf(position: number): Sink;
  /** Rows that agree in the query's column at this position go to one task. */
  readonly groupsBy?: number;
  /** Who writes: any daemon, those that see this local file or folder, or one task on the coordinator. */
  readonly writers: 'any' | FileInfo | 'coordinator';
}
