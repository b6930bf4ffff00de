import { hash } from 'node:crypto';
import { abortScope, hasCode, TtlCache, toSpringbokError } from '../../base/index.ts';
import type { HotOrder, HotReply, QueryHeader } from '../protocol.ts';
import type { KeyedSplit } from './keys.ts';
import { Load, type LoadHost } from './load.ts';
import { covers } from './store.ts';

/** A daemon is idle after this long without a query. A script's next statement comes sooner. */
const IDLE_MS = 25;
/** Loading costs about as much as this many scans of Parquet. Other formats are so slow that one scan does. */
const QUICK_SCANS_PER_LOAD = 20;
/** A step's buffers cannot spill, so beside a query it needs this much to spare. */
const STEP_RESERVE_BYTES = 256e6;
const MAX_LOADS = 256;
/** How long an order that failed or did not fit is refused. */
const REFUSED_MS = 60_000;

function signatureOf(order: HotOrder, splits: Iterable<KeyedSplit>): string {
  return hash('sha256', JSON.stringify([order.isPinned, [...splits].map(({ key, columns }) => [key, columns])]));
}

/**
 * Takes the steps of loads while the daemon is idle, and breaks a step off when a query comes. A daemon that is never
 * idle gives half its time to a load once waiting for it has cost as much as it will.
 */
export class Loader {
  readonly #host: LoadHost;
  readonly #refused = new TtlCache<HotReply>(REFUSED_MS, MAX_LOADS);
  #loads: Load[] = [];
  #idleSince: number | undefined = 0;
  /** No step is taken beside a query before this. */
  #pausedUntil = 0;
  #timer: NodeJS.Timeout | undefined;
  #step: { readonly load: Load; readonly yields: boolean; abort(): void; readonly done: Promise<void> } | undefined;

  constructor(host: LoadHost) {
    this.#host = host;
  }

  get waiting(): number {
    return this.#loads.length;
  }

  add(query: QueryHeader, order: HotOrder, splits: readonly KeyedSplit[]): HotReply {
    const load = new Load(query, order, splits, this.#host);
    const refusal = this.#refused.get(signatureOf(order, load.splits.values()));
    if (refusal) return refusal;
    const siblings = this.#loads.filter((other) => other.order.table === order.table);
    if (siblings.some((other) => includes(other, load))) return 'loading';
    for (const other of siblings.filter((sibling) => includes(load, sibling))) {
      // While queries still bring new columns, a load would soon be replaced, so the count starts again.
      if (other.order.input.columns.length === order.input.columns.length)
        load.coldScans = Math.max(load.coldScans, other.coldScans);
      this.#remove(other);
    }
    if (this.#loads.length >= MAX_LOADS) return 'full';
    this.#loads.push(load);
    this.#schedule(IDLE_MS);
    return 'loading';
  }

  /** Gives up the loads that `isUnwanted` accepts. */
  cancel(isUnwanted: (order: HotOrder) => boolean): void {
    for (const load of this.#loads.filter(({ order }) => isUnwanted(order))) this.#remove(load);
  }

  noteColdScan(key: string): void {
    for (const load of this.#loads) if (load.splits.has(key)) load.coldScans++;
  }

  setIdle(isIdle: boolean): void {
    this.#idleSince = isIdle ? performance.now() : undefined;
    if (!isIdle && this.#step?.yields) this.#step.abort();
  }

  /** Takes no step beside a query for a while. */
  holdBack(ms: number): void {
    this.#pausedUntil = performance.now() + ms;
    this.#step?.abort();
  }

  async close(): Promise<void> {
    const loads = this.#loads.splice(0);
    clearTimeout(this.#timer);
    this.#step?.abort();
    await this.#step?.done;
    await Promise.allSettled(loads.map((load) => load.close()));
  }

  #remove(load: Load): void {
    this.#loads = this.#loads.filter((other) => other !== load);
    if (this.#step?.load === load) this.#step.abort();
    else load.close().catch(() => undefined);
  }

  /** The timer keeps no process alive, so a program that has ended loads no more. */
  #schedule(delayMs: number): void {
    if (this.#timer || this.#step || this.#loads.length === 0) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#startStep();
    }, delayMs).unref();
  }

  #startStep(): void {
    const startedAt = performance.now();
    const isIdle = this.#idleSince !== undefined && startedAt - this.#idleSince >= IDLE_MS;
    const hasRoom = startedAt >= this.#pausedUntil && this.#host.store.freeBytes >= STEP_RESERVE_BYTES;
    const overdue = hasRoom ? this.#loads.find(isOverdue) : undefined;
    const load = overdue ?? (isIdle ? this.#loads[0] : undefined);
    if (!load) {
      this.#schedule(IDLE_MS);
      return;
    }
    const { signal, abort } = abortScope();
    const done = this.#take(load, signal).then(() => {
      this.#step = undefined;
      if (overdue) this.#pausedUntil = Math.max(this.#pausedUntil, 2 * performance.now() - startedAt);
      this.#schedule(0);
    });
    this.#step = { load, yields: !overdue, abort, done };
  }

  async #take(load: Load, signal: AbortSignal): Promise<void> {
    const outcome = await load.step(signal).catch((error: unknown) => {
      if (signal.aborted && hasCode(error, 'CANCELLED')) return 'more' as const;
      // A query that meets the same fault reports it.
      this.#host.log('A table could not be loaded into the hot tier', {
        event: 'hot_load_failed',
        level: 'warn',
        table: load.order.table,
        code: toSpringbokError(error).code,
      });
      return 'failed' as const;
    });
    if (outcome === 'failed' || outcome === 'full')
      this.#refused.set(signatureOf(load.order, load.splits.values()), outcome);
    if (outcome !== 'more') this.#loads = this.#loads.filter((other) => other !== load);
    if (!this.#loads.includes(load)) await load.close().catch(() => undefined);
  }
}

function isOverdue({ order, coldScans }: Load): boolean {
  return order.isPinned || coldScans > (order.isQuickToRepeat ? QUICK_SCANS_PER_LOAD : 1);
}

/** Whether the first load does all that the second would. */
function includes(first: Load, second: Load): boolean {
  if (second.order.isPinned && !first.order.isPinned) return false;
  return [...second.splits].every(
    ([key, { columns }]) => first.splits.has(key) && covers(first.splits.get(key)?.columns ?? [], columns),
  );
}
