import type { Socket } from 'node:net';
import type { ErrorCode } from '../../../base/index.ts';
import type { RemoteType, Wrap } from './remote-type.ts';
import type { Sql, Statement } from './statement.ts';

export type Cell = string | number | Uint8Array | null | readonly Cell[];

/** One connection. A failure of the connection rejects whatever call is under way. */
export interface Session {
  readonly socket: Socket;
  connect(): Promise<void>;
  /** Runs a statement of our own, with no values and no result. */
  run(text: string): Promise<void>;
  /** Resolves only once the server has said that the result is complete. `onRow` must not throw. */
  stream(statement: Statement, onRow: (row: Cell[]) => void): Promise<void>;
  /** Runs a statement that adds rows. It fails unless the server has stored each value as it was given. */
  insert(text: string, values: ReadonlyArray<string | null>): Promise<void>;
  /** Stops the running statement, through another connection. */
  interrupt(signal: AbortSignal): Promise<void>;
  close(): void;
}

/** Runs a query with a small result, and gives its values as text. */
export type Ask = (query: Sql) => Promise<(string | null)[][]>;

export interface TableName {
  readonly schema: string;
  readonly table: string;
}

export interface RemoteColumn {
  /** As the server spells it. */
  readonly remoteName: string;
  readonly type: RemoteType;
  readonly nullable: boolean;
  /** Whether an index starts with the column. */
  readonly indexed: boolean;
  readonly writeRule?: WriteRule;
}

/** How a column is written, so that the server stores each value as it is. */
export interface WriteRule {
  /** How many digits the column keeps after the point, where its kernel type does not say. */
  readonly fractionDigits?: number | undefined;
  /** Kernel SQL for a value's text, if not the dialect's. */
  readonly toText?: Wrap | undefined;
  /** What to insert, if not the parameter itself. Each call of `text` gives a parameter that holds the value's text. */
  readonly fromText?: ((text: () => string) => string) | undefined;
  /** Says why, if the server would store something else for this text without an error or a warning. */
  readonly problemWith?: ((text: string) => string | undefined) | undefined;
  /** Says why, if the server would store something else for NULL. */
  readonly problemWithNull?: string | undefined;
}

export interface TableDescription {
  readonly columns: readonly RemoteColumn[];
  readonly estimatedRows: number;
  /** Each statement sees the table as it is then, as with MyISAM. */
  readonly lacksSnapshots?: boolean;
  /** The first column of the primary key, where scans can be split. */
  readonly keyColumn?: string | undefined;
}

export interface Catalog {
  /** Where a table's name alone is looked for, in order. */
  defaultSchemas(ask: Ask): Promise<string[]>;
  /** All tables and views. Given a name, the list may leave out the tables that are not spelled so. */
  tables(ask: Ask, name?: string): Promise<TableName[]>;
  describe(ask: Ask, name: TableName): Promise<TableDescription>;
  isSystemSchema(schema: string): boolean;
}

/** How a column's values get from the driver to Arrow. */
export interface Decoding {
  readonly arrow: 'text' | 'int64' | 'float64' | 'binary';
  /** Respells a value for the kernel. Gives undefined if the kernel's type cannot hold it. */
  readonly convert?: ((text: string) => Cell | undefined) | undefined;
}

export interface Writing {
  /** Starts a transaction that may write. */
  readonly begin: string;
  /** Kernel SQL that spells a value as the server reads it. */
  textOf(value: string, kernelType: string): string;
  /** Keeps other writers out of a table, given as SQL, until the transaction ends. Absent if a DELETE of all its rows does. */
  lockTable?(session: Session, table: string): Promise<void>;
  /** Throws if a write to the table could not be undone. */
  checkTable?(ask: Ask, name: TableName): Promise<void>;
}

/** How connections come to see the same committed state. */
export interface SnapshotSharing {
  /** Names the snapshot of the transaction, which must stay open while others join it. */
  share(ask: Ask): Promise<string>;
  /** The statement by which a new transaction takes that snapshot. */
  join(name: string): string;
}

/** All that differs between the SQL servers. */
export interface Dialect {
  readonly connector: string;
  /** What the server calls the part of a name before the table. */
  readonly schemaWord: string;
  readonly catalog: Catalog;
  /** Without hash joins, a join needs an index or takes quadratic time. */
  readonly hasHashJoins: boolean;
  /** Starts a read-only transaction, all of whose statements see one snapshot. */
  readonly begin: string;
  /** Absent if a snapshot belongs to one connection. */
  readonly sharing?: SnapshotSharing;
  /** Runs after a scan, if the server does not fail one by itself when its table was replaced since the snapshot. */
  findReplacedTable?(ask: Ask): Promise<string | undefined>;
  /** Whether the server gave up on a sort, and the transaction can go on. */
  isFailedSort?(error: unknown): boolean;
  readonly writing: Writing;
  createSession(url: URL): Session;
  /** The kind of a driver's error, and words to put before its message. */
  classify(error: unknown): { readonly code: ErrorCode; readonly hint?: string };
  quote(name: string): string;
  placeholder(position: number): string;
  isNull(expression: string): string;
  /** Set if the server's floating-point numbers may be NaN, which it sorts as the greatest. */
  readonly hasNan?: boolean;
  sortTerm(key: string, descending: boolean, nullsFirst: boolean): string;
  /** The digits of a decimal: before the point, after it, and after it without trailing zeros. Then 1 for NaN or an infinity. */
  digitCounts(expression: string): [string, string, string, string];
  /** The type of a count or a sum, which has `scale` digits after the point on the server. */
  totalType(kernelType: string, scale: number): RemoteType;
  /** For a kernel type that is not a list. */
  decoding(kernelType: string): Decoding;
  parseArray?(text: string): Cell;
}
