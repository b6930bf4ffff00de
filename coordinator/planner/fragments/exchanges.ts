import { type Column, quoteName } from '../../../base/index.ts';
import { type Bucket, bucketSql, isHashable, type OutputPartition, type Pull } from '../../../impalad/index.ts';
import { type ColumnId, labelOf } from '../expression.ts';
import type { Consumer, Exchange, Site } from '../plan.ts';
import { outputsOf } from '../plan-tree.ts';
import { storedColumn } from '../render-inputs.ts';
import { overlap } from './key-ranges.ts';
import {
  bytesOf,
  costsOf,
  type Fragment,
  isInOnePlace,
  type KeyRange,
  type Relation,
  type Runner,
  type StoredRelation,
  sizeOf,
  takesShortcuts,
} from './relation.ts';
import { closeFragment, store } from './stored-rows.ts';

/** Whether these rows had better go to one daemon than be shuffled. */
export function isFew(runner: Runner, rows: number): boolean {
  return rows <= costsOf(runner).maxGatheredRows && runner.settings.joinDistribution !== 'shuffle';
}

/** A fragment's tasks, to be run as their rows are pulled. */
export function pullsOf({ id, sites, selects }: Fragment): Pull[] {
  return sites.map(({ address }, partition) => ({
    from: address,
    task: { fragment: id, partition, sql: selects[partition] ?? [] },
  }));
}

type Routing = Pick<Exchange, 'label' | 'ordered' | 'distinct' | 'isCopy'>;

function afterExchange(source: Relation, exchange: Omit<Exchange, 'kind' | 'outputs'>): Relation {
  const plan: Exchange = { kind: 'exchange', outputs: outputsOf(source.plan), ...exchange };
  const sites = plan.consumers.map(({ site }) => site);
  return { ...source, plan, sites, partitioning: undefined, ranges: undefined, stored: undefined };
}

/** Each consumer pulls its share of the stored rows. */
function route(source: StoredRelation, consumers: readonly Consumer[], routing: Routing): Relation {
  const { stored, sites: producers } = source;
  return afterExchange(source, { ...routing, fragment: stored.fragment, source: { stored, producers }, consumers });
}

/** Shares the rows out among all daemons. */
export function partitioned(
  { daemons }: Runner,
  source: StoredRelation,
  routing: Routing,
  shareOf: (bucket: Bucket) => OutputPartition,
): Relation {
  const consumers = daemons.map((site, bucket) => ({ site, share: shareOf({ bucket, buckets: daemons.length }) }));
  return route(source, consumers, routing);
}

/** Few rows go where the query's other few rows are, and more to the daemon that has most. Failing that, daemons take turns. */
function gatheringSite(runner: Runner, { sites, stored, rows }: Relation, fragment: number): Site {
  if (runner.home && takesShortcuts(runner) && isFew(runner, rows)) return runner.home;
  const fullest = stored && sites[stored.partitionRows.indexOf(Math.max(...stored.partitionRows))];
  const candidates = runner.daemons.filter((daemon) => sites.includes(daemon));
  return fullest && candidates.includes(fullest)
    ? fullest
    : (candidates[fragment % candidates.length] ?? (runner.daemons[0] as Site));
}

/** Brings all rows to one daemon, in their order. Producers that have not run yet stream their rows as they make them. */
export function gather(runner: Runner, source: Relation, options: { to?: Site; limit?: number } = {}): Relation {
  if (isInOnePlace(source) && (options.to ?? source.sites[0]) === source.sites[0]) return source;
  if (source.stored) {
    const site = options.to ?? gatheringSite(runner, source, source.stored.fragment);
    return route(source as StoredRelation, [{ site }], { label: 'gather', ordered: true });
  }
  const fragment = closeFragment(runner, source, outputsOf(source.plan).map(quoteName));
  const consumers = [{ site: options.to ?? gatheringSite(runner, source, fragment.id) }];
  const routing = { label: 'gather', ordered: true, limit: options.limit, fragment: fragment.id };
  return afterExchange(source, { ...routing, source: { streamed: pullsOf(fragment) }, consumers });
}

export function broadcast(source: StoredRelation, targets: readonly Site[]): Relation {
  const consumers = targets.map((site) => ({ site }));
  return route(source, consumers, { label: 'broadcast', isCopy: targets.length > 1 });
}

/** A broadcast takes a pull between every two daemons. If those would be many and small, one daemon collects the rows first. */
export async function broadcastInFewPulls(
  runner: Runner,
  source: StoredRelation,
  targets: readonly Site[],
): Promise<Relation> {
  const holders = source.sites.filter((_, partition) => source.stored.partitionRows[partition] !== 0);
  if (!costsOf(runner).isWorthRelaying(bytesOf(source), holders.length, targets.length))
    return broadcast(source, targets);
  const relay = targets[source.stored.fragment % targets.length] as Site;
  return broadcast(await store(runner, route(source, [{ site: relay }], { label: 'gather' })), targets);
}

export function storedKey({ stored }: StoredRelation, keys: readonly ColumnId[]): Column[] {
  return keys.map((id) => storedColumn(stored, id)).map(({ name, type }) => ({ name, type }));
}

export function hashLabel(keys: readonly ColumnId[]): string {
  return `hash(${keys.map(labelOf).join(', ')})`;
}

/** Whether the rows were stored with their consumers under a shuffle by these keys. */
function isRoutedBy(source: StoredRelation, keys: readonly ColumnId[]): boolean {
  const key = storedKey(source, keys);
  const routedKeys = source.stored.routed?.keys;
  // The types are known only once the rows are stored.
  return (
    routedKeys?.length === key.length && key.every(({ name, type }, at) => name === routedKeys[at] && isHashable(type))
  );
}

/**
 * Stores rows that may then be shuffled by `keys`. Each row's consumer is worked out once, as it is stored, and among many
 * daemons the rows are sorted by it, unless their order matters.
 */
export async function storeForShuffle(
  runner: Runner,
  source: Relation,
  keys: readonly ColumnId[],
  keepsOrder = false,
): Promise<StoredRelation> {
  const costs = costsOf(runner);
  const buckets = runner.daemons.length;
  const isNeedless = source.stored
    ? source.stored.isEstimated ||
      isRoutedBy(source as StoredRelation, keys) ||
      !costs.isWorthRepartitioning(sizeOf(source))
    : buckets === 1 || keys.length === 0 || isFew(runner, Math.max(source.rows, source.unfilteredRows));
  if (isNeedless) return store(runner, source);
  const hash = `hash(${keys.map(quoteName).join(', ')})`;
  return storeRouted(runner, source, { keys, consumerSql: bucketSql(hash, buckets), keepsOrder });
}

/** Stores rows, or stores them again, with a column that names each one's consumer. `keys` are given if that is by their hash. */
export function storeRouted(
  runner: Runner,
  source: Relation,
  {
    keys = [],
    consumerSql,
    keepsOrder = false,
  }: { keys?: readonly ColumnId[]; consumerSql: string; keepsOrder?: boolean },
): Promise<StoredRelation> {
  const isSorted = costsOf(runner).sortsByConsumer && !keepsOrder;
  return store(runner, { ...source, stored: undefined }, undefined, {
    keys,
    sql: `CAST(${consumerSql} AS USMALLINT)`,
    isSorted,
  });
}

export function shuffle(
  runner: Runner,
  source: StoredRelation,
  keys: readonly ColumnId[],
  options: Pick<Routing, 'ordered' | 'distinct'> = {},
): Relation {
  const key = storedKey(source, keys);
  const routing = { ...options, label: hashLabel(keys) };
  const partitioning = { keys: keys.map((id) => [id]), types: key.map(({ type }) => type) };
  const column = isRoutedBy(source, keys) ? source.stored.routed?.column : undefined;
  const shareOf = ({ bucket, buckets }: Bucket): OutputPartition =>
    column ? { kind: 'routed', column, bucket } : { kind: 'hash', key, bucket, buckets };
  return { ...partitioned(runner, source, routing, shareOf), partitioning };
}

/** Sends rows to the tasks that hold their keys' ranges. If they were sorted by the key too, most stay where they are. */
export function shuffleByRanges(
  runner: Runner,
  source: StoredRelation,
  key: ColumnId,
  ranges: readonly KeyRange[],
): Relation {
  const { name, type } = storedColumn(source.stored, key);
  const own = source.partitioning?.keys[0]?.includes(key) ? source.partitioning.ranges : undefined;
  const ofTask = (all: readonly KeyRange[], wanted: number): KeyRange[] => all.filter(({ task }) => task === wanted);
  const consumers = runner.daemons.map((site, target): Consumer => {
    const wanted = ofTask(ranges, target);
    const mayHave = (partition: number): boolean =>
      !own || ofTask(own, partition).some((held) => wanted.some((range) => overlap(held, range)));
    const bounds = wanted.map(({ after, last }) => ({ after: after?.toString(), last: last?.toString() }));
    const reads = [...source.sites.keys()].filter(mayHave);
    return { site, share: { kind: 'keyRanges', key: name, ranges: bounds }, reads };
  });
  const partitioning = { keys: [[key]], types: [type], ranges };
  return { ...route(source, consumers, { label: `ranges(${labelOf(key)})` }), partitioning };
}

/** Deals rows out evenly, whatever they hold. */
export function spread(runner: Runner, source: StoredRelation): Relation {
  return partitioned(runner, source, { label: 'round robin' }, (bucket) => ({ kind: 'roundRobin', ...bucket }));
}

/** Puts all rows that agree on `keys` in one task. */
export async function bringTogether(
  runner: Runner,
  source: Relation,
  keys: readonly ColumnId[],
  ordered: boolean,
): Promise<Relation> {
  if (keys.length === 0) return gather(runner, source);
  const stored = await storeForShuffle(runner, source, keys, ordered);
  return isFew(runner, stored.rows) ? gather(runner, stored) : shuffle(runner, stored, keys, { ordered });
}
