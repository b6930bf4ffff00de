import type { Column } from '../../../base/index.ts';
import type { PlanContext, ScanPlan, ScanRequest, Split, Table } from '../../../connectors/index.ts';
import type { DaemonAddress, KeyBounds, Pull, SqlPart, StoredOutput } from '../../../impalad/index.ts';
import type { Settings } from '../../settings.ts';
import type { Binder } from '../../sql/binder.ts';
import { CostModel, type Size } from '../cost/cost-model.ts';
import { GUESSED_VALUE_BYTES } from '../cost/estimates.ts';
import type { ColumnId, ColumnIds, SortKey } from '../expression.ts';
import type { PlanNode, Site, Stored } from '../plan.ts';
import { outputsOf } from '../plan-tree.ts';

export interface KeyRange extends KeyBounds<bigint> {
  /** The position of the task that has these rows. */
  readonly task: number;
}

/** Rows are on daemon `hash(keys) mod N`, unless there are `ranges`. Each key is a list of columns that hold equal values. */
export interface Partitioning {
  readonly keys: readonly (readonly ColumnId[])[];
  /** The hash of a value depends on its type. */
  readonly types: readonly string[];
  /** Of the one key. They come from files that are sorted by it. */
  readonly ranges?: readonly KeyRange[] | undefined;
}

/**
 * Rows in the making: the plan of a fragment that is still open, and a site for each of its tasks. The rows' order is
 * that of the sites, then that within each task.
 */
export interface Relation {
  readonly plan: PlanNode;
  readonly sites: readonly Site[];
  readonly partitioning?: Partitioning | undefined;
  /** Each task holds one range of these keys, and the tasks are in the order of their ranges. */
  readonly ranges?: readonly SortKey[] | undefined;
  /** Counted if `stored` is set, else estimated. */
  readonly rows: number;
  /** What `rows` would be with no filter anywhere below. */
  readonly unfilteredRows: number;
  /** Set if the plan does nothing but read a stored output. */
  readonly stored?: Stored | undefined;
  /** The runtime filters' sets of keys that have been applied to the rows. */
  readonly filteredBy?: readonly object[] | undefined;
  /** How many of its first rows a scan has left out for the limit above it. */
  readonly skippedRows?: number | undefined;
}

export interface StoredRelation extends Relation {
  readonly stored: Stored;
}

export interface Fragment {
  readonly id: number;
  readonly plan: PlanNode;
  readonly sites: readonly Site[];
  /** For each site, the task's SELECT. */
  readonly selects: readonly (readonly SqlPart[])[];
  /** The names of the columns that it stores, if those are more than the plan's. */
  readonly storedColumns?: readonly string[] | undefined;
}

export interface ScanTask {
  readonly site: Site;
  readonly splits: readonly Split[];
  readonly dataNode: string | undefined;
  /** Set if every daemon could read the splits instead: the DataNode that each is paired with. */
  readonly dataNodeByDaemon?: ReadonlyMap<DaemonAddress, string | undefined> | undefined;
}

/**
 * What a runner must know before it puts a fragment off, or keeps its rows outside a kernel. `counts`: the result depends
 * on the exact number of rows. `collations`: they are lost if the rows travel.
 */
export type StoreNeed = 'counts' | 'collations';

export interface PlannedScan {
  readonly table: Table;
  readonly request: ScanRequest;
  readonly plan: ScanPlan;
  /** By their ids, the names of the columns by which daemons could keep it in buckets. */
  readonly keys: ReadonlyMap<ColumnId, string>;
}

/** The planner's side of the daemons' hot tiers. Every split of these scans has an identity. */
export interface HotScans {
  /** `readers` has all the splits that each daemon will read. */
  noteScan(scan: PlannedScan, readers: readonly ScanTask[]): void;
  /** A join needs the scan's rows to be spread by the hash of this column. */
  noteJoin(scan: PlannedScan, key: string): void;
  /** As `noteJoin`, if the column is one of a scan's keys. */
  noteShuffle(column: ColumnId): void;
  /** Whether each daemon holds these columns of all the splits, or of what was last read of the table. */
  holdsEverywhere(table: Table, columns: readonly Column[], splits?: readonly Split[]): boolean;
  /** Whether each daemon holds its bucket of the scan's rows by this column. */
  holdsBuckets(scan: PlannedScan, key: string): boolean;
}

/** What planning needs from a scheduler. Planning and running alternate, so that choices rest on real sizes. */
export interface Runner {
  readonly settings: Settings;
  /** The live daemons, or the coordinator's own if there are none. */
  readonly daemons: readonly Site[];
  readonly coordinator: Site;
  /** Every daemon has other queries to run, so a small one gains nothing from being spread. */
  readonly isBusy?: boolean;
  /** The daemon for work that any one could do. MapReduce has none. */
  readonly home?: Site | undefined;
  readonly hot?: HotScans | undefined;
  readonly planContext: PlanContext;
  readonly binder: Binder;
  addFragment(fragment: Omit<Fragment, 'id'>): Fragment;
  /** Runs each task into a table on its daemon. When only explaining, it runs nothing and gives undefined. */
  store(fragment: Fragment, estimatedRows: number, needs?: StoreNeed): Promise<StoredOutput[] | undefined>;
  /** The few rows of these tasks, with instants printed in UTC. When only explaining, there are none. */
  fetchRows<Row>(pulls: readonly Pull[]): Promise<Row[]>;
  placeSplits(scan: ScanPlan, keepsOrder: boolean): Promise<ScanTask[]>;
}

/** What it takes to add operators to a fragment, and to run one. */
export interface FragmentBuilder {
  readonly runner: Runner;
  readonly ids: ColumnIds;
}

export function bytesOf(relation: Relation): number {
  const values = relation.rows * Math.max(1, outputsOf(relation.plan).length);
  return values * (relation.stored?.bytesPerValue || GUESSED_VALUE_BYTES);
}

export const sizeOf = (relation: Relation): Size => ({ rows: relation.rows, bytes: bytesOf(relation) });

export const costsOf = (runner: Runner): CostModel => new CostModel(runner.daemons.length, takesShortcuts(runner));

/** Whether an exchange may be spared for work that is only expected to be small. */
export function takesShortcuts({ home, settings }: Runner): boolean {
  return home !== undefined && settings.shortcuts && settings.joinDistribution === 'auto';
}

export function isInOnePlace(relation: Relation): boolean {
  return relation.sites.length === 1;
}

/** Whether all rows that agree on these columns are in one task. */
export function isGroupedBy(relation: Relation, columns: readonly ColumnId[]): boolean {
  if (isInOnePlace(relation)) return true;
  return relation.partitioning?.keys.every((equal) => equal.some((id) => columns.includes(id))) ?? false;
}

/** The relation with more work on top, in the same tasks. */
export function onTop(input: Relation, plan: PlanNode, changes: Partial<Relation> = {}): Relation {
  const onlyNarrows = plan.kind === 'project' && plan.computed.length === 0 && plan.input === input.plan;
  return { ...input, plan, stored: onlyNarrows || plan === input.plan ? input.stored : undefined, ...changes };
}

/** A relation and the columns taken from it, by position. */
export interface PlacedBranch {
  readonly relation: Relation;
  readonly columns: readonly ColumnId[];
}
