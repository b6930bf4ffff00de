import { getOrCreate } from '../../../base/index.ts';
import { isCostlyToBuild } from '../cost/cost-model.ts';
import { column } from '../expression.ts';
import { KeySet } from '../fragments/key-set.ts';
import { isInOnePlace, type Relation, takesShortcuts } from '../fragments/relation.ts';
import { isSmall, mayReplicate } from '../fragments/replicate.ts';
import {
  dropUnmatchedRows,
  filtersOn,
  movedTo,
  probedColumn,
  type RuntimeFilter,
} from '../fragments/runtime-filters.ts';
import { store } from '../fragments/stored-rows.ts';
import type { Join, PlanNode } from '../plan.ts';
import { inputsOf, outputsOf, someNode } from '../plan-tree.ts';
import { joinInOnePlace } from './join-in-place.ts';
import { placeJoin } from './join-placement.ts';
import { bySide, dropsUnmatched, isNullExtended, mayCopy, otherSide, type Side } from './join-sides.ts';
import { type Demand, IN_ORDER, inOneTaskIfSmall, type Planning } from './planning.ts';

const largestTables = new WeakMap<PlanNode, number>();

/** Remembered, since a chain of shared subplans would otherwise be walked once for every path through it. */
function largestTable(node: PlanNode): number {
  if (node.kind === 'scan') return node.table.estimatedRows;
  return getOrCreate(largestTables, node, () => Math.max(1, ...inputsOf(node).map(largestTable)));
}

/** The optimiser puts the smaller side on the right, except in the joins that it cannot turn round. */
function smallSideOf(join: Join): Side {
  const isFixed = join.type === 'mark' || join.type === 'single' || join.method === 'asof';
  return isFixed && largestTable(join.left) < largestTable(join.right) ? 'left' : 'right';
}

/** The kernel guesses a join's size badly, and would then build an anti join's hash table from the whole large table. */
function mustBeMeasured({ type, left, right }: Join): boolean {
  return type === 'right_anti' && isCostlyToBuild(largestTable(left)) && someNode(right, ({ kind }) => kind === 'join');
}

/** The filters from joins further up that may be applied to one side of this join. */
function inheritedFilters(join: Join, side: Side, filters: readonly RuntimeFilter[]): RuntimeFilter[] {
  if (join.method === 'positional') return [];
  // Dropping a row here may turn its partner into a row of NULLs, which the filter must then reject too.
  const own = filtersOn(filters, outputsOf(join[side])).filter(
    ({ keys }) => !keys.nullSafe || !isNullExtended(join, side),
  );
  const other = otherSide(side);
  const acrossKeys = filters.flatMap((filter) =>
    join.keys.filter((key) => key[other] === probedColumn(filter)).map((key) => movedTo(filter, key[side])),
  );
  // An as-of join would take the next row in time instead, and a scalar subquery would lose its check for a second row.
  const choosesAmongRows = side === 'right' && (join.method === 'asof' || join.type === 'single');
  return [...(choosesAmongRows ? [] : own), ...(mayCopy(join, side) ? acrossKeys : [])];
}

/** The filters that the keys of one side, which is stored or replicable, put on the other. */
function filtersFrom(join: Join, side: Side, relation: Relation): RuntimeFilter[] {
  const other = otherSide(side);
  if (!dropsUnmatched(join, other)) return [];
  const isWritten = !someNode(join[side], ({ kind }) => ['scan', 'shared', 'input'].includes(kind));
  return join.keys.map((key) => ({
    probe: column(key[other]),
    keys: new KeySet(relation, key[side], key.nullSafe, isWritten),
  }));
}

/**
 * Runs the small side first, unless every daemon can as well read it for itself. Its keys then prune the other side,
 * and its real size decides how the two meet.
 */
export async function distributeJoin(join: Join, demand: Demand, planning: Planning): Promise<Relation> {
  const { runner } = planning;
  if (join.method === 'positional') {
    const left = await planning.distribute(join.left, IN_ORDER);
    return joinInOnePlace(runner, join, { left, right: await planning.distribute(join.right, IN_ORDER) });
  }
  const small = smallSideOf(join);
  const large = otherSide(small);
  const filters = bySide((side) => inheritedFilters(join, side, demand.filters));
  const beforeStoring = (side: Side, relation: Relation): Promise<Relation> =>
    dropUnmatchedRows(planning, relation, filters[side], false);

  const demandOf = (side: Side): Demand => ({ keepsOrder: false, filters: filters[side] });
  let first = await inOneTaskIfSmall(planning, join[small]).distribute(join[small], demandOf(small));
  const { runtimeFilters, pushdown } = runner.settings;
  const readsInPlace = !someNode(join[large], (node) => node.kind === 'scan' && !node.table.readsInPlace);
  // Small tables can come to the first side wherever it is, so it need not be stored to go to them.
  const staysPut = takesShortcuts(runner) && isSmall(join[large]) && (isInOnePlace(first) || mayCopy(join, large));
  const gainsFromKeys = (runner.daemons.length > 1 && !staysPut) || mustBeMeasured(join) || (pushdown && !readsInPlace);
  if (runtimeFilters && gainsFromKeys && !planning.onePlace && join.keys.length > 0 && dropsUnmatched(join, large)) {
    if (!mayReplicate(runner, first)) first = await store(runner, await beforeStoring(small, first));
    filters[large].push(...filtersFrom(join, small, first));
  }
  const second = await planning.distribute(join[large], demandOf(large));
  const sides = bySide((side) => (side === small ? first : second));
  return placeJoin(join, sides, planning, beforeStoring);
}
