import { groupBy } from '../../../base/index.ts';
import { operatorOf, orderByPieces, toSql } from '../expression.ts';
import { bringTogether, broadcast } from '../fragments/exchanges.ts';
import { isGroupedBy, isInOnePlace, onTop, type Relation } from '../fragments/relation.ts';
import { dropUnmatchedRows, filtersOn } from '../fragments/runtime-filters.ts';
import { store } from '../fragments/stored-rows.ts';
import type { AggregateCall, Distinct, Window, WindowCall } from '../plan.ts';
import { crossJoin } from '../plan-tree.ts';
import { aggregate } from './distribute-aggregate.ts';
import type { Demand, Planning } from './planning.ts';
import { regroup } from './regroup.ts';
import { isRanged, windowByRanges } from './windows/ranged-windows.ts';

/** Computes aggregates over all rows as ordinary ones, and gives their one row to every task. */
async function attachTotals(planning: Planning, input: Relation, calls: readonly AggregateCall[]): Promise<Relation> {
  const rows = await store(planning.runner, input);
  const totals = await aggregate(planning, rows, { kind: 'aggregate', input: rows.plan, groups: [], calls });
  const { plan: right } = broadcast(await store(planning.runner, totals), rows.sites);
  return onTop(rows, crossJoin(rows.plan, right));
}

/** The calls of each order in turn. Those that take the rows as they come are first, before any row has moved. */
async function overAllRows(planning: Planning, input: Relation, calls: readonly WindowCall[]): Promise<Relation> {
  const ranged = calls
    .filter(({ asAggregate }) => !asAggregate)
    .toSorted((a, b) => a.orderBy.length - b.orderBy.length);
  const totals = calls.flatMap(({ asAggregate }) => asAggregate ?? []);
  let rows = input;
  for (const alike of groupBy(ranged, ({ orderBy }) =>
    toSql(operatorOf('ORDER BY', orderByPieces(orderBy))),
  ).values()) {
    rows = await windowByRanges(planning, rows, alike);
  }
  if (totals.length === 0) return rows;
  if (!isInOnePlace(rows)) return attachTotals(planning, rows, totals);
  const rest = calls.filter(({ asAggregate }) => asAggregate);
  return onTop(rows, { kind: 'window', input: rows.plan, partitionBy: [], calls: rest });
}

export async function distributeWindow(node: Window, demand: Demand, planning: Planning): Promise<Relation> {
  const keepsOrder = node.calls.some(({ orderBy }) => orderBy.length === 0);
  const filters = filtersOn(demand.filters, node.partitionBy);
  let input = await planning.distribute(node.input, { keepsOrder, filters, groupedBy: node.partitionBy });
  if (!isGroupedBy(input, node.partitionBy)) {
    const isSpread = (call: WindowCall): boolean => Boolean(call.asAggregate) || isRanged(planning, call);
    if (node.partitionBy.length === 0 && node.calls.every(isSpread)) return overAllRows(planning, input, node.calls);
    const matching = await dropUnmatchedRows(planning, input, filters, true);
    input = await regroup(planning, matching, node.partitionBy, keepsOrder);
  }
  return onTop(input, { ...node, input: input.plan });
}

export async function distributeDistinct(node: Distinct, demand: Demand, planning: Planning): Promise<Relation> {
  const keepsOrder = node.orderBy.length === 0;
  const firstOfEach = (input: Relation): Relation => onTop(input, { ...node, input: input.plan });
  const input = await planning.distribute(node.input, { keepsOrder, filters: filtersOn(demand.filters, node.keys) });
  if (isGroupedBy(input, node.keys)) return firstOfEach(input);
  return firstOfEach(await bringTogether(planning.runner, firstOfEach(input), node.keys, keepsOrder));
}
