import { groupBy, sumBy } from '../../base/index.ts';
import type { ReadContext } from '../../connectors/index.ts';
import type { HotOrder, HotReply, HotStatus, InputSplit, QueryHeader, ScanInput } from '../protocol.ts';
import type { ScanItem } from '../tasks/select-splits.ts';
import type { Slice } from './block.ts';
import { withKey } from './keys.ts';
import type { LoadHost } from './load.ts';
import { Loader } from './loader.ts';
import { BlockStore, type MemoryLimits } from './store.ts';

const WATCH_INTERVAL_MS = 200;
const EXPIRY_INTERVAL_MS = 60_000;
/** After queries have run short of memory, loads wait this long before they compete with them. */
const SHORTAGE_MS = 30_000;
/** Each run is a branch of the fragment's SQL, and the kernel plans hundreds of those more slowly than it reads the files. */
const MAX_RUNS = 128;

/** Neighbouring splits that one block holds in the same order. */
interface Run {
  readonly splits: InputSplit[];
  readonly slices: Slice[];
  /** Of the scan's columns in the block. */
  readonly positions: readonly number[];
}

/** A daemon's decoded columns. It holds what coordinators order, as far as it fits, and lends it to scans. */
export class HotTier {
  readonly #store: BlockStore;
  readonly #loader: Loader;
  readonly #expiry: NodeJS.Timeout;
  #watch: NodeJS.Timeout | undefined;
  /** A query has run for long enough to be watched. */
  #mayHaveSpilled = false;
  #upkeep = Promise.resolve();
  #jobs = 0;

  constructor(limits: MemoryLimits, host: Omit<LoadHost, 'store'>) {
    this.#store = new BlockStore(host.kernel, limits);
    this.#loader = new Loader({ ...host, store: this.#store });
    this.#expiry = setInterval(() => this.#keepUp(() => this.#store.expire()), EXPIRY_INTERVAL_MS).unref();
  }

  /** As `TaskHost.lendHot`. */
  lend(query: QueryHeader, input: ScanInput, context: ReadContext): ScanItem[] {
    const items: Array<Run | InputSplit> = [];
    let coldKey: string | undefined;
    for (const split of input.splits) {
      const keyed = withKey(split, input, query);
      const slice = keyed && this.#store.find(keyed.key, keyed.columns);
      if (!slice) {
        coldKey ??= keyed?.key;
        items.push(split);
        continue;
      }
      const positions = keyed.columns.map((column) => slice.columns.indexOf(column));
      const last = items.at(-1);
      // Under a limit, runs are opened a few at a time, so the first are short.
      const longest = input.limit === undefined ? Infinity : 2 ** (items.length - 1);
      if (last && isRun(last) && last.slices.length < longest && continues(last, slice, positions)) {
        last.splits.push(split);
        last.slices.push(slice);
      } else items.push({ splits: [split], slices: [slice], positions });
    }
    if (coldKey) this.#loader.noteColdScan(coldKey);
    const longest = new Set(
      items
        .filter(isRun)
        .sort((a, b) => b.slices.length - a.slices.length)
        .slice(0, MAX_RUNS),
    );
    return items.flatMap((item): ScanItem[] => {
      if (!isRun(item)) return [item];
      const { splits, slices, positions } = item;
      if (!longest.has(item)) return splits;
      const { block } = slices[0] as Slice;
      context.onCleanUp(this.#store.lease(block));
      return [{ splits, rows: sumBy(slices, ({ rows }) => rows), select: block.selectOf(slices, positions) }];
    });
  }

  async keep(query: QueryHeader, order: HotOrder): Promise<HotReply> {
    const { table, input, isPinned } = order;
    const splits = input.splits.flatMap((split) => withKey(split, input, query) ?? []);
    const byBlock = groupBy(splits, ({ key, columns }) => this.#store.find(key, columns)?.block);
    if (isPinned) {
      if (splits.length === 0) this.#loader.cancel((other) => other.table === table);
      for (const block of this.#store.blocks) {
        const wanted = byBlock.get(block)?.length ?? 0;
        if (wanted >= block.liveSlices) block.pinnedBy = table;
        else if (block.pinnedBy === table) await this.#store.evict(block);
      }
    }
    if (splits.every(({ key, columns }) => this.#store.find(key, columns))) return 'held';
    return this.#store.limits.hotBytes > 0 ? this.#loader.add(query, order, splits) : 'full';
  }

  /** While queries run, their memory is watched. */
  setBusy(isBusy: boolean): void {
    this.#loader.setIdle(!isBusy);
    if (isBusy === (this.#watch !== undefined)) return;
    clearInterval(this.#watch);
    if (!isBusy && this.#mayHaveSpilled) this.#keepUp(() => this.#store.dropSpilled(() => !this.#watch));
    this.#mayHaveSpilled = false;
    const watch = (): void => {
      if (this.#jobs === 0) this.#keepUp(() => this.#giveWay());
    };
    this.#watch = isBusy ? setInterval(watch, WATCH_INTERVAL_MS).unref() : undefined;
  }

  async status(): Promise<HotStatus> {
    if (!this.#watch) await this.#store.measure();
    const { blocks, usedBytes, limits } = this.#store;
    return { capacity: limits.hotBytes, used: blocks.size > 0 ? usedBytes : 0, loads: this.#loader.waiting };
  }

  async close(): Promise<void> {
    clearInterval(this.#expiry);
    clearInterval(this.#watch);
    await Promise.all([this.#loader.close(), this.#upkeep]);
  }

  async #giveWay(): Promise<void> {
    const isInUse = this.#store.blocks.size > 0 || this.#loader.waiting > 0;
    this.#mayHaveSpilled ||= isInUse;
    if (isInUse && (await this.#store.giveWay())) this.#loader.holdBack(SHORTAGE_MS);
  }

  /** One job at a time. A kernel that fails here fails the queries too, which report it. */
  #keepUp(work: () => Promise<void>): void {
    this.#jobs++;
    this.#upkeep = this.#upkeep
      .then(work)
      .catch(() => undefined)
      .finally(() => this.#jobs--);
  }
}

const isRun = (item: Run | InputSplit): item is Run => 'slices' in item;

function continues({ slices, positions }: Run, slice: Slice, own: readonly number[]): boolean {
  const previous = slices.at(-1) as Slice;
  const isNext = previous.block === slice.block && previous.position < slice.position;
  return isNext && own.every((position, at) => position === positions[at]);
}
