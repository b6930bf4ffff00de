import { setImmediate } from 'node:timers/promises';
import { abortScope, type Column, getOrCreate, maxOf, sumBy, unique } from '../../base/index.ts';
import type { PlanContext, ScanPlan, ScanRequest, Split, Table } from '../../connectors/index.ts';
import { type HotOrder, type HotReply, inputSplitOf } from '../../impalad/index.ts';
import type { ColumnId } from '../planner/expression.ts';
import type { HotScans, PlannedScan, ScanTask } from '../planner/fragments/relation.ts';
import type { Member } from './cluster.ts';
import type { Placement } from './placement.ts';
import type { ScopeFacts } from './scope-options.ts';
import { type BucketedCopy, type Held, type SplitUse, type TableUse, Use } from './usage.ts';

/** By a daemon's reply: how long until the order is given again, if the table is still in use. */
const RECHECK_MS: Readonly<Record<HotReply, number>> = { loading: 1000, failed: 1000, held: 10_000, full: 10_000 };
/** A query's end waits for its orders, so a frozen daemon must not hold one up. */
const ORDER_TIMEOUT_MS = 1000;
/** Each daemon reads the whole table to keep its bucket, so it takes as many joins as there are daemons, and at least these. */
const MIN_JOINS = 3;
/** Every daemon reads the splits that a copy lacks. */
const MIN_HELD_SHARE = 0.9;

const idOf = ({ identity }: Split): string => identity?.rows ?? '';

/** One daemon's part of an order. */
type Share = Pick<ScanTask, 'site' | 'splits' | 'dataNode'> & Pick<HotOrder['input'], 'bucket'>;

/**
 * Notes what one query reads, and orders daemons to keep in their hot tiers what has been read before. An order is
 * planned while the query runs, and one that fails costs only speed.
 */
export class HotOrders implements HotScans {
  readonly #scope: ScopeFacts;
  readonly #placement: Placement;
  readonly #context: () => PlanContext;
  readonly #scansByKey = new Map<ColumnId, readonly [scan: PlannedScan, key: string]>();
  readonly #underWay: Promise<unknown>[] = [];

  constructor(scope: ScopeFacts, placement: Placement, context: () => PlanContext) {
    this.#scope = scope;
    this.#placement = placement;
    this.#context = context;
  }

  noteScan(scan: PlannedScan, readers: readonly ScanTask[]): void {
    const { usage, statementId } = this.#scope.options;
    const now = performance.now();
    const tableUse = this.#noteColumns(scan);
    for (const [id, key] of scan.keys) this.#scansByKey.set(id, [scan, key]);
    const isNew = (split: Split): boolean => usage.ofSplit(idOf(split)).isUnread;
    if (scan.table.caching && (now >= tableUse.pinDueAt || scan.plan.splits.some(isNew)))
      this.#start(() => this.pin(scan.table));
    for (const split of scan.plan.splits) usage.ofSplit(idOf(split)).note(statementId, now);
    const columns = repeatedColumns(scan, tableUse);
    if (!columns) return;

    const columnsText = columns.map(({ name }) => name).join('\0');
    const useOf = (split: Split): SplitUse => usage.ofSplit(idOf(split));
    const earned = readers.map((task) => ({
      ...task,
      splits: task.splits.filter((one) => useOf(one).isRepeated(now)),
    }));
    const isDue = ({ site, splits }: Share): boolean =>
      splits
        .map(useOf)
        .some((use) => now >= use.dueAt || use.columns !== columnsText || !use.homes.includes(site.address.name));
    if (!earned.some(isDue)) return;

    this.#noteHomes(earned);
    const uses = earned.flatMap(({ splits }) => splits.map(useOf));
    for (const use of uses) Object.assign(use, { columns: columnsText, dueAt: now + RECHECK_MS.loading });
    const unusedMs = maxOf(uses, (use) => use.unusedMs(now));
    this.#start(async () => {
      const reply = await this.#order(scan, columns, () => earned, unusedMs);
      for (const use of uses) use.dueAt = now + RECHECK_MS[reply];
      const isCopied = uses.length === this.#scope.daemons.length * scan.plan.splits.length;
      if (isCopied) tableUse.everywhere = this.#heldBy(reply, columns, scan.plan.splits);
    });
  }

  noteJoin(scan: PlannedScan, key: string): void {
    const copy = getOrCreate(this.#noteColumns(scan).copies, key, () => ({ joins: 0, dueAt: 0 }));
    if (++copy.joins >= Math.max(MIN_JOINS, this.#scope.daemons.length)) this.#keepBuckets(scan, key, copy);
  }

  noteShuffle(id: ColumnId): void {
    const found = this.#scansByKey.get(id);
    if (found) this.noteJoin(...found);
  }

  holdsBuckets({ table, request, plan }: PlannedScan, key: string): boolean {
    return this.#covers(
      this.#scope.options.usage.ofTable(table.name).copies.get(key)?.held,
      request.columns,
      plan.splits,
    );
  }

  holdsEverywhere(table: Table, columns: readonly Column[], splits: readonly Split[] = []): boolean {
    return this.#covers(this.#scope.options.usage.ofTable(table.name).everywhere, columns, splits);
  }

  /** For a query that is only explained. */
  unnoted(): HotScans {
    const [holdsBuckets, holdsEverywhere] = [this.holdsBuckets.bind(this), this.holdsEverywhere.bind(this)];
    return { noteScan() {}, noteJoin() {}, noteShuffle() {}, holdsBuckets, holdsEverywhere };
  }

  /** Has the daemons keep all that is cached of a table, and drop the rest of what they kept of it for that reason. */
  async pin(table: Table): Promise<HotReply> {
    const tableUse = this.#scope.options.usage.ofTable(table.name);
    tableUse.pinDueAt = performance.now() + RECHECK_MS.held;
    const { predicates, replication = 0 } = table.caching ?? {};
    const plan = predicates ? await this.#plan(table, { columns: table.columns, filters: [], predicates }) : NO_SPLITS;
    const tasks = await this.#placement.assign(plan, false);
    const shares = this.#scope.daemons.map((site): Share => {
      const at = tasks.findIndex((task) => task.site === site);
      const copied = tasks.filter((_, other) => at >= 0 && (at - other + tasks.length) % tasks.length < replication);
      return { site, splits: copied.flatMap(({ splits }) => splits), dataNode: tasks[at]?.dataNode };
    });
    this.#noteHomes(shares);
    return this.#send(plan, table.columns, shares, { table: table.name, isPinned: true, unusedMs: 0 });
  }

  /** Must be awaited before the query's context is cleaned up. */
  async finish(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  get #daemonNames(): string {
    return this.#scope.daemons.map(({ address }) => address.name).join('\0');
  }

  #heldBy(reply: HotReply, columns: readonly Column[], splits: readonly Split[]): Held | undefined {
    if (reply !== 'held') return undefined;
    return {
      daemons: this.#daemonNames,
      columns: new Set(columns.map(({ name }) => name)),
      splits: new Set(splits.map(idOf)),
    };
  }

  #covers(held: Held | undefined, columns: readonly Column[], splits: readonly Split[]): boolean {
    if (held?.daemons !== this.#daemonNames || !columns.every(({ name }) => held.columns.has(name))) return false;
    const heldBytes = sumBy(splits, (split) => (held.splits.has(idOf(split)) ? split.bytes : 0));
    return heldBytes >= MIN_HELD_SHARE * sumBy(splits, ({ bytes }) => bytes);
  }

  #start(work: () => Promise<unknown>): void {
    // The query's own tasks go first.
    this.#underWay.push(
      setImmediate()
        .then(work)
        .catch(() => undefined),
    );
  }

  #noteColumns({ table, request }: PlannedScan): TableUse {
    const { usage, statementId } = this.#scope.options;
    const tableUse = usage.ofTable(table.name);
    for (const { name } of request.columns)
      getOrCreate(tableUse.columns, name, () => new Use()).note(statementId, performance.now());
    return tableUse;
  }

  #noteHomes(shares: readonly Share[]): void {
    const { options, daemons } = this.#scope;
    for (const { site, splits } of shares) {
      for (const id of splits.map(idOf)) {
        const homes = unique([...options.usage.homesOf(id, daemons.length), site.address.name]);
        Object.assign(options.usage.ofSplit(id), { homes, daemonCount: daemons.length });
      }
    }
  }

  #keepBuckets(scan: PlannedScan, key: string, copy: BucketedCopy): void {
    const columns = repeatedColumns(scan, this.#noteColumns(scan));
    const now = performance.now();
    if (!columns || now < copy.dueAt) return;
    copy.dueAt = now + RECHECK_MS.loading;
    const { daemons } = this.#scope;
    const column = columns.findIndex(({ name }) => name === key);
    const unusedMs = this.#noteColumns(scan).columns.get(key)?.unusedMs(now) ?? 0;
    let splits: readonly Split[] = [];
    // The join's own filters would leave out splits that the next query reads.
    const whole = { ...scan, request: { ...scan.request, filters: [] } };
    const sharesOf = (plan: ScanPlan): Share[] => {
      splits = plan.splits;
      const buckets = daemons.length;
      return daemons.map((site, bucket) => ({
        site,
        splits,
        dataNode: undefined,
        bucket: { column, bucket, buckets },
      }));
    };
    this.#start(async () => {
      const reply = await this.#order(whole, columns, sharesOf, unusedMs);
      copy.dueAt = now + RECHECK_MS[reply];
      copy.held = this.#heldBy(reply, columns, splits);
    });
  }

  /** The query's own splits lack the other columns, and may lack the rows that fail its filters, so the scan is planned anew. */
  async #order(
    { table, request }: PlannedScan,
    columns: readonly Column[],
    sharesOf: (plan: ScanPlan) => readonly Share[],
    unusedMs: number,
  ): Promise<HotReply> {
    const reply = await this.#plan(table, { columns, filters: request.filters, predicates: request.predicates }).then(
      (plan) => {
        const shares = sharesOf(plan).map((share) => {
          const wanted = new Set(share.splits.map(idOf));
          return { ...share, splits: plan.splits.filter((split) => wanted.has(idOf(split))) };
        });
        const busy = shares.filter(({ splits }) => splits.length > 0);
        return this.#send(plan, columns, busy, { table: table.name, isPinned: false, unusedMs });
      },
      (): HotReply => 'failed',
    );
    // A column that cannot be read must not keep the others out, so each has to earn its place again.
    if (reply === 'failed') this.#scope.options.usage.ofTable(table.name).columns.clear();
    return reply;
  }

  #plan(table: Table, request: ScanRequest): Promise<ScanPlan> {
    return table.planScan({ ...request, keepsFilesWhole: true }, this.#context());
  }

  /** Gives the worst of the daemons' replies. */
  async #send(
    { connector, scan, isQuickToRepeat = false }: ScanPlan,
    columns: readonly Column[],
    shares: readonly Share[],
    terms: Pick<HotOrder, 'table' | 'isPinned' | 'unusedMs'>,
  ): Promise<HotReply> {
    const { header, signal } = this.#scope;
    const replies = shares.map(async ({ site, splits, dataNode, bucket }) => {
      const { worker, lost } = site as Member;
      const input = {
        kind: 'scan',
        connector,
        scan,
        columns,
        dataNode,
        bucket,
        splits: splits.map(inputSplitOf),
      } as const;
      const scope = abortScope(signal, lost, AbortSignal.timeout(ORDER_TIMEOUT_MS));
      return worker
        .keep(header, { ...terms, input, isQuickToRepeat }, scope.signal)
        .catch((): HotReply => 'loading')
        .finally(scope.detach);
    });
    const all = await Promise.all(replies);
    return (['failed', 'loading', 'full'] as const).find((reply) => all.includes(reply)) ?? 'held';
  }
}

const NO_SPLITS: ScanPlan = { connector: 'files', scan: undefined, splits: [], notes: [] };

/** All of the table's columns that queries read again and again, unless the scan's own are not among them. */
function repeatedColumns({ table, request }: PlannedScan, { columns }: TableUse): Column[] | undefined {
  const now = performance.now();
  const isRepeated = ({ name }: Column): boolean => columns.get(name)?.isRepeated(now) ?? false;
  return request.columns.every(isRepeated) ? table.columns.filter(isRepeated) : undefined;
}
