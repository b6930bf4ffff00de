import { quoteText } from '../../../base/index.ts';
import { type Bucket, type OutputPartition, partitionSql } from '../../../impalad/index.ts';
import { SURE_ROWS } from '../cost/estimates.ts';
import { display } from '../display.ts';
import { bareKey, call, constant, directionOf, type SortKey, toSql } from '../expression.ts';
import { gather, isFew, partitioned, storeRouted } from '../fragments/exchanges.ts';
import { costsOf, isInOnePlace, onTop, type Relation, sizeOf, takesShortcuts } from '../fragments/relation.ts';
import { store, summarize } from '../fragments/stored-rows.ts';
import type { Sort } from '../plan.ts';
import { extend, narrow, outputsOf } from '../plan-tree.ts';
import { storedColumn } from '../render-inputs.ts';
import type { Demand, Planning } from './planning.ts';

/** A longer key is cut in the sample. Any bytes will do as a boundary. */
const SAMPLED_KEY_BYTES = 128;

const textOf = (key: SortKey): string => `${toSql(bareKey(key))} ${directionOf(key)}`;

/**
 * Gives each daemon one range of the keys, with boundaries from a sample. Once each daemon has sorted its range, merging the
 * runs is reading them one after another. Rows with equal keys stay together.
 */
export async function partitionByRange(
  { runner, ids }: Planning,
  input: Relation,
  keys: readonly SortKey[],
): Promise<Relation> {
  const texts = keys.map(textOf);
  const startsTheKeys = input.ranges?.every((range, index) => textOf(range) === texts[index]);
  if (isInOnePlace(input) || startsTheKeys) return input;
  if (takesShortcuts(runner) && isFew(runner, Math.max(input.rows, input.unfilteredRows))) return gather(runner, input);
  const id = ids.create('sort_key');
  // Short keys of fixed width would come out as integers. A last key of text makes them all bytes.
  const parts = [...keys, { expression: constant("''"), descending: false, nullsFirst: false }];
  const args = parts.flatMap((key) => [key.expression, constant(quoteText(directionOf(key)))]);
  const expression = call('create_sort_key', ...args);
  const keyed = await store(runner, onTop(input, extend(input.plan, [{ id, expression }])));
  const rows = { ...keyed, plan: narrow(keyed.plan, outputsOf(input.plan)) };
  if (isFew(runner, keyed.rows)) return gather(runner, rows);

  const key = storedColumn(keyed.stored, id);
  const step = Math.max(1, Math.floor(keyed.rows / (SURE_ROWS * runner.daemons.length)));
  const sampled = `list(hex(${key.sql})[:${2 * SAMPLED_KEY_BYTES}]) AS keys`;
  const samples = await summarize<{ keys: string[] | null }>(
    runner,
    keyed,
    [sampled],
    `WHERE hash(rowid) % ${step} = 0`,
  );
  const sorted = samples.flatMap((sample) => sample.keys ?? []).sort();
  const boundary = (bucket: number, buckets: number): string | undefined =>
    bucket % buckets === 0 ? undefined : (sorted[Math.floor((sorted.length * bucket) / buckets)] ?? '');
  const rangeOf = ({ bucket, buckets }: Bucket): OutputPartition => ({
    kind: 'sortRange',
    key: key.name,
    low: boundary(bucket, buckets),
    high: boundary(bucket + 1, buckets),
  });
  const label = `range(${keys.map((one) => display(one.expression)).join(', ')})`;
  if (!costsOf(runner).isWorthRepartitioning(sizeOf(keyed))) {
    return { ...partitioned(runner, rows, { label }, rangeOf), ranges: keys };
  }
  // A binary search, as there may be hundreds of ranges.
  const searchSql = (from: number, to: number): string => {
    if (to - from === 1) return String(from);
    const middle = (from + to) >> 1;
    const isBelow = partitionSql({ kind: 'sortRange', key: id, high: boundary(middle, runner.daemons.length) ?? '' });
    return `CASE WHEN ${isBelow} THEN ${searchSql(from, middle)} ELSE ${searchSql(middle, to)} END`;
  };
  const routed = await storeRouted(runner, rows, { consumerSql: searchSql(0, runner.daemons.length) });
  const column = routed.stored.routed?.column as string;
  return {
    ...partitioned(runner, routed, { label }, ({ bucket }) => ({ kind: 'routed', column, bucket })),
    ranges: keys,
  };
}

export async function distributeSort(node: Sort, demand: Demand, planning: Planning): Promise<Relation> {
  const input = await planning.distribute(node.input, { ...demand, keepsOrder: false });
  const ranges = await partitionByRange(planning, input, node.keys);
  return onTop(ranges, { ...node, input: ranges.plan });
}
