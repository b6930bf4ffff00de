import type { ColumnId } from '../expression.ts';
import type { Aggregate, AggregateCall } from '../plan.ts';
import { extend, idsOf, narrow, outputsOf } from '../plan-tree.ts';
import type { SplitAggregate } from '../split-aggregate.ts';
import { bringTogether } from './exchanges.ts';
import { onTop, type Planning, type Relation } from './relation.ts';

export type Grouping = Omit<Aggregate, 'kind' | 'input'>;
export type Split = SplitAggregate & { readonly call: AggregateCall };

const GUESSED_ROWS_PER_GROUP = 4;

export function aggregateInPlace(input: Relation, grouping: Grouping): Relation {
  const rows = grouping.groups.length === 0 ? input.sites.length : Math.ceil(input.rows / GUESSED_ROWS_PER_GROUP);
  const plan: Aggregate = { ...grouping, kind: 'aggregate', input: input.plan };
  return onTop(input, plan, { rows, unfilteredRows: Math.max(1, rows) });
}

/** Aggregates in each task, then merges each group's partial results in one. */
export async function inTwoPhases(
  { runner }: Planning,
  input: Relation,
  partial: Grouping,
  merge: readonly AggregateCall[],
  ordered: boolean,
): Promise<Relation> {
  const groups = [...partial.groups, ...idsOf(partial.groupings)];
  const together = await bringTogether(
    runner,
    aggregateInPlace(input, { ...partial, phase: 'partial' }),
    groups,
    ordered,
  );
  return {
    ...aggregateInPlace(together, { groups, calls: merge, phase: 'merge' }),
    rows: together.rows,
    unfilteredRows: Math.max(1, together.rows),
  };
}

export function finished(merged: Relation, node: Aggregate, splits: readonly Split[]): Relation {
  const results = splits.map(({ call, result }) => ({ id: call.id, expression: result }));
  return onTop(merged, narrow(extend(merged.plan, results), outputsOf(node)));
}

/** The value of `GROUPING(columns)` in one grouping set. */
export function groupingValue(columns: readonly ColumnId[], set: readonly ColumnId[]): string {
  return String(columns.reduce((bits, id) => bits * 2n + (set.includes(id) ? 0n : 1n), 0n));
}
