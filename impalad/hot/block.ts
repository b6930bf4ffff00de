import { type Column, groupAdjacent, SpringbokError, sumBy } from '../../base/index.ts';
import type { Kernel, StatementOptions } from '../../kernel/index.ts';

/** The rows of one split in a block. */
export interface Slice {
  readonly block: Block;
  readonly key: string;
  /** Among the block's slices. */
  readonly position: number;
  /** The identity of each of the block's columns. */
  readonly columns: readonly string[];
  rows: number;
}

/** A split's key and identities, and a SELECT of its rows. */
export interface NewSlice extends Pick<Slice, 'key' | 'columns'> {
  readonly select: string;
}

/** More ranges than this are slower to test than a list. */
const MAX_RANGES = 8;

let nextId = 1;

/**
 * Some columns of some splits, in one compressed table of the kernel. It has a database to itself, so that compressing
 * it waits for no reader of another. Once sealed, it never changes.
 */
export class Block {
  readonly slices: Slice[] = [];
  /** How many slices no newer block has replaced. */
  liveSlices = 0;
  readers = 0;
  usedAt = performance.now();
  /** The cached table that the block belongs to. */
  pinnedBy: string | undefined;
  /** A full block is not merged with others. */
  isFull = false;
  readonly #kernel: Kernel;
  readonly #database = `springbok_hot_${nextId++}`;
  readonly #names: readonly string[];

  private constructor(kernel: Kernel, width: number) {
    this.#kernel = kernel;
    this.#names = Array.from({ length: width }, (_, position) => `c${position}`);
  }

  static async create(kernel: Kernel, columns: readonly Column[]): Promise<Block> {
    const block = new Block(kernel, columns.length);
    await kernel.run(`ATTACH ':memory:' AS ${block.#database} (COMPRESS)`);
    try {
      const definitions = ['slice INTEGER', ...columns.map(({ type }, at) => `${block.#names[at]} ${type}`)];
      await kernel.run(`CREATE TABLE ${block.#table} (${definitions.join(', ')})`);
      const [, ...stored] = await kernel.describe(`FROM ${block.#table}`);
      const changed = columns.find(({ type }, at) => type !== stored[at]?.type);
      if (changed) throw new SpringbokError('UNSUPPORTED', `A table of the kernel cannot hold ${changed.type}`);
      return block;
    } catch (error) {
      await block.drop();
      throw error;
    }
  }

  get #table(): string {
    return `${this.#database}.main.decoded`;
  }

  /** Adds all of the splits or none. `verify` throws if the rows that were read cannot be trusted. */
  async append(added: readonly NewSlice[], options: StatementOptions, verify: () => Promise<void>): Promise<void> {
    const first = this.slices.length;
    const names = this.#names.join(', ') || 'unread';
    const selects = added.map(
      ({ select }, at) => `SELECT ${[first + at, ...this.#names].join(', ')} FROM (${select}) AS split(${names})`,
    );
    try {
      await this.#kernel.run(`INSERT INTO ${this.#table} ${selects.join(' UNION ALL ')}`, options);
      await verify();
    } catch (error) {
      await this.#kernel.run(`DELETE FROM ${this.#table} WHERE slice >= ${first}`);
      throw error;
    }
    this.slices.push(
      ...added.map(({ key, columns }, at) => ({ block: this, key, columns, position: first + at, rows: 0 })),
    );
    await this.#kernel.run(`CHECKPOINT ${this.#database}`);
  }

  async seal(): Promise<void> {
    const sql = `SELECT slice, count(*)::DOUBLE AS n FROM ${this.#table} GROUP BY slice`;
    for (const { slice, n } of await this.#kernel.rows<{ slice: number; n: number }>(sql))
      (this.slices[slice] as Slice).rows = n;
  }

  /** A SELECT of slices that are in the block's order, and of the columns at these positions. */
  selectOf(slices: readonly Slice[], positions: readonly number[]): string {
    if (positions.length === 0) return `SELECT NULL FROM repeat(true, ${sumBy(slices, ({ rows }) => rows)})`;
    const where = slices.length === this.slices.length ? '' : ` WHERE ${conditionOf(slices)}`;
    return `SELECT ${positions.map((position) => this.#names[position]).join(', ')} FROM ${this.#table}${where}`;
  }

  async drop(): Promise<void> {
    await this.#kernel.run(`DETACH DATABASE IF EXISTS ${this.#database}`);
  }
}

function conditionOf(slices: readonly Slice[]): string {
  const positions = slices.map(({ position }) => position);
  const between = (run: readonly number[]): string => `slice BETWEEN ${run[0]} AND ${run.at(-1)}`;
  const runs = groupAdjacent(positions.entries(), ([at, position]) => String(position - at));
  if (runs.length <= MAX_RANGES) return runs.map((run) => between(run.map(([, position]) => position))).join(' OR ');
  const wanted = new Set(positions);
  const flags = Array.from({ length: (positions.at(-1) as number) + 1 }, (_, position) => Number(wanted.has(position)));
  return `${between(positions)} AND CAST('[${flags}]' AS BOOLEAN[])[slice + 1]`;
}
