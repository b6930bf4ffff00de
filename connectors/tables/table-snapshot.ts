import type { Column } from '../../base/index.ts';
import type { ScanRequest, Table } from '../contracts/connector.ts';
import type { PlanContext } from '../contracts/context.ts';
import type { Format, InspectedFile, MergedSchema } from '../formats/format.ts';
import type { PathColumn, PathValue } from './partition-values.ts';

// A table format says which files make up a table. A `TableSnapshot` is all that reading needs of it, and a `TableWrite`
// all that writing does. Hive's layout of folders is the one table format so far: paths/ infers its columns, and declared/
// is told them by the catalog or a metastore.

/** A file of a table, inspected. */
export interface DataFile extends InspectedFile<unknown> {
  /** For plans and errors, with no secret. */
  readonly shown: string;
  readonly formatName: string;
  readonly format: Format;
  /** The columns that the format gives for the file. Files that are merged together share one object. */
  readonly schema: MergedSchema<unknown>;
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
  /** Whether a column's values are just those in the files, so that the files' statistics of it hold. */
  isStoredAsIs(column: string): boolean;
  /** SQL for a column of the table. `own` is the file's column of that name, and files that agree in it share the SQL. */
  columnSql(column: Column, own: Column | undefined, file: File, inputs: FileInputs): string;
  pathValue(file: File, column: string): PathValue;
}
