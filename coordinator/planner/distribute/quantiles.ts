import { groupBy, isOf, quoteName } from '../../../base/index.ts';
import { isLiteralType } from '../connector-filters.ts';
import { quantileSample } from '../cost/estimates.ts';
import { type ColumnId, call, cast, column, constant, type Expression, infix, operator, toSql } from '../expression.ts';
import { gather, isFew, pullsOf } from '../fragments/exchanges.ts';
import { onTop, type Relation, type StoredRelation } from '../fragments/relation.ts';
import { closeFragment, readStored, store, summarize } from '../fragments/stored-rows.ts';
import type { Aggregate, AggregateCall, Assignment, PlanNode, Site, WindowCall } from '../plan.ts';
import { columnsOfCall, crossJoin, extend, filtered, idsOf, narrow } from '../plan-tree.ts';
import { DISCRETE_QUANTILES, discretePosition, type Fractions, fractionsOf } from '../quantile-fractions.ts';
import { storedColumn } from '../render-inputs.ts';
import { UP_TO_PEERS, windowCall } from '../window-call.ts';
import type { Planning } from './planning.ts';

/**
 * Exact quantiles of all rows, without gathering them. A sample gives cuts on both sides of each quantile. The daemons count
 * their values before each cut, which shows between which two cuts the quantile lies, and send only the values there.
 * A bad sample makes those more, and never changes the result.
 */

export interface Quantile extends Fractions {
  readonly call: AggregateCall;
}

/** A test that fails for the values before some point in their order, and holds for all others. */
export interface Cut {
  readonly isPast: Expression;
  /** How many values fail it. */
  readonly before: number;
}

export function quantileOf(aggregate: AggregateCall): Quantile | undefined {
  const { name, args, distinct, orderBy = [] } = aggregate;
  if (distinct || orderBy.length > 0) return undefined;
  if (name === 'median') return { call: aggregate, fractions: [0.5], isList: false };
  const given = DISCRETE_QUANTILES.has(name) || name === 'quantile_cont' ? fractionsOf(args[1]) : undefined;
  return given && { call: aggregate, ...given };
}

const isDescending = ({ fractions }: Quantile): boolean =>
  fractions.some((fraction) => fraction < 0 || Object.is(fraction, -0));

/** The positions from 0 of the two values that a quantile lies between, and how far along. The arithmetic is the kernel's. */
function ranksOf(quantile: Quantile, fraction: number, count: number): { first: number; last: number; along: number } {
  const share = Math.abs(fraction);
  const position = DISCRETE_QUANTILES.has(quantile.call.name)
    ? discretePosition(quantile, share, count)
    : (count - 1) * share;
  const [low, high] = [Math.floor(position), Math.ceil(position)];
  return isDescending(quantile)
    ? { first: count - 1 - high, last: count - 1 - low, along: low - position }
    : { first: low, last: high, along: position - low };
}

/** The nearest cuts that have the values at these positions between them. */
export function cutsAround(cuts: readonly Cut[], first: number, last: number): { from: Cut; to: Cut | undefined } {
  const sorted = cuts.toSorted((a, b) => a.before - b.before);
  return {
    from: sorted.findLast(({ before }) => before <= first) ?? { isPast: constant('true'), before: 0 },
    to: sorted.find(({ before }) => before > last),
  };
}

/** Tests of a column against sampled values near these shares of its order. */
async function sampleTests(
  { runner, ids }: Planning,
  rows: StoredRelation,
  value: ColumnId,
  shares: readonly number[],
): Promise<Expression[]> {
  const { step, margin } = quantileSample(rows.rows);
  const isSampled = { id: ids.create('sampled'), sql: () => `hash(rowid) % ${step} = 0` };
  const plan = narrow(filtered(readStored(rows.stored, [value], isSampled), [column(isSampled.id)]), [value]);
  const sample = gather(runner, onTop(rows, plan, { rows: rows.rows / step }));
  const near = shares.flatMap((share) => [Math.max(0, share - margin), Math.min(1, share + margin)]);
  const id = ids.create('cuts');
  const calls = [{ id, name: 'quantile_disc', args: [column(value), constant(`CAST([${near}] AS DOUBLE[])`)] }];
  const cuts = onTop(sample, { kind: 'aggregate', input: sample.plan, groups: [], calls });
  const fragment = closeFragment(runner, cuts, [`CAST(${quoteName(id)} AS VARCHAR[]) AS texts`]);
  const [found] = await runner.fetchRows<{ texts: string[] | null }>(pullsOf(fragment));
  const { type } = storedColumn(rows.stored, value);
  return [...new Set(found?.texts)].flatMap((text) => {
    const bound = cast(constant(`decode(from_hex('${Buffer.from(text).toString('hex')}'))`), type);
    // A value that many rows share has a cut on each side.
    return ['>=', '>'].map((op) => infix(op, [column(value), bound]));
  });
}

/** One row with the quantiles of one stored column, on `site`. */
async function selectQuantiles(
  planning: Planning,
  rows: StoredRelation,
  value: ColumnId,
  quantiles: readonly Quantile[],
  site: Site,
): Promise<PlanNode> {
  const { runner, ids } = planning;
  const shares = quantiles.flatMap((one) => one.fractions.map((share) => (isDescending(one) ? 1 + share : share)));
  const tests = await sampleTests(planning, rows, value, shares);
  const counts = [
    `count(${quoteName(value)})`,
    ...tests.map((test) => `count(CASE WHEN NOT ${toSql(test)} THEN 1 END)`),
  ];
  const counted = await summarize<{ counts: bigint[] }>(runner, rows, [`[${counts.join(', ')}] AS counts`]);
  const totalAt = (at: number): number => counted.reduce((total, row) => total + Number(row.counts[at]), 0);
  const count = totalAt(0);
  const cuts = tests.map((isPast, at) => ({ isPast, before: totalAt(at + 1) }));

  const copies = ids.create('copies');
  const wanted: Expression[] = [];
  const running: WindowCall[] = [];
  const picks: AggregateCall[] = [];
  const orderBy = [{ expression: column(value), descending: false, nullsFirst: false }];
  const resultAt = (quantile: Quantile, fraction: number): Expression => {
    const { first, last, along } = ranksOf(quantile, fraction, Math.max(1, count));
    const { from, to } = cutsAround(cuts, first, last);
    wanted.push(infix('AND', [from.isPast, ...(to ? [operator('NOT', '(NOT ', to.isPast, ')')] : [])]));
    const reached = ids.create('reached');
    running.push(
      windowCall(reached, { name: 'sum', args: [column(copies)], filter: from.isPast, frame: UP_TO_PEERS }, orderBy),
    );
    const [low, high] = [first, last].map((rank) => {
      const id = ids.like(value);
      picks.push({
        id,
        name: 'min',
        args: [column(value)],
        filter: infix('>', [column(reached), constant(rank - from.before)]),
      });
      return column(id);
    }) as [Expression, Expression];
    const { name } = quantile.call;
    if (DISCRETE_QUANTILES.has(name)) return low;
    // The kernel interpolates between the two, so that each type rounds as it would over all rows.
    const position = name === 'median' ? [] : [constant(`CAST('${along}' AS DOUBLE)`)];
    return call('list_aggregate', call('list_value', low, high), constant(`'${name}'`), ...position);
  };
  const results = quantiles.map((quantile): Assignment => {
    const values = quantile.fractions.map((fraction) => resultAt(quantile, fraction));
    const list = operator('CASE', `CASE WHEN ${count} > 0 THEN `, call('list_value', ...values), ' END');
    return { id: quantile.call.id, expression: quantile.isList ? list : (values[0] as Expression) };
  });

  const isValue = operator('IS NOT NULL', '(', column(value), ' IS NOT NULL)');
  const countedBy = (input: PlanNode, name: string, args: Expression[]): Aggregate => ({
    kind: 'aggregate',
    input,
    groups: [value],
    calls: [{ id: copies, name, args }],
  });
  const near = countedBy(filtered(rows.plan, [isValue, infix('OR', wanted)]), 'count_star', []);
  const { plan: gathered } = gather(runner, onTop(rows, near), { to: site });
  const ranked: PlanNode = { kind: 'window', input: gathered, partitionBy: [], calls: running };
  return narrow(extend({ kind: 'aggregate', input: ranked, groups: [], calls: picks }, results), idsOf(results));
}

/** Text of these types gives the same value back. The type is empty when the query is only explained. */
const hasCuts = (type: string): boolean => type === '' || (isLiteralType(type) && !isOf(type, 'boolean'));

/** An aggregate of all rows, some of whose calls are quantiles. `others` computes the rest, over rows that are stored. */
export async function withQuantiles(
  planning: Planning,
  input: Relation,
  node: Aggregate,
  quantiles: readonly Quantile[],
  others: (rows: Relation, calls: readonly AggregateCall[]) => Promise<Relation>,
): Promise<Relation> {
  const { runner, ids } = planning;
  const argumentOf = ({ call: { args, filter } }: Quantile): Expression =>
    filter ? operator('CASE', 'CASE WHEN ', filter, ' THEN ', args[0] as Expression, ' END') : (args[0] as Expression);
  const byValue = [...groupBy(quantiles, (one) => toSql(argumentOf(one))).values()].map((own) => ({
    id: ids.create('value'),
    expression: argumentOf(own[0] as Quantile),
    own,
  }));
  const rest = node.calls.filter((one) => !quantiles.some(({ call }) => call === one));
  const plan = narrow(extend(input.plan, byValue), [...idsOf(byValue), ...rest.flatMap(columnsOfCall)]);
  const rows = await store(runner, onTop(input, plan));
  const oneRow = { rows: 1, unfilteredRows: 1 };
  if (isFew(runner, rows.rows) || !byValue.every(({ id }) => hasCuts(storedColumn(rows.stored, id).type))) {
    const overValues = byValue.flatMap(({ id, own }) =>
      own.map(({ call }) => ({ ...call, args: call.args.with(0, column(id)), filter: undefined })),
    );
    const all = gather(runner, rows);
    return onTop(all, { ...node, input: all.plan, calls: [...rest, ...overValues] }, oneRow);
  }
  const totals = rest.length > 0 ? await others(rows, rest) : undefined;
  const site = (totals?.sites[0] ?? runner.daemons[0]) as Site;
  const parts = totals ? [totals.plan] : [];
  for (const { id, own } of byValue) parts.push(await selectQuantiles(planning, rows, id, own, site));
  return { plan: parts.reduce(crossJoin), sites: [site], ...oneRow };
}
