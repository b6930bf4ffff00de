import type { Column } from '../../base/index.ts';
import type { SortColumn, Table } from '../../connectors/index.ts';
import type { DaemonAddress, OutputPartition, Pull, SqlPart } from '../../impalad/index.ts';
import type { ColumnId, Expression, SortKey } from './expression.ts';

export type PlanNode =
  | Scan
  | Generator
  | Input
  | Exchange
  | Filter
  | Project
  | Lateral
  | Join
  | Aggregate
  | Distinct
  | Window
  | Sort
  | Limit
  | Sample
  | SetOperation
  | Shared
  | Recursion
  | RecursionInput;

export interface Assignment {
  readonly id: ColumnId;
  readonly expression: Expression;
}

export type ScanColumn = { readonly id: ColumnId; readonly source: Column };

export interface Scan {
  readonly kind: 'scan';
  readonly table: Table;
  readonly columns: readonly ScanColumn[];
  readonly predicates: readonly Expression[];
  /** A limit above the scan needs no more rows than this from any part of it. */
  readonly limit?: { readonly rows: number; readonly orderBy: readonly SortColumn[] } | undefined;
}

/** Rows that the kernel makes itself: VALUES, a table function, or the one row of a SELECT without FROM. */
export interface Generator {
  readonly kind: 'generator';
  /** A FROM item without its alias. */
  readonly source: Expression;
  readonly outputs: readonly ColumnId[];
  readonly estimatedRows: number;
}

/** A leaf of a fragment: splits, or rows that are stored where it runs. Only distribution makes these. */
export interface Input {
  readonly kind: 'input';
  readonly outputs: readonly ColumnId[];
  /** For each of the fragment's tasks, a SELECT of `outputs` by position. */
  readonly selects: readonly (readonly SqlPart[])[];
  /** For EXPLAIN: a title, then details. */
  readonly lines: readonly string[];
  /** For EXPLAIN: the plans whose SQL is inside `selects`. */
  readonly shown?: readonly PlanNode[];
  /** The input's SQL does more than `shown` says. */
  readonly isOpaque?: boolean;
  /** Set for a scan that any daemon could read whole. */
  readonly whole?: WholeScan | undefined;
  /** Every task has all the rows. */
  readonly isCopy?: boolean;
}

export interface WholeScan {
  /** Of reading it once, by the cost model. */
  readonly cost: number;
  /** Set if the kernel reads the files where they are. The columns go by their ids. */
  readonly inPlace?: { readonly rows: number; readonly searchedBytes: number; readonly columns: readonly Column[] };
  readonly lines: readonly string[];
  /** Tells the hot tier that every daemon reads all splits, and keeps all rows or its share by the hash of `key`. */
  noteUse?(key?: ColumnId): void;
  selectOn(daemon: DaemonAddress): readonly SqlPart[];
}

/** A daemon that tasks can be given to. */
export interface Site {
  readonly address: DaemonAddress;
}

/** A fragment's output, as tables on its daemons. */
export interface Stored {
  readonly fragment: number;
  readonly partitionRows: readonly number[];
  /** The runner has put the fragment off, so `partitionRows` are guesses above 0. */
  readonly isEstimated: boolean;
  readonly bytesPerValue: number;
  readonly columns: ReadonlyMap<ColumnId, { readonly name: string; readonly type: string }>;
  /** Set if a further column holds each row's consumer, by the hash of the columns that are stored under these names. */
  readonly routed?: { readonly column: string; readonly keys: readonly string[] } | undefined;
}

/** A leaf of a fragment: another fragment's rows, which each of its tasks pulls. Only distribution makes these. */
export interface Exchange {
  readonly kind: 'exchange';
  readonly outputs: readonly ColumnId[];
  /** For EXPLAIN, such as `hash(id)`. */
  readonly label: string;
  readonly fragment: number;
  /** The producers' rows: stored, or else made by these tasks as they are pulled. */
  readonly source:
    | { readonly stored: Stored; readonly producers: readonly Site[] }
    | { readonly streamed: readonly Pull[] };
  readonly consumers: readonly Consumer[];
  /** Keeps the producers' order. */
  readonly ordered?: boolean | undefined;
  readonly distinct?: boolean | undefined;
  /** Every consumer of several takes all the rows. */
  readonly isCopy?: boolean;
  /** Of streamed rows, no more than these are wanted. */
  readonly limit?: number | undefined;
}

export interface Consumer {
  readonly site: Site;
  /** Without a share, the consumer takes all rows. */
  readonly share?: OutputPartition | undefined;
  /** The positions of the producers that may have rows for it. By default, all. */
  readonly reads?: readonly number[] | undefined;
}

export interface Filter {
  readonly kind: 'filter';
  readonly input: PlanNode;
  readonly predicates: readonly Expression[];
}

export interface Project {
  readonly kind: 'project';
  readonly input: PlanNode;
  /** Each uses the input's columns only. One that calls `unnest` multiplies rows, even if it is no output. */
  readonly computed: readonly Assignment[];
  readonly outputs: readonly ColumnId[];
}

/** Joins each row with the rows that a table function makes from it. */
export interface Lateral {
  readonly kind: 'lateral';
  readonly input: PlanNode;
  readonly generator: Generator;
}

/**
 * A `mark` join adds a column that says whether the left row has a match: true, false or, as for `IN`, NULL. A `single`
 * join is a left join that fails on a second match, as a scalar subquery does.
 */
export type JoinType = keyof typeof JOIN_WORDS;

/** Each type of join in the kernel's SQL. */
export const JOIN_WORDS = {
  inner: 'JOIN',
  left: 'LEFT JOIN',
  right: 'RIGHT JOIN',
  full: 'FULL JOIN',
  semi: 'SEMI JOIN',
  anti: 'ANTI JOIN',
  right_semi: 'JOIN BY (TYPE RIGHT_SEMI)',
  right_anti: 'JOIN BY (TYPE RIGHT_ANTI)',
  mark: 'JOIN BY (TYPE MARK)',
  single: 'JOIN BY (TYPE SINGLE)',
} as const;

export interface JoinKey {
  readonly left: ColumnId;
  readonly right: ColumnId;
  readonly nullSafe: boolean;
}

export interface Join {
  readonly kind: 'join';
  readonly type: JoinType;
  readonly method: 'regular' | 'asof' | 'positional';
  readonly left: PlanNode;
  readonly right: PlanNode;
  /** The whole condition, keys included. Its order matters to a mark join. */
  readonly conditions: readonly Expression[];
  /** Rows whose keys differ have no bearing on each other, so both sides may be partitioned by any of these. */
  readonly keys: readonly JoinKey[];
  readonly marker?: ColumnId | undefined;
}

export interface AggregateCall {
  readonly id: ColumnId;
  readonly name: string;
  readonly args: readonly Expression[];
  readonly distinct?: boolean | undefined;
  readonly filter?: Expression | undefined;
  readonly orderBy?: readonly SortKey[] | undefined;
  readonly exportState?: boolean | undefined;
}

export interface Aggregate {
  readonly kind: 'aggregate';
  readonly input: PlanNode;
  readonly groups: readonly ColumnId[];
  /** Grouping sets, unless the only one is all of `groups`. */
  readonly sets?: readonly (readonly ColumnId[])[] | undefined;
  /** The results of `GROUPING(...)`. */
  readonly groupings?: readonly { readonly id: ColumnId; readonly of: readonly ColumnId[] }[] | undefined;
  readonly calls: readonly AggregateCall[];
  /** For EXPLAIN. */
  readonly phase?: 'partial' | 'merge';
}

export type Grouping = Omit<Aggregate, 'kind' | 'input'>;

/** Keeps the first row of each key. */
export interface Distinct {
  readonly kind: 'distinct';
  readonly input: PlanNode;
  readonly keys: readonly ColumnId[];
  readonly orderBy: readonly SortKey[];
}

/** The bounds are offsets from the current row, and infinite if unbounded. For `RANGE`, 0 takes in the row's peers. */
export interface Frame {
  readonly units: 'ROWS' | 'RANGE';
  readonly start: number;
  readonly end: number;
}

export interface PlainWindowCall {
  readonly name: string;
  readonly args: readonly Expression[];
  readonly filter?: Expression | undefined;
  readonly frame: Frame;
}

export interface WindowCall extends Assignment {
  readonly orderBy: readonly SortKey[];
  /** Set if these parts say all that the call does in its partition and order. */
  readonly plain?: PlainWindowCall | undefined;
  /** Set if the call is a plain aggregate of its whole partition. */
  readonly asAggregate?: AggregateCall | undefined;
}

export interface Window {
  readonly kind: 'window';
  readonly input: PlanNode;
  /** The same for all calls. */
  readonly partitionBy: readonly ColumnId[];
  readonly calls: readonly WindowCall[];
}

export interface Sort {
  readonly kind: 'sort';
  readonly input: PlanNode;
  readonly keys: readonly SortKey[];
}

export interface Limit {
  readonly kind: 'limit';
  readonly input: PlanNode;
  /** Infinity if there is only an offset. */
  readonly rows: number;
  readonly offset: number;
}

/** A sample or a percentage limit. */
export interface Sample {
  readonly kind: 'sample';
  readonly input: PlanNode;
  readonly clause: string;
  /** Without a seed, each task can draw a share of its own rows, or its candidates for a fixed number. */
  readonly draws?: 'share' | { readonly rows: number } | undefined;
}

/** A plan and the columns taken from it, by position. One may be taken twice. */
export interface Branch {
  readonly plan: PlanNode;
  readonly columns: readonly ColumnId[];
}

export interface SetOperation {
  readonly kind: 'setOperation';
  readonly op: 'UNION ALL' | 'EXCEPT' | 'EXCEPT ALL' | 'INTERSECT' | 'INTERSECT ALL';
  readonly branches: readonly Branch[];
  readonly outputs: readonly ColumnId[];
}

/** One reading of a subplan that is computed once. All its readings hold the same `definition` object. */
export interface Shared {
  readonly kind: 'shared';
  readonly definition: Branch;
  readonly outputs: readonly ColumnId[];
}

export interface Recursion {
  readonly kind: 'recursion';
  readonly name: string;
  readonly unionAll: boolean;
  /** The first rows, and the step. */
  readonly branches: readonly Branch[];
  readonly outputs: readonly ColumnId[];
}

/** In a recursion's step, the rows of the step before. */
export interface RecursionInput {
  readonly kind: 'recursionInput';
  readonly name: string;
  readonly outputs: readonly ColumnId[];
}
