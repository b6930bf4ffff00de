import type { Column } from '../../base/index.ts';
import type { Connector, ResolveRequest, Table } from '../contracts/connector.ts';
import type { PlanContext } from '../contracts/context.ts';
import type { DeclaredTable } from '../tables/declared/declared-table.ts';
import type { OpenTable } from '../tables/iceberg/table.ts';
import type { IcebergDefinition } from '../tables/iceberg/write/definition.ts';
import type { PathValue } from '../tables/partition-values.ts';
import type { TableChange, TableTarget, Tell } from '../tables/table-write.ts';
import type { PartitionFilter } from '../tables/write/declared-writer.ts';

/** All that is known of a kind of source before it is used. Descriptors load at the start, so they import no driver. */
export interface SourceDescriptor {
  /** Plans name the source's connector by this name too. */
  readonly name: string;
  /** The schemes of the source's URLs, of which errors show the first. A database in a file has none. */
  readonly schemes: readonly string[];
  /** The driver could log in as the process, which a server's client must not. */
  readonly logsIn: boolean;
  load(): Promise<{ readonly connector?: Connector; createSource(name: string, url: string): Source }>;
}

/** A named database, as from `--source NAME=URL`. A source connects on first use. */
export interface Source {
  /** The URL without its secrets. */
  readonly displayUrl: string;
  /** `path` is what follows the source's name, as typed. Throws NOT_FOUND if there is no such table. */
  resolve(path: readonly string[], request: ResolveRequest, context: PlanContext): Promise<Table | SourceView>;
  /** For a source whose tables are files: the definition of a table in Hive's layout, with every partition. */
  declare?(path: readonly string[], context: PlanContext): Promise<DeclaredTable | undefined>;
  /** For a source that can be written. */
  openWriter?(path: readonly string[], context: PlanContext): Promise<TableWriter>;
  /** For a source whose tables' rows can be changed. */
  openChange?(path: readonly string[], context: PlanContext, tell: Tell): Promise<TableChange>;
  /** For a source in which databases and tables of files can be made and changed. */
  readonly catalog?: SourceCatalog;
  /** For a source that knows of databases without tables. */
  listDatabases?(context: PlanContext): Promise<readonly string[]>;
  /** Those of a database's tables that are views. */
  listViews?(database: string, context: PlanContext): Promise<readonly string[]>;
  /** For a source that may hold Iceberg tables. */
  readonly iceberg?: IcebergCatalog;
  /** The paths of all tables under `prefix`, which may be empty. */
  listTables(prefix: readonly string[], context: PlanContext): Promise<string[][]>;
  close(): Promise<void>;
}

/** A query that another engine has stored. Its names are those of the same source. */
export interface SourceView {
  readonly sql: string;
  readonly writer: 'hive' | 'spark' | 'impala';
  /** Where a name without a database is. */
  readonly database: string;
  readonly columns: readonly Column[];
  /** What the query called the columns then, if that is known. Otherwise they match by position. */
  readonly queryColumns: readonly string[];
}

export interface NewTable extends Pick<DeclaredTable, 'format'> {
  readonly columns: ReadonlyArray<Column & { readonly comment?: string | undefined }>;
  readonly partitionColumns: NewTable['columns'];
  readonly properties: Readonly<Record<string, string>>;
  readonly comment?: string | undefined;
  /** Its files stay when it is dropped. */
  readonly isExternal: boolean;
  /** By default, the source chooses. */
  readonly location: string | undefined;
}

export interface NewPartition {
  /** In the canonical text of their types. */
  readonly values: readonly PathValue[];
  readonly location?: string | undefined;
}

/** Each call checks that the statement may change the source. One that makes or drops gives false if it had no need to. */
export interface SourceCatalog {
  createDatabase(name: string, options: Pick<NewTable, 'comment' | 'location'>, context: PlanContext): Promise<boolean>;
  dropDatabase(name: string, cascades: boolean, context: PlanContext): Promise<boolean>;
  createTable(path: readonly string[], table: NewTable, context: PlanContext): Promise<boolean>;
  openTable(path: readonly string[], context: PlanContext): Promise<SourceTable | undefined>;
}

/** A table or view of a `SourceCatalog`. All but `drop` throws unless it is a table in Hive's layout. */
export interface SourceTable {
  readonly name: string;
  readonly kind: 'table' | 'view';
  readonly partitionColumns: readonly Column[];
  target(): Promise<TableTarget>;
  /** With `leaves`, a partition that exists is no error. */
  addPartitions(partitions: readonly NewPartition[], leaves: boolean): Promise<void>;
  /** Gives how many there were. */
  dropPartitions(filter: PartitionFilter, purges: boolean): Promise<number>;
  /** `files` says what becomes of the files of a table that owns them. */
  drop(files: 'keep' | 'remove' | 'purge'): Promise<void>;
}

export interface IcebergCatalog {
  /** Undefined for a table of another kind. Throws NOT_FOUND if there is no such table. */
  open(path: readonly string[], context: PlanContext): Promise<OpenTable | undefined>;
  /** For a source whose tables are all Iceberg's. */
  readonly names?: IcebergNames;
}

export interface IcebergNames {
  /** A staged table comes to be with its first commit. Throws a `Conflict` if the name is taken. */
  create(
    path: readonly string[],
    table: IcebergDefinition & { readonly location: string | undefined; readonly isStaged: boolean },
    context: PlanContext,
  ): Promise<OpenTable>;
  drop(path: readonly string[], purges: boolean, context: PlanContext): Promise<void>;
  rename(path: readonly string[], to: readonly string[], context: PlanContext): Promise<void>;
}

export interface WritableColumn extends Column {
  /** How many digits the source keeps after the point, where the type does not say. */
  readonly fractionDigits?: number | undefined;
  /** Kernel SQL that spells a value of the column's type as the source reads it. */
  toText(value: string): string;
}

export type AddRows = (
  columns: readonly WritableColumn[],
  rows: ReadonlyArray<ReadonlyArray<string | null>>,
) => Promise<void>;

export interface TableWriter {
  readonly name: string;
  /** The URL of the table's database, without a user or options. */
  readonly databaseUrl: string;
  readonly columns: readonly WritableColumn[];
  /** Commits all that `work` adds, after removing the table's rows if it `empties`, or else changes nothing. */
  transact<T>(empties: boolean, signal: AbortSignal, work: (add: AddRows) => Promise<T>): Promise<T>;
}
