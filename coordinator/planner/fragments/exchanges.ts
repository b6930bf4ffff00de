import { quoteName } from '../../../base/index.ts';
import type { ExchangeInput, Pull, SqlPart } from '../../../impalad/index.ts';
import { type ColumnId, labelOf, separated } from '../expression.ts';
import { outputsOf } from '../plan-tree.ts';
import { type KeyRange, overlap, rangeSql } from './key-ranges.ts';
import {
  bytesOf,
  type Fragment,
  isInOnePlace,
  type Relation,
  type Runner,
  type Site,
  type StoredRelation,
  takesShortcuts,
} from './relation.ts';
import { closeFragment, fragmentName, selectStored, store, storedColumn } from './stored-rows.ts';

/** Fewer rows than this go to one daemon, as a request between every two daemons would cost more than the work. */
const FEW_ROWS = 5000;
/** With shortcuts. */
const FEW_ROWS_PER_DAEMON = 10_000;
const MAX_FEW_ROWS = 200_000;
/** Worth one more stored fragment. */
const MIN_SPARED_PULLS = 20;
/** The relay sends this much to every daemon. */
const MAX_RELAYED_BYTES = 1 << 20;

export interface Routing {
  /** For EXPLAIN. */
  readonly label: string;
  /** The condition on the stored rows that a target takes. Without it, each takes all. */
  where?(target: number): string;
  /** Whether a partition may have rows for a target. Without it, any may. */
  mayHave?(partition: number, target: number): boolean;
  /** The condition uses `rowid`. */
  readonly byPosition?: boolean;
  readonly ordered?: boolean | undefined;
  readonly distinct?: boolean | undefined;
}

export function isFew(runner: Runner, rows: number): boolean {
  const most = takesShortcuts(runner) ? Math.min(MAX_FEW_ROWS, FEW_ROWS_PER_DAEMON * runner.daemons.length) : FEW_ROWS;
  return rows <= most && runner.settings.joinDistribution !== 'shuffle';
}

function exchangeInput(outputs: readonly ColumnId[], pulls: readonly Pull[], ordered: boolean): ExchangeInput {
  return { kind: 'exchange', columns: outputs.length > 0 ? outputs : ['row'], pulls, ordered };
}

/** A fragment's tasks, to be run as their rows are pulled. */
export function pullsOf({ id, sites, selects }: Fragment): Pull[] {
  return sites.map(({ address }, partition) => ({
    from: address,
    task: { fragment: id, partition, sql: selects[partition] ?? [] },
  }));
}

/** Each target pulls its share of the stored rows. Those that it stored itself never leave its kernel. */
export function route(source: StoredRelation, targets: readonly Site[], routing: Routing): Relation {
  const { stored } = source;
  const outputs = outputsOf(source.plan);
  const items = outputs.map(
    (id, index) => (routing.distinct && index === 0 ? 'DISTINCT ' : '') + storedColumn(stored, id).sql,
  );
  const selects = targets.map((target, index): SqlPart[] => {
    const all = source.sites.map((site, partition) => {
      const select = selectStored(
        stored,
        partition,
        items,
        routing.where && `WHERE ${routing.where(index)}`,
        routing.byPosition,
      );
      return { site, partition, select };
    });
    const filled = all.filter(
      ({ partition }) => stored.partitionRows[partition] !== 0 && (routing.mayHave?.(partition, index) ?? true),
    );
    // One read is needed even if there are no rows, for the types.
    const reads = filled.length > 0 ? filled : [all.find(({ site }) => site === target) ?? (all[0] as (typeof all)[0])];
    const isLocal = ({ site }: (typeof all)[0]): boolean => site === target && !(routing.ordered && reads.length > 1);
    const pulls = reads
      .filter((read) => !isLocal(read))
      .map(({ site, partition, select }) => ({
        from: site.address,
        task: { fragment: stored.fragment, partition, sql: select, readsOutput: true },
      }));
    const remote = pulls.length > 0 ? [exchangeInput(outputs, pulls, Boolean(routing.ordered))] : [];
    const selects = [...reads.filter(isLocal).map(({ select }) => select), ...remote];
    return separated(selects, ' UNION ALL ').flat();
  });
  return {
    ...source,
    plan: {
      kind: 'input',
      outputs,
      selects,
      lines: [`EXCHANGE ${routing.label} from ${fragmentName(stored.fragment)}`],
    },
    sites: targets,
    partitioning: undefined,
    ranges: undefined,
    stored: undefined,
  };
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
    return route(source as StoredRelation, [site], { label: 'gather', ordered: true });
  }
  const outputs = outputsOf(source.plan);
  const fragment = closeFragment(runner, source, outputs.map(quoteName));
  const input = { ...exchangeInput(outputs, pullsOf(fragment), true), limit: options.limit };
  return {
    ...source,
    plan: { kind: 'input', outputs, selects: [[input]], lines: [`EXCHANGE gather from ${fragmentName(fragment.id)}`] },
    sites: [options.to ?? gatheringSite(runner, source, fragment.id)],
    partitioning: undefined,
    ranges: undefined,
  };
}

export function broadcast(source: StoredRelation, targets: readonly Site[]): Relation {
  return route(source, targets, { label: 'broadcast' });
}

/** A broadcast takes a pull between every two daemons. If those would be many and small, one daemon collects the rows first. */
export async function broadcastInFewPulls(
  runner: Runner,
  source: StoredRelation,
  targets: readonly Site[],
): Promise<Relation> {
  const holders = source.sites.filter((_, partition) => source.stored.partitionRows[partition] !== 0);
  const spared = holders.length * targets.length - holders.length - targets.length;
  if (!takesShortcuts(runner) || spared < MIN_SPARED_PULLS || bytesOf(source) > MAX_RELAYED_BYTES)
    return broadcast(source, targets);
  const relay = targets[source.stored.fragment % targets.length] as Site;
  return broadcast(await store(runner, route(source, [relay], { label: 'gather' })), targets);
}

/** Equal VARIANT values may hash differently, so they take no part. */
export function hashSql(source: StoredRelation, keys: readonly ColumnId[]): string {
  const columns = keys.map((id) => storedColumn(source.stored, id)).filter(({ type }) => !/\bVARIANT\b/.test(type));
  return `hash(${columns.map(({ sql }) => sql).join(', ') || '0'})`;
}

/** The kernel's hash tables use the lowest and the highest bits, which must stay evenly spread within a daemon. */
export function bucketSql(runner: Runner, hash: string): string {
  return `(${hash} >> 28) % ${runner.daemons.length}`;
}

export function hashLabel(keys: readonly ColumnId[]): string {
  return `hash(${keys.map(labelOf).join(', ')})`;
}

export function shuffle(
  runner: Runner,
  source: StoredRelation,
  keys: readonly ColumnId[],
  options: Pick<Routing, 'ordered' | 'distinct'> = {},
): Relation {
  const bucket = bucketSql(runner, hashSql(source, keys));
  // Of `bucket = target` the kernel would expect as few rows as one key has, and order its joins by that.
  const where = (target: number): string => `xor(${bucket}, CAST(${target} AS UBIGINT)) < 1`;
  const routing: Routing = { ...options, label: hashLabel(keys), where };
  const partitioning = { keys: keys.map((id) => [id]), types: keys.map((id) => storedColumn(source.stored, id).type) };
  return { ...route(source, runner.daemons, routing), partitioning };
}

/** Sends rows to the tasks that hold their keys' ranges. If they were sorted by the key too, most stay where they are. */
export function shuffleByRanges(
  runner: Runner,
  source: StoredRelation,
  key: ColumnId,
  ranges: readonly KeyRange[],
): Relation {
  const { sql, type } = storedColumn(source.stored, key);
  const own = source.partitioning?.keys[0]?.includes(key) ? source.partitioning.ranges : undefined;
  const ofTask = (all: readonly KeyRange[], wanted: number): KeyRange[] => all.filter(({ task }) => task === wanted);
  const routing: Routing = {
    label: `ranges(${labelOf(key)})`,
    where: (target) =>
      ofTask(ranges, target)
        .map((range) => rangeSql(sql, range))
        .join(' OR '),
    mayHave: (partition, target) =>
      !own || ofTask(own, partition).some((held) => ofTask(ranges, target).some((wanted) => overlap(held, wanted))),
  };
  return { ...route(source, runner.daemons, routing), partitioning: { keys: [[key]], types: [type], ranges } };
}

/** Deals rows out evenly, whatever they hold. */
export function spread(runner: Runner, source: StoredRelation): Relation {
  const where = (target: number): string => `rowid % ${runner.daemons.length} = ${target}`;
  return route(source, runner.daemons, { label: 'round robin', where, byPosition: true });
}

/** Puts all rows that agree on `keys` in one task. */
export async function bringTogether(
  runner: Runner,
  source: Relation,
  keys: readonly ColumnId[],
  ordered: boolean,
): Promise<Relation> {
  if (keys.length === 0) return gather(runner, source);
  const stored = await store(runner, source);
  return isFew(runner, stored.rows) ? gather(runner, stored) : shuffle(runner, stored, keys, { ordered });
}
