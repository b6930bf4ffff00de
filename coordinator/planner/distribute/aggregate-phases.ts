import { ORDER_SENSITIVE_AGGREGATES } from '../../sql/kernel-functions.ts';
import { type ColumnId, labelOf } from '../expression.ts';
import { bringTogether, gather } from '../fragments/exchanges.ts';
import { onTop, type Relation, takesShortcuts } from '../fragments/relation.ts';
import { store } from '../fragments/stored-rows.ts';
import type { Aggregate, AggregateCall, Grouping } from '../plan.ts';
import { extend, idsOf, narrow, outputsOf } from '../plan-tree.ts';
import type { SplitAggregate } from '../split-aggregate.ts';
import type { Demand, Planning } from './planning.ts';
import { hardlyReduces, mayHardlyReduce, withArguments } from './skip-partials.ts';

export type Split = SplitAggregate & { readonly call: AggregateCall };

const GUESSED_ROWS_PER_GROUP = 4;
/** With fewer keys, the exchange of a window above would put every task's partial results on a few daemons. */
const MIN_KEYS_PER_DAEMON = 2;
/** One daemon merges this many partial results in less time than it takes to store, count and shuffle them. */
const MAX_STREAMED_GROUPS = 60_000;
/** Guessed filters decide on streaming only for so few rows that a wrong guess costs little. */
const MAX_GUESSED_INPUT_ROWS = 10_000_000;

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

/** Partial results that are expected to be few go straight to one daemon, without being stored and counted first. */
function streamedIfFew(
  { runner, groups: counter }: Planning,
  input: Relation,
  partials: Relation,
  { groups, sets }: Grouping,
): Relation | undefined {
  if (!takesShortcuts(runner)) return undefined;
  const byValues = counter.count(groups) * input.sites.length;
  const byRows = input.stored || input.unfilteredRows <= MAX_GUESSED_INPUT_ROWS ? partials.rows : Infinity;
  const rows = Math.min(byValues, byRows) * (sets?.length ?? 1);
  return rows <= MAX_STREAMED_GROUPS ? gather(runner, { ...partials, rows: Math.min(rows, partials.rows) }) : undefined;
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
  const spreadsWell = planning.groups.countMeasured(groupedBy) >= MIN_KEYS_PER_DAEMON * runner.daemons.length;
  const keys = spreadsWell && groupedBy.every((id) => partial.groups.includes(id)) ? groupedBy : groups;
  const merged = async (input: Relation, grouping: Grouping): Promise<Relation> => {
    const partials = partialsOf(input, grouping, merge);
    const together =
      streamedIfFew(planning, input, partials, grouping) ?? (await bringTogether(runner, partials, keys, ordered));
    return mergedInPlace(together, { groups, calls: merge, phase: 'merge' });
  };
  if (ordered || partial.groupings?.length || !mayHardlyReduce(planning, source, groups))
    return merged(source, partial);
  const { input, grouping } = withArguments(planning, source, partial);
  const stored = await store(runner, input);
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
