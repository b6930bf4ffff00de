import { ORDER_SENSITIVE_AGGREGATES } from '../../sql/kernel-functions.ts';
import { GUESSED_ROWS_PER_GROUP, GUESSED_VALUE_BYTES } from '../cost/estimates.ts';
import { type ColumnId, labelOf } from '../expression.ts';
import { bringTogether, gather, isFew, storeForShuffle } from '../fragments/exchanges.ts';
import { costsOf, onTop, type Relation, takesShortcuts } from '../fragments/relation.ts';
import { originalOf } from '../fragments/rescan.ts';
import type { Aggregate, AggregateCall, Grouping } from '../plan.ts';
import { extend, idsOf, narrow, outputsOf } from '../plan-tree.ts';
import type { SplitAggregate } from '../split-aggregate.ts';
import type { Demand, Planning } from './planning.ts';
import { regroupedByRescan } from './regroup.ts';
import { hardlyReduces, mayHardlyReduce, withArguments } from './skip-partials.ts';

export type Split = SplitAggregate & { readonly call: AggregateCall };

export function aggregateInPlace(input: Relation, grouping: Grouping): Relation {
  const rows = grouping.groups.length === 0 ? input.sites.length : Math.ceil(input.rows / GUESSED_ROWS_PER_GROUP);
  const plan: Aggregate = { ...grouping, kind: 'aggregate', input: input.plan };
  return onTop(input, plan, { rows, unfilteredRows: Math.max(1, rows) });
}

/** The kernel makes grouping sets from the finest groups, but not if they hold states. So that is done here for means. */
function partialsOf(input: Relation, partial: Grouping, merge: readonly AggregateCall[]): Relation {
  const { groups, sets = [], calls } = partial;
  const states = calls.filter(({ exportState }) => exportState);
  const isMeansOnly = states.length > 0 && states.every(({ name }) => name === 'avg');
  // The order in which the finest groups are merged is not that of their rows.
  const picksRows = calls.some(({ id, name }) => ORDER_SENSITIVE_AGGREGATES.has(name) && labelOf(id) !== 'type');
  const direct = aggregateInPlace(input, { ...partial, phase: 'partial' });
  if (sets.length < 3 || !isMeansOnly || picksRows) return direct;
  const finest: Aggregate = { kind: 'aggregate', input: input.plan, groups, calls, phase: 'partial' };
  return { ...direct, plan: { ...partial, kind: 'aggregate', input: finest, calls: merge, phase: 'partial' } };
}

/** How many partial results there will be, if they are expected to be few enough to go straight to one daemon. */
function fewPartials(
  { runner, groups: counter }: Planning,
  input: Relation,
  { groups, sets }: Grouping,
): number | undefined {
  if (!takesShortcuts(runner)) return undefined;
  const byValues = counter.count(groups.map((id) => originalOf(input.plan, id))) * input.sites.length;
  const isTrusted = input.stored || costsOf(runner).mayTrustGuess(input.unfilteredRows / GUESSED_ROWS_PER_GROUP);
  const byRows = isTrusted ? Math.ceil(input.rows / GUESSED_ROWS_PER_GROUP) : Infinity;
  const rows = Math.min(byValues, byRows) * (sets?.length ?? 1);
  return isFew(runner, rows) ? rows : undefined;
}

/** The input with each group's rows in one task, if a rescan does that for less than two phases cost. */
export function withoutPhases(
  planning: Planning,
  input: Relation,
  grouping: Grouping,
  groupedBy: Demand['groupedBy'] = [],
): Relation | undefined {
  const { groups, sets, calls } = grouping;
  if (fewPartials(planning, input, grouping) !== undefined) return undefined;
  const values = planning.groups.count(groups.map((id) => originalOf(input.plan, id)));
  const rows = Math.min(input.rows, values * input.sites.length);
  const bytes = rows * (groups.length + calls.length) * GUESSED_VALUE_BYTES;
  const cost = costsOf(planning.runner).shuffleAndMerge({ rows, bytes });
  const inEverySet = groups.filter((id) => sets?.every((set) => set.includes(id)) ?? true);
  const alsoAbove = inEverySet.filter((id) => groupedBy.includes(id));
  return regroupedByRescan(planning, input, alsoAbove, cost) ?? regroupedByRescan(planning, input, inEverySet, cost);
}

function mergedInPlace(together: Relation, grouping: Grouping): Relation {
  return { ...aggregateInPlace(together, grouping), rows: together.rows, unfilteredRows: Math.max(1, together.rows) };
}

/** Aggregates in each task, then merges each group's partial results in one. Rows that would hardly reduce go as they are. */
export async function inTwoPhases(
  planning: Planning,
  source: Relation,
  partial: Grouping,
  merge: readonly AggregateCall[],
  { ordered = false, groupedBy = [] }: { ordered?: boolean; groupedBy?: Demand['groupedBy'] } = {},
): Promise<Relation> {
  const { runner } = planning;
  const groups = [...partial.groups, ...idsOf(partial.groupings)];
  const spreadsWell = costsOf(runner).mayShareShuffle(planning.groups.countMeasured(groupedBy));
  const keys = spreadsWell && groupedBy.every((id) => partial.groups.includes(id)) ? groupedBy : groups;
  const merged = async (input: Relation, grouping: Grouping): Promise<Relation> => {
    const partials = partialsOf(input, grouping, merge);
    const few = fewPartials(planning, input, grouping);
    const together =
      few === undefined
        ? await bringTogether(runner, partials, keys, ordered)
        : gather(runner, { ...partials, rows: Math.min(few, partials.rows) });
    return mergedInPlace(together, { groups, calls: merge, phase: 'merge' });
  };
  if (ordered || partial.groupings?.length || !mayHardlyReduce(planning, source, groups))
    return merged(source, partial);
  const { input, grouping } = withArguments(planning, source, partial);
  // The sample is of each task's first rows.
  const stored = await storeForShuffle(runner, input, keys, true);
  if (!(await hardlyReduces(runner, stored, groups))) return merged(stored, grouping);
  return mergedInPlace(await bringTogether(runner, stored, keys, false), grouping);
}

export function finished(merged: Relation, node: Aggregate, splits: readonly Split[]): Relation {
  const results = splits.map(({ call, result }) => ({ id: call.id, expression: result }));
  return onTop(merged, narrow(extend(merged.plan, results), outputsOf(node)));
}

/** The value of `GROUPING(columns)` in one grouping set. */
export function groupingValue(columns: readonly ColumnId[], set: readonly ColumnId[]): string {
  return String(columns.reduce((bits, id) => bits * 2n + (set.includes(id) ? 0n : 1n), 0n));
}
