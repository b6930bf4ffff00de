import type { Column } from '../../base/index.ts';
import { avroFormatOf, type DeclaredTable, type StoredFormat } from '../../connectors/index.ts';
import type { Dialect } from '../settings.ts';

// The stored catalog is these types as JSON. A change to them needs a new format version: see catalog-file.ts.

export interface ColumnDefinition extends Column {
  readonly comment?: string | undefined;
}

export interface ColumnStatistics {
  readonly name: string;
  readonly distinct: number;
  readonly nulls: number;
}

export interface Statistics {
  readonly rows: number;
  /** Of the files that were counted, by which the rows are scaled as the table grows. */
  readonly bytes: number;
  readonly columns: readonly ColumnStatistics[];
  readonly partitions: ReadonlyArray<{
    readonly values: ReadonlyArray<string | null>;
    readonly rows: number;
    readonly bytes: number;
  }>;
}

/** A partition that was added by name. Partitions with files under the table's folder need no entry. */
export interface AddedPartition {
  readonly values: ReadonlyArray<string | null>;
  readonly location?: string | undefined;
}

interface Definition {
  /** Tells a table or view from an earlier one of the same name. */
  readonly id: string;
  name: string;
  comment?: string | undefined;
  columns: ColumnDefinition[];
  properties: Record<string, string>;
  /** In ISO 8601. */
  readonly created: string;
}

/** A statement is changing the table's definition. See pending-change.ts. */
export interface PendingChange {
  readonly write: string;
  /** Set if files change too. The table becomes `table` when the write takes this number in its folder's log. */
  readonly commit?:
    | {
        readonly root: string;
        readonly number: number;
        /** Who may read that log. */
        readonly user: string | undefined;
        readonly table: TableDefinition;
      }
    | undefined;
}

export interface TableDefinition extends Definition {
  readonly kind: 'table';
  /** The table's files are not the catalog's to delete. */
  isExternal: boolean;
  partitionColumns: ColumnDefinition[];
  location: string;
  format: StoredFormat;
  partitions: AddedPartition[];
  /** In lower case, and a field as `column.field`. Old files still hold these columns, so a new column of the same name would not be NULL in them. */
  droppedColumns: string[];
  statistics?: Statistics | undefined;
  /** From format version 1, which made no folder before the first write. It is unset once the folders are seen. */
  mayLackFolders?: boolean | undefined;
  pending?: PendingChange | undefined;
}

export interface ViewDefinition extends Definition {
  readonly kind: 'view';
  /** The query as it was written. */
  readonly sql: string;
  /** What the query called its columns then, so that a `*` keeps its meaning. */
  readonly queryColumns: readonly string[];
  readonly dialect: Dialect;
  /** Where the query's names and relative paths start. */
  readonly database: string;
  readonly workingDirectory: string;
}

export type Relation = TableDefinition | ViewDefinition;

export interface Database {
  readonly name: string;
  comment?: string | undefined;
  /** For new tables. By default, a folder of the warehouse. */
  location?: string | undefined;
  relations: Relation[];
}

/** A folder that a process is filling for a new table, or is deleting. If the process dies, another deletes it. */
export interface LooseFolder {
  readonly location: string;
  readonly host: string;
  readonly pid: number;
  /** Only a statement of this user deletes it, so that nobody borrows another's rights. Version 1 did not say. */
  readonly user?: string | undefined;
  /** Only files of this format are deleted. */
  readonly format: StoredFormat['name'];
  /** The files do not go to the trash. */
  readonly purges: boolean;
}

/** The `pid` of a loose folder that its process has given up on. */
export const NO_PROCESS = 0;

export interface CatalogData {
  databases: Database[];
  looseFolders: LooseFolder[];
}

export interface CatalogStore {
  /** The caller must not change the data. */
  read(): Promise<CatalogData>;
  /** `change` alters the newest data in place. All of it is kept, or none if it throws. */
  update<T>(change: (data: CatalogData) => T): Promise<T>;
}

export const CATALOG_NAME = 'springbok';
export const DEFAULT_DATABASE = 'default';
export const TEMPORARY_DATABASE = 'temp';
export const INFORMATION_SCHEMA = 'information_schema';

export function findDatabase(data: CatalogData, name: string): Database | undefined {
  return data.databases.find((database) => database.name === name);
}

export function findRelation(database: Database | undefined, name: string): Relation | undefined {
  return database?.relations.find((relation) => relation.name === name);
}

export function allColumnsOf(relation: Relation): ColumnDefinition[] {
  return relation.kind === 'view' ? relation.columns : [...relation.columns, ...relation.partitionColumns];
}

/** A table's own folder, and those of the partitions that were added with a location. */
export function foldersOf({ location, partitions }: TableDefinition): string[] {
  return [location, ...partitions.flatMap((partition) => partition.location ?? [])];
}

export const plainColumn = ({ name, type }: Column): Column => ({ name, type });

export function declare(database: string, table: TableDefinition): DeclaredTable {
  return {
    name: `${database}.${table.name}`,
    id: table.id,
    columns: table.columns.map(plainColumn),
    partitionColumns: table.partitionColumns.map(plainColumn),
    location: table.location,
    format: table.format.name === 'avro' ? avroFormatOf(table.properties) : table.format,
    requiresFolders: !table.mayLackFolders,
    partitions: table.partitions.flatMap(({ values, location }) => (location ? [{ values, location }] : [])),
  };
}

/** Whether the same files would give the same rows in both, and a write would put its files in the same places. */
export function isStoredAlike(one: TableDefinition, other: Relation | undefined): other is TableDefinition {
  const layoutOf = (table: TableDefinition): DeclaredTable => declare('', { ...table, mayLackFolders: false });
  return (
    one === other || (other?.kind === 'table' && JSON.stringify(layoutOf(one)) === JSON.stringify(layoutOf(other)))
  );
}

/** Impala's and Hive's properties for a table whose removed files do not go to the trash. */
export function purgesFiles({ properties }: TableDefinition): boolean {
  return Object.entries(properties).some(
    ([key, value]) => /^(auto\.purge|skip\.trash)$/i.test(key) && /^true$/i.test(value),
  );
}
