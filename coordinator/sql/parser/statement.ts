import type { PartitionTerm, Properties, StoredFormat } from '../../../connectors/index.ts';
import type { Edit } from '../edited-sql.ts';
import type { Slots } from '../parameters/slots.ts';
import type { RowChange, Tokens } from './row-changes.ts';

/** A name with its dots, as it was typed. */
export type Path = readonly string[];

/** The query inside a statement. */
export interface WithQuery {
  readonly query: string;
  /** The edits that make `query` of the statement's text, by which an error is traced back to it. */
  readonly queryEdits: readonly Edit[];
}

export interface ColumnSyntax {
  readonly name: string;
  readonly type: string;
  readonly comment?: string | undefined;
}

export type PartitionSpec = ReadonlyArray<{ readonly name: string; readonly value: string | null }>;

/** What CACHED IN says. */
export interface CacheClause {
  readonly pool: string;
  readonly replication: number;
}

/** PARTITION clauses of any conditions, as tokens of `sql`. A partition must meet all the conditions of one clause. */
export interface PartitionConditions {
  readonly sql: string;
  readonly clauses: ReadonlyArray<readonly Tokens[]>;
}

/** What CREATE does if the name is taken. */
export type IfTaken = 'refuse' | 'leave' | 'replace';

export interface Insert {
  readonly overwrites: boolean;
  /** Which column gets which of the query's: those listed, those of the same names, or else all in their order. */
  readonly columns?: readonly string[] | 'byName' | undefined;
  /** The listed columns are the query's own, as they were when it was first bound. */
  readonly listsOwnColumns?: boolean;
  /** The PARTITION clause. A key without the SQL of a value takes one of the query's last columns. */
  readonly partition: ReadonlyArray<{ readonly name: string; readonly value?: string | undefined }>;
  readonly query: string;
}

export interface Copy {
  readonly query: string;
  readonly target: string;
  /** By name in upper case. A bare name has no value, and a list in brackets has several. */
  readonly options: ReadonlyMap<string, readonly string[]>;
}

export interface TableClauses extends Partial<WithQuery> {
  columns?: ColumnSyntax[];
  like?: { readonly table: Path } | { readonly parquet: string };
  /** A name without a type is among the other columns. */
  partitionedBy?: Array<ColumnSyntax | PartitionTerm | string>;
  comment?: string;
  format?: StoredFormat['name'];
  location?: string;
  cached?: CacheClause;
  properties: Properties;
}

export interface ViewClauses extends WithQuery {
  columns: Array<Omit<ColumnSyntax, 'type'>>;
  comment: string | undefined;
  properties: Properties;
}

export type ColumnChange =
  | { action: 'add' | 'replace'; columns: ColumnSyntax[]; isLenient: boolean }
  /** `parents` lead from a column to the struct that gets the field. Without any, the field is a column. */
  | { action: 'addFields'; fields: Array<ColumnSyntax & { parents: Path }>; isLenient: boolean }
  | { action: 'change'; name: string; to: Partial<ColumnSyntax> }
  | { action: 'drop'; name: string; isLenient: boolean };

/** Without a source, the database is the catalog's. */
export type DatabaseName = { source?: string | undefined; name: string };
type Named = { path: Path };
type Created = Named & { isTemporary: boolean; ifTaken: IfTaken };
/** ALTER and DROP say whether they mean a table or a view. */
export type Altered = Named & { subject: 'table' | 'view' };
/** Impala's pattern of names, with `*` and `|`. */
type Filtered = { pattern: string };
type Nothing = Record<never, never>;

/** The fields of each kind of statement. */
export interface StatementKinds {
  query: WithQuery & { slots?: Slots | undefined };
  /** Shows the plan of the statement's query. */
  explain: WithQuery & { statement: Statement; analyze: boolean };
  insert: Insert & WithQuery & { table: Path };
  copy: Copy & WithQuery;
  delete: RowChange;
  update: RowChange;
  merge: RowChange;
  /** Only files below the threshold are merged. */
  optimize: { table: Path; thresholdMiB: number | undefined };
  explainChange: { statement: Statement<'delete' | 'update' | 'merge' | 'optimize'> };

  /** Without a value, the setting is reset. */
  set: { name: string; value: string | undefined };
  use: Named;
  attach: { name: string; url: string };
  detach: { name: string };
  kill: { id: string };
  discardTemporary: Nothing;

  createDatabase: DatabaseName & { ifTaken: IfTaken; comment: string | undefined; location: string | undefined };
  alterDatabase: { name: string; location: string };
  dropDatabase: DatabaseName & { mayLack: boolean; cascades: boolean };
  createTable: Created & TableClauses & { isExternal: boolean };
  createView: Created & ViewClauses;
  alterView: Altered & ViewClauses;
  drop: Altered & { mayLack: boolean; purges: boolean };
  truncate: Named & { mayLack: boolean; partition: PartitionSpec; purges: boolean };
  commentOn: Named & { subject: 'database' | 'relation' | 'column'; comment: string | undefined };

  rename: Altered & { to: Path };
  setProperties: Altered & { set: Properties; unset: readonly string[] };
  setFormat: Altered & { format: StoredFormat['name']; properties: Properties };
  /** Without a clause, they are uncached. */
  setCached: Altered & { partition: PartitionSpec; clause: CacheClause | undefined };
  setLocation: Altered & { location: string };
  alterColumns: Altered & { change: ColumnChange };
  addPartitions: Altered & { leaves: boolean; partitions: Array<{ spec: PartitionSpec; location?: string }> };
  dropPartitions: Altered & { mayLack: boolean; partition: PartitionSpec | PartitionConditions; purges: boolean };
  movePartition: Altered & { partition: PartitionSpec; location: string };
  recoverPartitions: Altered;
  setPartitionSpec: Altered & { partitioning: readonly PartitionTerm[] };
  /** `argument` is the SQL of a constant. */
  executeAction: Altered & { action: 'expire_snapshots' | 'rollback'; argument: string };

  computeStats: Named & { columns: readonly string[] | undefined };
  dropStats: Named;
  refresh: Partial<Named>;

  /** `path` is set if the subject is nothing but a name. */
  describe: WithQuery & Partial<Named>;
  describeDatabase: { name: string };
  describeFormatted: Named;
  showDatabases: Filtered & { source: string | undefined };
  showTables: Filtered & Partial<Named> & { onlyViews: boolean };
  showSources: Filtered;
  showFunctions: Filtered;
  /** `location` is the folder that is meant unless `path` names a table. */
  showFiles: Named & { location: string; partition: PartitionSpec };
  showCreate: Named;
  showPartitions: Named & { partition: PartitionSpec; needsPartitions: boolean };
  showColumnStats: Named;
  showSettings: { isAll: boolean };
  showQueries: Nothing;
}

export type StatementKind = keyof StatementKinds;

export type Statement<Kind extends StatementKind = StatementKind> = {
  [One in Kind]: Readonly<{ kind: One } & StatementKinds[One]>;
}[Kind];
