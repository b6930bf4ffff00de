import { column, infix, operatorOf, orderByPieces, toSql } from '../expression.ts';
import { bringTogether, broadcast } from '../fragments/exchanges.ts';
import { isGroupedBy, onTop, type Relation } from '../fragments/relation.ts';
import { dropUnmatchedRows, filtersOn } from '../fragments/runtime-filters.ts';
import { readStored, rowsBefore, store } from '../fragments/stored-rows.ts';
import type { AggregateCall, Distinct, Window, WindowCall } from '../plan.ts';
import { crossJoin, extend, narrow, outputsOf } from '../plan-tree.ts';
import { aggregate } from './distribute-aggregate.ts';
import { partitionByRange } from './distribute-sort.ts';
import type { Demand, Planning } from './planning.ts';

function onlyNumbersRows({ partitionBy, calls }: Window): boolean {
  const orders = new Set(calls.map(({ orderBy }) => toSql(operatorOf('ORDER BY', orderByPieces(orderBy)))));
  const isNumbering = ({ name, orderBy, isBare }: WindowCall): boolean =>
    isBare && (name === 'row_number' || (name === 'rank' && orderBy.length > 0));
  return partitionBy.length === 0 && orders.size === 1 && calls.every(isNumbering);
}

/** Numbers all rows without gathering them: each task numbers its own, and adds the rows of the tasks before it. */
async function numberRows(planning: Planning, input: Relation, node: Window): Promise<Relation> {
  const { runner, ids } = planning;
  const orderBy = node.calls[0]?.orderBy ?? [];
  const ordered = orderBy.length > 0 ? await partitionByRange(planning, input, orderBy) : input;
  const rows = await store(runner, ordered, 'counts');
  const sql = (partition: number): string => `CAST(${Math.round(rowsBefore(rows.stored, partition))} AS BIGINT)`;
  const offset = { id: ids.create('rows_before'), sql };
  const own = node.calls.map((call) => ({ ...call, id: ids.like(call.id), result: call.id }));
  const numbered: Window = { ...node, input: readStored(rows.stored, outputsOf(input.plan), offset), calls: own };
  const totals = own.map(({ id, result }) => ({ id: result, expression: infix('+', [column(id), column(offset.id)]) }));
  return onTop(rows, narrow(extend(numbered, totals), outputsOf(node)));
}

/** Computes aggregates over all rows as ordinary ones, and gives their one row to every task. */
async function attachTotals(planning: Planning, input: Relation, calls: readonly AggregateCall[]): Promise<Relation> {
  const rows = await store(planning.runner, input);
  const totals = await aggregate(planning, rows, { kind: 'aggregate', input: rows.plan, groups: [], calls });
  const { plan: right } = broadcast(await store(planning.runner, totals), rows.sites);
  return onTop(rows, crossJoin(rows.plan, right));
}

export async function distributeWindow(node: Window, demand: Demand, planning: Planning): Promise<Relation> {
  const keepsOrder = node.calls.some(({ orderBy }) => orderBy.length === 0);
  const filters = filtersOn(demand.filters, node.partitionBy);
  let input = await planning.distribute(node.input, { keepsOrder, filters, groupedBy: node.partitionBy });
  if (!isGroupedBy(input, node.partitionBy)) {
    if (onlyNumbersRows(node)) return numberRows(planning, input, node);
    const totals = node.calls.flatMap(({ asAggregate }) => asAggregate ?? []);
    if (node.partitionBy.length === 0 && totals.length === node.calls.length)
      return attachTotals(planning, input, totals);
    const matching = await dropUnmatchedRows(planning, input, filters, true);
    input = await bringTogether(planning.runner, matching, node.partitionBy, keepsOrder);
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
