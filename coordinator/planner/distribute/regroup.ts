import { spreadsEvenly } from '../cost/estimates.ts';
import type { ColumnId } from '../expression.ts';
import { bringTogether } from '../fragments/exchanges.ts';
import { costsOf, type Relation, sizeOf } from '../fragments/relation.ts';
import { originalOf, rescanBy } from '../fragments/rescan.ts';
import type { Planning } from './planning.ts';

/**
 * Puts the rows of each group in one task by a rescan, if that costs less than the exchange. Any one of the columns will
 * do for a key, so the one with the most values is taken.
 */
export function regroupedByRescan(
  { runner, groups }: Planning,
  input: Relation,
  columns: readonly ColumnId[],
  exchangeCost: number,
): Relation | undefined {
  const valuesOf = (id: ColumnId): number => groups.countMeasured([originalOf(input.plan, id)]);
  const rescan = columns
    .filter((id) => spreadsEvenly(valuesOf(id), runner.daemons.length))
    .toSorted((a, b) => valuesOf(b) - valuesOf(a))
    .map((id) => rescanBy(runner, input, [id]))
    .find(Boolean);
  return rescan && rescan.cost < exchangeCost ? rescan.take() : undefined;
}

/** Puts all rows that agree on `keys` in one task, in the cheapest way. */
export async function regroup(
  planning: Planning,
  input: Relation,
  keys: readonly ColumnId[],
  ordered: boolean,
): Promise<Relation> {
  const shuffleCost = costsOf(planning.runner).shuffle(sizeOf(input), false);
  const rescanned = ordered ? undefined : regroupedByRescan(planning, input, keys, shuffleCost);
  return rescanned ?? bringTogether(planning.runner, input, keys, ordered);
}
