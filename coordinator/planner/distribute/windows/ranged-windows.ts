import { isNumber, quoteName, unique } from '../../../../base/index.ts';
import {
  type ColumnId,
  column,
  columnsOf,
  type Expression,
  infix,
  isDeterministic,
  type SortKey,
} from '../../expression.ts';
import { broadcast, gather } from '../../fragments/exchanges.ts';
import { costsOf, isInOnePlace, onTop, type Relation, type StoredRelation } from '../../fragments/relation.ts';
import { readStored, rowsBefore, store } from '../../fragments/stored-rows.ts';
import type { AggregateCall, Assignment, Input, PlainWindowCall, PlanNode, WindowCall } from '../../plan.ts';
import { crossJoin, extend, filtered, idsOf, narrow, outputsOf } from '../../plan-tree.ts';
import { storedColumn } from '../../render-inputs.ts';
import { renderTasks } from '../../render-sql.ts';
import { UP_TO_PEERS, windowCall } from '../../window-call.ts';
import { partitionByRange } from '../distribute-sort.ts';
import type { Planning } from '../planning.ts';
import { MEANS, type Parts, reachOf, recipeOf } from './window-parts.ts';

/**
 * Windows over all rows in some order, without gathering them. Each task gets one range of the order, with all peers of
 * its rows. What a call needs of the other tasks is small: their totals, or a few rows from their ends.
 */

type PlainCall = WindowCall & { readonly plain: PlainWindowCall };

/** Whether the call can be computed by ranges. Its arguments and keys are evaluated more than once. */
export function isRanged({ runner }: Planning, { plain, orderBy, expression }: WindowCall): boolean {
  if (!plain) return false;
  if (plain.name === 'row_number' || (plain.name === 'rank' && orderBy.length > 0)) return true;
  if (orderBy.length === 0 || !isDeterministic(expression)) return false;
  return recipeOf(plain) !== undefined || costsOf(runner).mayCopyEnds(reachOf(plain) ?? Infinity);
}

/** How many rows the earlier tasks have. That also tells apart all the tasks that have rows, and orders them. */
const rowsBeforeSql = ({ stored }: StoredRelation, task: number): string =>
  `CAST(${Math.round(rowsBefore(stored, task))} AS BIGINT)`;

/** The stored rows, with that number as the column `id`. */
const tagged = (rows: StoredRelation, id: ColumnId): Input =>
  readStored(rows.stored, outputsOf(rows.plan), { id, sql: (task) => rowsBeforeSql(rows, task) });

/** Other rows, with the number of the task that has them. */
function withTag(plan: PlanNode, rows: StoredRelation, id: ColumnId): PlanNode {
  const selects = rows.sites.map((_, task) => [`SELECT ${rowsBeforeSql(rows, task)}`]);
  return crossJoin(plan, { kind: 'input', outputs: [id], selects, lines: ['ROWS in earlier tasks'] });
}

const ascending = (id: ColumnId): SortKey => ({ expression: column(id), descending: false, nullsFirst: false });

const window = (input: PlanNode, calls: readonly WindowCall[]): PlanNode =>
  calls.length > 0 ? { kind: 'window', input, partitionBy: [], calls } : input;

function unionAll(plans: readonly PlanNode[], outputs: readonly ColumnId[]): PlanNode {
  return {
    kind: 'setOperation',
    op: 'UNION ALL',
    branches: plans.map((plan) => ({ plan, columns: outputs })),
    outputs,
  };
}

/**
 * The calls that read a few rows around each one. Every task gets the first and last rows of the others, and then drops
 * them. Ties are broken by the values that the calls read, so that senders and receivers agree on each row's neighbours.
 */
async function withNeighbours(
  { runner, ids }: Planning,
  rows: StoredRelation,
  calls: readonly PlainCall[],
  owner: ColumnId,
): Promise<PlanNode> {
  const reach = Math.max(...calls.map(({ plain }) => reachOf(plain) ?? 0));
  const read = calls.flatMap(({ plain: { args, filter } }) => [args, filter ?? []].flat().flatMap(columnsOf));
  const order = [...(calls[0]?.orderBy ?? []), ...unique(read).map(ascending)];
  const own = tagged(rows, owner);
  const { outputs } = own;
  const firstIn = (keys: readonly SortKey[], count: (taskRows: number) => number): Input => {
    const sorted: PlanNode = { kind: 'sort', input: own, keys };
    const selects = renderTasks(sorted, outputs.map(quoteName), rows.sites.length).map((sql, task) => [
      ...sql,
      ` LIMIT ${count(Math.round(rows.stored.partitionRows[task] ?? 0))}`,
    ]);
    return { kind: 'input', outputs, selects, lines: [`LIMIT ${reach}`], shown: [sorted] };
  };
  const reversed = order.map((key) => ({ ...key, descending: !key.descending, nullsFirst: !key.nullsFirst }));
  // The two ends of a short range must not overlap.
  const both = [firstIn(order, () => reach), firstIn(reversed, (all) => Math.min(reach, Math.max(0, all - reach)))];
  const ends = await store(runner, onTop(rows, unionAll(both, outputs), { rows: 2 * reach * rows.sites.length }));

  const self = ids.like(owner);
  const owned = (op: string): Expression[] => [infix(op, [column(owner), column(self)])];
  const foreign = filtered(withTag(broadcast(ends, rows.sites).plan, rows, self), owned('<>'));
  const all = unionAll([extend(own, [{ id: self, expression: column(owner) }]), foreign], [...outputs, self]);
  const computed = calls.map(({ id, plain }) => windowCall(id, plain, order));
  return filtered(window(all, computed), owned('='));
}

interface Carried {
  readonly id: ColumnId;
  readonly tasks: 'earlier' | 'later';
  readonly aggregate: AggregateCall;
  readonly merger: string;
}

/** One row on each task, with the merged totals of the tasks before or after it. */
async function carriedTotals(
  { runner, ids }: Planning,
  rows: StoredRelation,
  carried: readonly Carried[],
): Promise<PlanNode> {
  const [owner, self] = [ids.create('rows_before'), ids.create('rows_before')];
  const totals: PlanNode = {
    kind: 'aggregate',
    input: rows.plan,
    groups: [],
    calls: carried.map(({ aggregate }) => aggregate),
  };
  const stored = await store(runner, onTop(rows, withTag(totals, rows, owner), { rows: rows.sites.length }));
  const input = withTag(broadcast(stored, rows.sites).plan, rows, self);
  const calls = carried.map(({ id, tasks, aggregate, merger }) => ({
    id,
    name: merger,
    args: [column(aggregate.id)],
    filter: infix(tasks === 'earlier' ? '<' : '>', [column(owner), column(self)]),
  }));
  return { kind: 'aggregate', input, groups: [], calls };
}

/** Calls that are all `isRanged`, and have the same order. */
export async function windowByRanges(
  planning: Planning,
  input: Relation,
  all: readonly WindowCall[],
): Promise<Relation> {
  const { runner, ids } = planning;
  const calls = all as readonly PlainCall[];
  const orderBy = calls[0]?.orderBy ?? [];
  const outputs = [...outputsOf(input.plan), ...idsOf(calls)];
  const inPlace = (relation: Relation): Relation => onTop(relation, narrow(window(relation.plan, calls), outputs));
  const ranged = orderBy.length > 0 ? await partitionByRange(planning, input, orderBy) : input;
  if (isInOnePlace(ranged)) return inPlace(ranged);

  // Only a mean of numbers is a sum divided by a count, and a type is known once it is stored.
  const meant = calls.filter(({ plain }) => MEANS.has(plain.name) && recipeOf(plain));
  const witnesses = meant.map(({ plain }) => ({ id: ids.create('type'), expression: plain.args[0] as Expression }));
  const stored = await store(runner, onTop(ranged, extend(ranged.plan, witnesses)), 'counts');
  const rows = { ...stored, plan: narrow(stored.plan, outputsOf(input.plan)) };
  if (
    idsOf(witnesses)
      .map((id) => storedColumn(rows.stored, id).type)
      .some((type) => type && !isNumber(type))
  ) {
    return inPlace(gather(runner, rows));
  }

  const neighbourly = calls.filter(({ plain }) => !recipeOf(plain));
  // Calls that count rows must see tied rows in the order in which the others have.
  const position = windowCall(ids.create('position'), { name: 'row_number', args: [], frame: UP_TO_PEERS }, orderBy);
  const rowOrder = neighbourly.length > 0 ? [ascending(position.id)] : orderBy;
  const own: WindowCall[] = [];
  const carried: Carried[] = [];
  const before = ids.create('rows_before');
  const parts: Parts = {
    rows: Math.round(rows.rows),
    rowsBefore: column(before),
    orderBy,
    own(plain) {
      const id = ids.create(plain.name);
      own.push(windowCall(id, plain, plain.name === 'row_number' || plain.frame.units === 'ROWS' ? rowOrder : orderBy));
      return id;
    },
    carried(tasks, aggregate, merger) {
      const id = ids.create(tasks);
      carried.push({ id, tasks, merger, aggregate: { ...aggregate, id: ids.create(aggregate.name) } });
      return id;
    },
  };
  const results = calls.flatMap(({ id, plain }): Assignment[] => {
    const recipe = recipeOf(plain);
    return recipe ? [{ id, expression: recipe(parts) }] : [];
  });
  const numbered = own.some((call) => call.orderBy !== orderBy) ? [position as PlainCall] : [];
  const source =
    neighbourly.length > 0
      ? await withNeighbours(planning, rows, [...neighbourly, ...numbered], before)
      : tagged(rows, before);
  const windowed = window(source, own);
  const withTotals = carried.length > 0 ? crossJoin(windowed, await carriedTotals(planning, rows, carried)) : windowed;
  return onTop(rows, narrow(extend(withTotals, results), outputs));
}
