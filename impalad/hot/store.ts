import { getOrCreate } from '../../base/index.ts';
import type { Kernel } from '../../kernel/index.ts';
import type { Block, Slice } from './block.ts';

/** The most that the kernel may use, and how much of that the blocks may. */
export interface MemoryLimits {
  readonly kernelBytes: number;
  readonly hotBytes: number;
}

/** Above this share of its limit, the kernel is about to spill. */
const PRESSURE = 0.9;
const UNUSED_MS = 3_600_000;
/** Nothing tells a daemon that a cached table has been dropped. */
const PINNED_UNUSED_MS = 24 * UNUSED_MS;

const USAGE = `SELECT sum(memory_usage_bytes)::DOUBLE AS "all",
  sum(memory_usage_bytes + temporary_storage_bytes) FILTER (tag = 'IN_MEMORY_TABLE')::DOUBLE AS tables,
  sum(temporary_storage_bytes) FILTER (tag = 'IN_MEMORY_TABLE')::DOUBLE AS spilled FROM duckdb_memory()`;

export const covers = (held: readonly string[], wanted: readonly string[]): boolean =>
  wanted.every((column) => held.includes(column));

/** The sealed blocks, found by their splits' keys, and the choice of which to give up. */
export class BlockStore {
  readonly limits: MemoryLimits;
  /** As last measured. The kernel counts the rows that running queries have stored too, so those come first. */
  usedBytes = 0;
  /** What the kernel had to spare at that time. */
  freeBytes: number;
  readonly #kernel: Kernel;
  readonly #blocks = new Set<Block>();
  readonly #slices = new Map<string, Slice[]>();
  #generation: number;
  #spilledBytes = 0;

  constructor(kernel: Kernel, limits: MemoryLimits) {
    this.#kernel = kernel;
    this.#generation = kernel.generation;
    this.limits = limits;
    this.freeBytes = limits.kernelBytes;
  }

  get blocks(): ReadonlySet<Block> {
    // A kernel that has recovered from a fault has a new, empty database.
    if (this.#generation !== this.#kernel.generation) {
      this.#generation = this.#kernel.generation;
      this.#blocks.clear();
      this.#slices.clear();
    }
    return this.#blocks;
  }

  slicesOf(key: string): readonly Slice[] {
    return (this.blocks.size > 0 && this.#slices.get(key)) || [];
  }

  /** The newest slice of a split that has these columns. */
  find(key: string, columns: readonly string[]): Slice | undefined {
    return this.slicesOf(key).findLast((slice) => covers(slice.columns, columns));
  }

  /** Each of its slices replaces those of the same split that have no other column. */
  async add(block: Block): Promise<void> {
    const replaced = block.slices.flatMap(({ key, columns }) =>
      this.slicesOf(key).filter((old) => covers(columns, old.columns)),
    );
    this.#blocks.add(block);
    block.liveSlices = block.slices.length;
    block.usedAt = performance.now();
    for (const slice of block.slices) getOrCreate(this.#slices, slice.key, () => []).push(slice);
    for (const slice of replaced) this.#forget(slice);
    for (const old of new Set(replaced.map((slice) => slice.block))) if (old.liveSlices === 0) await this.evict(old);
    await this.measure();
  }

  /** The block stays readable until the function that this gives is called. */
  lease(block: Block): () => Promise<void> {
    block.readers++;
    block.usedAt = performance.now();
    return async () => {
      if (--block.readers === 0 && !this.#blocks.has(block)) await block.drop();
    };
  }

  async evict(block: Block): Promise<void> {
    if (!this.#blocks.delete(block)) return;
    for (const slice of block.slices) this.#forget(slice);
    if (block.readers === 0) await block.drop();
  }

  async measure(): Promise<void> {
    const [usage] = await this.#kernel.rows<{ all: number; tables: number; spilled: number }>(USAGE);
    this.usedBytes = usage?.tables ?? 0;
    this.#spilledBytes = usage?.spilled ?? 0;
    this.freeBytes = this.limits.kernelBytes - (usage?.all ?? 0);
  }

  /** Whether so many more bytes fit, once the blocks that `mayGo` accepts have gone as far as is needed. */
  makeRoom(bytes: number, mayGo: (block: Block) => boolean): Promise<boolean> {
    return this.#evictUntil(() => this.usedBytes + bytes <= this.limits.hotBytes, mayGo);
  }

  /** Gives memory up if the kernel is short of it, and says whether it was. */
  async giveWay(): Promise<boolean> {
    const hasRoom = (): boolean => this.freeBytes > (1 - PRESSURE) * this.limits.kernelBytes;
    await this.measure();
    if (hasRoom()) return false;
    await this.#evictUntil(hasRoom, () => true);
    return true;
  }

  /** The kernel spills the blocks that it has used least recently, and those are of no use on disk. */
  async dropSpilled(isIdle: () => boolean): Promise<void> {
    await this.#evictUntil(
      () => this.#spilledBytes === 0 || !isIdle(),
      () => true,
    );
  }

  async expire(): Promise<void> {
    for (const block of this.blocks) {
      if (performance.now() - block.usedAt > (block.pinnedBy ? PINNED_UNUSED_MS : UNUSED_MS)) await this.evict(block);
    }
  }

  /** The least recently used go first, and those of cached tables last. Dropping one that is being read would free nothing. */
  async #evictUntil(isEnough: () => boolean, mayGo: (block: Block) => boolean): Promise<boolean> {
    const rank = ({ pinnedBy }: Block): number => Number(pinnedBy !== undefined);
    for (await this.measure(); !isEnough(); await this.measure()) {
      const candidates = [...this.blocks].filter((block) => block.readers === 0 && mayGo(block));
      const [victim] = candidates.sort((a, b) => rank(a) - rank(b) || a.usedAt - b.usedAt);
      if (!victim) return false;
      await this.evict(victim);
    }
    return true;
  }

  #forget(slice: Slice): void {
    const all = this.#slices.get(slice.key) ?? [];
    if (!all.includes(slice)) return;
    slice.block.liveSlices--;
    if (all.length === 1) this.#slices.delete(slice.key);
    else all.splice(all.indexOf(slice), 1);
  }
}
