import type { Column } from '../../base/index.ts';
import type { FileInfo } from '../storage/storage.ts';
import type { PlanContext, ReadContext } from './context.ts';
import type { ColumnPath, Filter, Literal, Predicate } from './filter.ts';

/** A table as one query sees it. Its columns and its files are fixed when it is resolved. */
export interface Table {
  /** The name is shown in plans and errors, so it holds no secret. */
  readonly name: string;
  /** Names are unique whatever their letter case, and there is at least one column. */
  readonly columns: readonly Column[];
  readonly estimatedRows: number;
  /** By column name, from COMPUTE STATS. */
  readonly distinctCounts?: ReadonlyMap<string, number> | undefined;
  /** About how many values a column has at most, if that is known without reading it. */
  guessDistinct?(column: string): number | undefined;
  /** Where a value lies between a column's least (0) and greatest (1), if those are known. */
  positionOf?(column: string, value: Literal): number | undefined;
  /** Set if the table may have more columns than it lists. The advice is shown when a query names an unknown one. */
  readonly unknownColumnAdvice?: string | undefined;
  /** The table's types come from a sample, so a column of whole numbers may yet prove to hold a fraction. */
  readonly hasSampledTypes?: boolean;
  /** The kernel reads and prunes the table's files in place, so on one node a join's keys would save nothing. */
  readonly readsInPlace?: boolean;
  /** Some of the table's files are on HDFS. */
  readonly isOnHdfs?: boolean;
  readonly caching?: Caching | undefined;
  /** Set for a table that keeps its earlier versions: each that has been its current one, the oldest first. */
  history?(): Promise<Version[]>;
  /** False if knowing a column's wanted values would hardly ever spare reading a split. */
  mayPruneBy?(column: ColumnPath): boolean;
  /**
   * Called just before the scan runs, with the filters that joins have yielded by then. It may be called again.
   * All scans of one query get the same `context`, by which a source gives them one snapshot.
   */
  planScan(request: ScanRequest, context: PlanContext): Promise<ScanPlan>;
  /**
   * A table of the grouping columns and then the aggregates, or undefined unless the source gives exactly the
   * engine's result, filters included. A group may come in several rows: the engine merges them.
   */
  pushAggregate?(request: AggregateRequest): Table | undefined;
  /** A table of this table's requested columns and then the other's, under new names; else as `pushAggregate`. */
  pushJoin?(request: JoinRequest): Table | undefined;
}

/** What daemons keep of a table, whether or not it is used. */
export interface Caching {
  /** The partitions that meet these. */
  readonly predicates: readonly Predicate[];
  /** How many daemons hold each split. */
  readonly replication: number;
}

export interface Version {
  readonly id: bigint;
  readonly parent: bigint | undefined;
  /** When it became the current one, in milliseconds since 1970. */
  readonly time: number;
  /** False for a version that has been rolled back. */
  readonly isAncestor: boolean;
}

/** A version's id or name, or a moment in milliseconds since 1970. */
export type AsOf = { readonly version: string } | { readonly time: number };

export interface ScanRequest {
  /** The columns to produce, in this order. There may be none, as for `count(*)`. */
  readonly columns: readonly Column[];
  /** All must hold. The engine checks them again, so a connector may return too many rows but never too few. */
  readonly filters: readonly Filter[];
  /** The filters again, and the conditions that `Filter` cannot express. */
  readonly predicates: readonly Predicate[];
  /**
   * Each split need return only its first `rows` matching rows, in `orderBy` order if that is given. Present only
   * when `filters` say everything. A connector must ignore the limit unless it applies the filters and the order exactly.
   */
  readonly limit?: { readonly rows: number; readonly orderBy: readonly SortColumn[] } | undefined;
  /** Columns of whole numbers whose bounds in each split are wanted, if they are known. */
  readonly bounded?: readonly string[] | undefined;
  /** The conditions may leave out whole files, but no row of the others. The hot tier is filled by such scans. */
  readonly keepsFilesWhole?: boolean;
}

/** By column. No value of such a column is NULL or outside its bounds. */
export type Bounds = Readonly<Record<string, { readonly min: bigint; readonly max: bigint } | undefined>>;

export interface SortColumn {
  readonly column: string;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
  /** NaN is otherwise the greatest number. */
  readonly isNanLeast?: boolean;
}

export interface AggregateRequest {
  readonly filters: readonly Filter[];
  readonly groupBy: readonly string[];
  /** `count` with no column is `count(*)`. */
  readonly aggregates: readonly { readonly function: 'count' | 'sum' | 'min' | 'max'; readonly column?: string }[];
}

export interface JoinSide {
  readonly columns: readonly string[];
  /** Applied before the join. */
  readonly filters: readonly Filter[];
  /** Compared with the other side's keys by `=`. */
  readonly keys: readonly string[];
}

export interface JoinRequest {
  readonly type: 'inner' | 'left';
  readonly left: JoinSide;
  readonly right: JoinSide & { readonly table: Table };
}

export interface ScanPlan<Scan = unknown, Part = unknown> {
  /** The name of the `Connector` that reads the splits. */
  readonly connector: string;
  /** What all splits share, as plain JSON. It goes to daemons and is never shown, so it may hold credentials. */
  readonly scan: Scan;
  /** In the table's natural order. Several small splits balance better than a few large ones. */
  readonly splits: readonly Split<Part>[];
  /** Lines for EXPLAIN: what was pruned, and the exact request that the source gets. */
  readonly notes: readonly string[];
  /** The splits give the same rows at each reading or fail, and the kernel decodes them at Parquet's speed. */
  readonly isQuickToRepeat?: boolean;
  /** The splits are read through a connection that the coordinator holds, so no other process can read them. */
  readonly staysOnCoordinator?: boolean;
}

export interface Split<Part = unknown> {
  /** Plain JSON for the connector. */
  readonly part: Part;
  /** For EXPLAIN, such as `part-0.parquet row groups 0-3`. */
  readonly label: string;
  /** The work, by which daemons are balanced. An estimate will do. */
  readonly bytes: number;
  /** Exactly how many rows it gives to a request without filters, if that is known. */
  readonly rows?: number | undefined;
  /** How much of the file cache the split takes. A daemon opens at once only as many splits as fit. */
  readonly cacheBytes: number;
  /** The DataNodes, as `ip:transferPort`, that hold the split's bytes. */
  readonly dataNodes?: readonly string[] | undefined;
  readonly bounds?: Bounds | undefined;
  /** Set for a file on a local disk: only a daemon that sees this very file may read the split. */
  readonly localFile?: FileInfo | undefined;
  /** Set if the hot tier may hold the split. */
  readonly identity?: SplitIdentity | undefined;
}

/** Splits with the same `rows` have the same rows but for those that filters spare. Equal `columns` of those have equal values. */
export interface SplitIdentity {
  /** As in `ScanMetrics`, where a hot split's bytes count as cached. */
  readonly storage: string;
  readonly rows: string;
  /** One for each requested column. */
  readonly columns: readonly string[];
}

/** The daemon's half of a source. */
export interface Connector<Scan = unknown, Part = unknown> {
  /**
   * Makes the rows of one or more splits ready, and gives a kernel SELECT of them, in the order of `parts`. Its columns
   * are the requested ones by position, with exactly their types; if none was requested, any one column will do.
   * The SELECT may be run more than once, until the context's clean-ups run. A short read must throw.
   */
  open(scan: Scan, parts: readonly Part[], context: ReadContext): Promise<string>;
  /** Closes pooled connections. The connector may be used again afterwards. */
  close?(): Promise<void>;
}

export interface ResolveRequest {
  /** Every identifier in the statement, in lower case. These names tell which optional or rare columns are wanted. */
  readonly mentionedNames: ReadonlySet<string>;
  /** The query whose snapshot of the source the table's scans read. A PIVOT's first query shares the main query's. */
  readonly query?: PlanContext | undefined;
  /** An earlier version of the table. A table without a `history` passes over this, and the query is then refused. */
  readonly asOf?: AsOf | undefined;
}
