import type { GroupCounter } from '../cost/count-groups.ts';
import type { ColumnId } from '../expression.ts';
import { type FragmentBuilder, type Relation, takesShortcuts } from '../fragments/relation.ts';
import { isSmall } from '../fragments/replicate.ts';
import type { RuntimeFilter } from '../fragments/runtime-filters.ts';
import type { Branch, Limit, PlanNode, Site } from '../plan.ts';

export type Stretch = Pick<Limit, 'rows' | 'offset'>;

/** What the nodes above ask of a node. */
export interface Demand {
  /** The nodes above would show the order of unsorted rows, so a scan must keep the order of its splits. */
  readonly keepsOrder: boolean;
  /** The nodes above drop the rows that fail these filters, so the node may drop them first. */
  readonly filters: readonly RuntimeFilter[];
  /** The nodes above group rows by these columns, so an exchange by the same columns spares them their own. */
  readonly groupedBy?: readonly ColumnId[];
  /** Only this stretch of a scan's rows is used. The scan may leave out others, and then sets `skippedRows`. */
  readonly stretch?: Stretch | undefined;
}

export const NO_DEMAND: Demand = { keepsOrder: false, filters: [] };
export const IN_ORDER: Demand = { keepsOrder: true, filters: [] };

export interface Planning extends FragmentBuilder {
  /** If set, every table is gathered there before anything else is done, as exchanges would lose collations. */
  readonly onePlace: Site | undefined;
  readonly sharedRelations: Map<Branch, Relation>;
  /** Where the scans that may be read whole are, in one task. */
  readonly smallScanSite?: Site | undefined;
  readonly groups: GroupCounter;
  /** Whether the query joins or groups by the column. */
  isKey(column: ColumnId): boolean;
  distribute(node: PlanNode, demand: Demand): Promise<Relation>;
}

/** The planning for a subplan. If its tables are small, one daemon reads them all, and it needs no exchange. */
export function inOneTaskIfSmall(planning: Planning, node: PlanNode): Planning {
  const { runner } = planning;
  return takesShortcuts(runner) && isSmall(node) ? { ...planning, smallScanSite: runner.home } : planning;
}
