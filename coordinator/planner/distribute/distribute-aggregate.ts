import { ORDER_SENSITIVE_AGGREGATES } from '../../sql/kernel-functions.ts';
import { constant, isDeterministic } from '../expression.ts';
import { gather, isFew } from '../fragments/exchanges.ts';
import { isGroupedBy, onTop, type Relation, takesShortcuts } from '../fragments/relation.ts';
import { dropUnmatchedRows, filtersOn } from '../fragments/runtime-filters.ts';
import { store } from '../fragments/stored-rows.ts';
import type { Aggregate, AggregateCall, Grouping } from '../plan.ts';
import { extend, outputsOf } from '../plan-tree.ts';
import { mergesOf, splitAggregate } from '../split-aggregate.ts';
import {
  aggregateInPlace,
  finished,
  groupingValue,
  inTwoPhases,
  type Split,
  withoutPhases,
} from './aggregate-phases.ts';
import { withoutDuplicates } from './distinct-aggregates.ts';
import { unionAll } from './distribute-set-operation.ts';
import type { Demand, Planning } from './planning.ts';
import { quantileOf, withQuantiles } from './quantiles.ts';
import { regroup } from './regroup.ts';

/** The most that `GROUPING` takes. */
const MAX_GROUPING_COLUMNS = 63;

function isOrderSensitive(calls: readonly AggregateCall[]): boolean {
  return calls.some(({ name, orderBy = [] }) => ORDER_SENSITIVE_AGGREGATES.has(name) && orderBy.length === 0);
}

/** For grouping sets that cannot be computed in phases: one plain aggregate for each, over the same stored input. */
async function setBySet(planning: Planning, input: Relation, node: Aggregate): Promise<Relation> {
  const stored = await store(planning.runner, input);
  const branches = [];
  for (const set of node.sets ?? []) {
    const grouped = await aggregate(planning, stored, { ...node, groups: set, sets: undefined, groupings: [] });
    const constants = [
      ...node.groups
        .filter((id) => !set.includes(id))
        .map((id) => ({ of: id, sql: `CAST(NULL AS ${stored.stored.columns.get(id)?.type || '"NULL"'})` })),
      ...(node.groupings ?? []).map(({ id, of }) => ({ of: id, sql: `CAST(${groupingValue(of, set)} AS BIGINT)` })),
    ].map(({ of, sql }) => ({ of, id: planning.ids.like(of), expression: constant(sql) }));
    const columns = outputsOf(node).map((id) => constants.find(({ of }) => of === id)?.id ?? id);
    branches.push({ relation: onTop(grouped, extend(grouped.plan, constants)), columns });
  }
  return unionAll(branches, outputsOf(node), false);
}

export async function aggregate(
  planning: Planning,
  input: Relation,
  node: Aggregate,
  groupedBy?: Demand['groupedBy'],
): Promise<Relation> {
  const { groups, sets, calls } = node;
  const inEverySet = groups.filter((id) => sets?.every((set) => set.includes(id)) ?? true);
  if (isGroupedBy(input, inEverySet)) return aggregateInPlace(input, node);
  const { runner } = planning;
  if (takesShortcuts(runner) && input.stored && isFew(runner, input.rows))
    return aggregateInPlace(gather(runner, input), node);
  const ordered = isOrderSensitive(calls);
  const splits = calls.flatMap((call): Split[] => {
    const split = splitAggregate(call, planning.ids);
    return split ? [{ ...split, call }] : [];
  });
  const hasDistinct = calls.some((call) => call.distinct);
  const hasRepeatedSet = new Set(sets?.map((set) => String(set.toSorted()))).size < (sets?.length ?? 0);
  if (sets && (splits.length < calls.length || hasDistinct || hasRepeatedSet || groups.length > MAX_GROUPING_COLUMNS))
    return setBySet(planning, input, node);
  const distinctColumns = calls.flatMap(({ distinct, args, filter }) => (distinct ? [args, filter ?? []].flat() : []));
  const isRepeatable = calls.every(({ args }) => args.every(isDeterministic));
  const mayDeduplicate = !ordered && isRepeatable && distinctColumns.length <= MAX_GROUPING_COLUMNS;
  const quantiles = calls.flatMap((call) => quantileOf(call) ?? []);
  const isSelectable =
    groups.length === 0 &&
    !node.groupings?.length &&
    quantiles.length > 0 &&
    splits.length + quantiles.length === calls.length;
  // Each step of finding a quantile would be a job of MapReduce.
  if (isSelectable && runner.home && !isFew(runner, Math.max(input.rows, input.unfilteredRows))) {
    const others = (rows: Relation, rest: readonly AggregateCall[]): Promise<Relation> =>
      aggregate(planning, rows, { ...node, calls: rest });
    return withQuantiles(planning, input, node, quantiles, others);
  }
  if (splits.length < calls.length || (hasDistinct && !mayDeduplicate)) {
    return aggregateInPlace(await regroup(planning, input, groups, ordered), node);
  }
  if (hasDistinct) return withoutDuplicates(planning, input, node, splits);
  const rescanned = ordered ? undefined : withoutPhases(planning, input, node, groupedBy);
  if (rescanned) return aggregateInPlace(rescanned, node);
  // Without the set's number, a NULL in the data would merge with a column that the set leaves out.
  const groupings = [...(node.groupings ?? []), ...(sets ? [{ id: planning.ids.create('set'), of: groups }] : [])];
  const partial: Grouping = { groups, sets, groupings, calls: splits.flatMap((split) => split.partial) };
  const merged = await inTwoPhases(planning, input, partial, mergesOf(splits), { ordered, groupedBy });
  return finished(merged, node, splits);
}

export async function distributeAggregate(node: Aggregate, demand: Demand, planning: Planning): Promise<Relation> {
  const filters = node.sets ? [] : filtersOn(demand.filters, node.groups);
  const keepsOrder = isOrderSensitive(node.calls);
  const input = await planning.distribute(node.input, { keepsOrder, filters });
  const kept = isGroupedBy(input, node.groups) ? input : await dropUnmatchedRows(planning, input, filters, keepsOrder);
  return aggregate(planning, kept, node, demand.groupedBy);
}
