import type { Column } from '../../base/index.ts';
import type { ScanRequest, Table } from '../contracts/connector.ts';
import type { PlanContext } from '../contracts/context.ts';
import type { ColumnPath } from '../contracts/filter.ts';
import type { Format, InspectedFile, MergedSchema } from '../formats/format.ts';
import type { ByteRange, FileInfo } from '../storage/storage.ts';
import type { PathColumn, PathValue } from './partition-values.ts';

// A table format says which files make up a table. A `TableSnapshot` is all that reading needs of it, and a `TableWrite`
// all that writing does. For Hive's layout of folders, paths/ infers the columns, and declared/ is told them by the catalog
// or a metastore. lake/ makes a snapshot of what Iceberg's or Delta Lake's metadata says.

/** Some positions in one data file whose rows do not count, as plain JSON. */
export type PositionDeletes =
  /** A deletion vector, with its length and its checksum, in a part of a file. */
  | { readonly kind: 'vector'; readonly file: FileInfo; readonly range: ByteRange; readonly count: number }
  /** A deletion vector that the metadata at `origin` holds. */
  | { readonly kind: 'inline'; readonly base64: string; readonly count: number; readonly origin: string }
  /** The `pos` of each row of a file whose `file_path` is `path`. */
  | { readonly kind: 'list'; readonly file: FileInfo; readonly format: string; readonly path: string };

/**
 * Files whose rows delete others by their keys. `columnSql` gives the columns for data files and for these alike. A row
 * is deleted by one that has a greater value in the first column and the same values, or NULLs, in all the others.
 */
export interface KeyDeletes<File extends DataFile> {
  readonly columns: readonly Column[];
  readonly files: readonly File[];
}

/** A file of a table, inspected. */
export interface DataFile extends InspectedFile<unknown> {
  /** For plans and errors, with no secret. */
  readonly shown: string;
  readonly formatName: string;
  readonly format: Format;
  /** The columns that the format gives for the file. Files that are merged together share one object. */
  readonly schema: MergedSchema<unknown>;
  /** Set if the file's names are not the table's: what it calls a column or a field, unless it lacks it. Goes with `schema`. */
  readonly storedPath?: (path: ColumnPath) => ColumnPath | undefined;
  /** Only for a format that `givesPositions`. */
  readonly deletes?: readonly PositionDeletes[] | undefined;
}

/** Each function adds a column to what is read of a file, and gives the SQL that stands for it. */
export interface FileInputs {
  /** One of the file's own columns. */
  stored(column: Column): string;
  /** A column with one value for the whole file, which `pathValue` gives. */
  fromPath(column: Column): string;
  /**
   * A BIGINT that tells the row from the others of its file, and is the same in every scan. If the file's format
   * `givesPositions`, it is the row's place in the file, from 0.
   */
  position(): string;
}

/** A table's files at one moment. They are pruned by partition, which may be a single file. */
export interface TableSnapshot<File extends DataFile = DataFile>
  extends Pick<Table, 'name' | 'columns' | 'estimatedRows'> {
  /** The locations of the table's files, or of its folder if the files are not listed yet. */
  readonly locations: readonly string[];
  /** Some of the table's columns come from `name=value` folders. */
  readonly isPartitioned: boolean;
  readonly partitionCount: number;
  /** The columns that are known without opening a file, with a value for each partition. */
  readonly pathColumns: readonly PathColumn[];
  /** Every file, if all have one format and have been inspected. The planner's statistics come from their profiles. */
  readonly inspectedFiles: readonly File[] | undefined;
  /** Folders that the table may read though a server does not allow them. */
  readonly openedFolders?: readonly string[] | undefined;
  /** The files of some partitions in the table's order, and lines for EXPLAIN. It may stop where the request's limit is met. */
  filesOf(
    partitions: readonly number[],
    request: ScanRequest,
    context: PlanContext,
  ): Promise<{ files: readonly File[]; notes: readonly string[] }>;
  /** What may delete rows of these files by their keys. */
  keyDeletesOf?(files: readonly File[], context: PlanContext): Promise<ReadonlyArray<KeyDeletes<File>>>;
  /** Whether a column's values are just those in the files, so that the files' statistics of it hold. */
  isStoredAsIs(column: string): boolean;
  /** SQL for a column of the table. `own` is the file's column of that name, and files that agree in it share the SQL, unless they have a `storedPath`. */
  columnSql(column: Column, own: Column | undefined, file: File, inputs: FileInputs): string;
  pathValue(file: File, column: string): PathValue;
}
