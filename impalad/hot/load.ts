import { abortScope, groupBy, mapBounded, sumBy, throwIfCancelled } from '../../base/index.ts';
import type { Kernel } from '../../kernel/index.ts';
import type { Log } from '../operations/log.ts';
import type { HotOrder, QueryHeader } from '../protocol.ts';
import { type OpenContext, selectSplits } from '../tasks/select-splits.ts';
import { Block, type Slice } from './block.ts';
import type { KeyedSplit } from './keys.ts';
import { type BlockStore, covers } from './store.ts';

/** Of the tier's memory: the most that one block takes, so that a table that half fits keeps half. */
const BLOCK_SHARE = 1 / 8;
/** Rows are compressed after each step. This many bytes of them take about a tenth of a second. */
const STEP_BYTES = 64 << 20;
const STEP_SPLITS = 64;
const PARALLEL_SPLITS = 4;
const BYTES_PER_VALUE = 10;
/** Decoded values take about this many times their bytes in a file that tells no count of rows. */
const EXPANSION = 2;

export interface LoadHost {
  readonly kernel: Kernel;
  readonly store: BlockStore;
  readonly log: Log;
  openContext(query: QueryHeader, signal: AbortSignal, dataNode: string | undefined): OpenContext;
}

/** The work of one order: it decodes the splits that the tier lacks into blocks, a few in each step. */
export class Load {
  readonly order: HotOrder;
  readonly splits: ReadonlyMap<string, KeyedSplit>;
  /** How many scans have read the files while this load waited. */
  coldScans = 0;
  readonly #query: QueryHeader;
  readonly #host: LoadHost;
  readonly #previousUseAt: number;
  #pending: KeyedSplit[] | undefined;
  #building: { readonly block: Block; readonly bytesBefore: number } | undefined;

  constructor(query: QueryHeader, order: HotOrder, splits: readonly KeyedSplit[], host: LoadHost) {
    this.#query = query;
    this.order = order;
    this.splits = new Map(splits.map((split) => [split.key, split]));
    this.#host = host;
    this.#previousUseAt = performance.now() - order.unusedMs;
  }

  /** `full`: the rest does not fit. After an abort, the step can be taken again. */
  async step(signal: AbortSignal): Promise<'more' | 'done' | 'full'> {
    const { kernel, store } = this.#host;
    this.#pending ??= this.#splitsToLoad();
    const splits = this.#nextSplits(this.#pending);
    const mayGo = (block: Block): boolean => this.#outranks(block);
    const bytes = sumBy(splits, (split) => this.#bytesOf(split));
    if (splits.length === 0 || !(await store.makeRoom(bytes, mayGo))) {
      await this.#seal();
      return splits.length === 0 ? 'done' : 'full';
    }
    this.#building ??= { bytesBefore: store.usedBytes, block: await Block.create(kernel, this.order.input.columns) };
    const { block, bytesBefore } = this.#building;
    await this.#append(block, splits, signal);
    this.#pending.splice(0, splits.length);
    if (!(await store.makeRoom(0, mayGo))) return 'full';
    block.isFull = store.usedBytes - bytesBefore >= BLOCK_SHARE * store.limits.hotBytes;
    if (block.isFull || this.#pending.length === 0) await this.#seal();
    return this.#pending.length > 0 ? 'more' : 'done';
  }

  /** Drops the block that is not yet sealed. */
  async close(): Promise<void> {
    const building = this.#building;
    this.#building = undefined;
    await building?.block.drop();
  }

  async #append(block: Block, splits: readonly KeyedSplit[], signal: AbortSignal): Promise<void> {
    const reading = abortScope(signal);
    const { input } = this.order;
    const { context, cleanUp } = this.#host.openContext(this.#query, reading.signal, input.dataNode);
    try {
      const added = await mapBounded(splits, PARALLEL_SPLITS, async ({ split, key, columns }) => {
        return { key, columns, select: await selectSplits(input, [split], context) };
      }).finally(() => throwIfCancelled(signal));
      // The clean-ups check that no file changed while it was read, but only if their signal is not aborted.
      await block.append(added, context.statement, () => {
        reading.detach();
        throwIfCancelled(reading.signal);
        return cleanUp();
      });
    } finally {
      reading.detach();
      await cleanUp();
    }
  }

  async #seal(): Promise<void> {
    const block = this.#building?.block;
    if (!block || block.slices.length === 0) return;
    await block.seal();
    block.pinnedBy = this.order.isPinned ? this.order.table : undefined;
    this.#building = undefined;
    await this.#host.store.add(block);
  }

  /** Those that the tier lacks, and those of blocks no larger than all that, so that a growing table has few blocks. */
  #splitsToLoad(): KeyedSplit[] {
    const all = [...this.splits.values()];
    const byBlock = groupBy(all, ({ key, columns }) => this.#host.store.find(key, columns)?.block);
    const chosen = new Set(byBlock.get(undefined));
    for (const [block, splits] of [...byBlock].sort(([, a], [, b]) => a.length - b.length)) {
      if (block && !block.isFull && splits.length <= chosen.size && this.#replaces(block))
        for (const split of splits) chosen.add(split);
    }
    return all.filter((split) => chosen.has(split));
  }

  #nextSplits(pending: readonly KeyedSplit[]): KeyedSplit[] {
    const most = Math.min(STEP_BYTES, BLOCK_SHARE * this.#host.store.limits.hotBytes);
    let bytes = 0;
    return pending.slice(0, STEP_SPLITS).filter((split, index) => {
      bytes += this.#bytesOf(split);
      return index === 0 || bytes <= most;
    });
  }

  /** About what a split takes before it is compressed. */
  #bytesOf({ split: { rows, bytes }, columns }: KeyedSplit): number {
    const whole = rows === undefined ? EXPANSION * bytes : bytes + BYTES_PER_VALUE * rows * columns.length;
    return whole / (this.order.input.bucket?.buckets ?? 1);
  }

  /** Whether the order has all that the block has. */
  #replaces({ slices }: Block): boolean {
    return slices.every(
      ({ key, columns }) => this.splits.has(key) && covers(this.splits.get(key)?.columns ?? [], columns),
    );
  }

  /**
   * Whether a block should make room for these splits. It must have lain unused since their use before last, or else
   * scans of a table that half fits would each evict what the next one needs.
   */
  #outranks(block: Block): boolean {
    const [{ key, columns }] = block.slices as [Slice];
    const own = this.splits.get(key)?.columns;
    if (own && covers(columns, own)) return false;
    if (block.pinnedBy) return this.order.isPinned && block.usedAt < this.#previousUseAt;
    return this.order.isPinned || block.usedAt < this.#previousUseAt || this.#replaces(block);
  }
}
