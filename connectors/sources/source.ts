import type { Column } from '../../base/index.ts';
import type { Connector, ResolveRequest, Table } from '../contracts/connector.ts';
import type { PlanContext } from '../contracts/context.ts';
import type { DeclaredTable } from '../tables/declared/declared-table.ts';
import type { TableChange, Tell } from '../tables/table-write.ts';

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
  resolve(path: readonly string[], request: ResolveRequest, context: PlanContext): Promise<Table>;
  /** For a source whose tables are files: the definition of a table in Hive's layout, with every partition. */
  declare?(path: readonly string[], context: PlanContext): Promise<DeclaredTable | undefined>;
  /** For a source that can be written. */
  openWriter?(path: readonly string[], context: PlanContext): Promise<TableWriter>;
  /** For a source whose tables' rows can be changed. */
  openChange?(path: readonly string[], context: PlanContext, tell: Tell): Promise<TableChange>;
  /** The paths of all tables under `prefix`, which may be empty. */
  listTables(prefix: readonly string[], context: PlanContext): Promise<string[][]>;
  close(): Promise<void>;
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
