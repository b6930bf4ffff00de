import { LRUCache } from 'lru-cache';
import { getOrCreate } from '../../base/index.ts';

/** Use longer ago than this earns nothing. */
const REMEMBERED_MS = 3_600_000;
const MAX_SPLITS = 200_000;
const MAX_TABLES = 2000;

/** When statements last read something. */
export class Use {
  #statement = '';
  #lastAt = -Infinity;
  #previousAt = -Infinity;

  /** A statement counts once, however often it reads the thing. */
  note(statement: string, now: number): void {
    if (statement !== this.#statement)
      [this.#statement, this.#previousAt, this.#lastAt] = [statement, this.#lastAt, now];
  }

  get isUnread(): boolean {
    return this.#lastAt === -Infinity;
  }

  /** The time since the use before the last. */
  unusedMs(now: number): number {
    return now - this.#previousAt;
  }

  isRepeated(now: number): boolean {
    return this.unusedMs(now) < REMEMBERED_MS;
  }
}

export class SplitUse extends Use {
  /** The daemons that were told to keep the split, by name. */
  homes: readonly string[] = [];
  /** How many daemons there were then. With more, splits are dealt out anew. */
  daemonCount = 0;
  /** The columns that they were told to keep, as one text. */
  columns = '';
  /** When to tell them again, in case they have lost it. */
  dueAt = 0;
}

/** What all daemons last said that they hold of a table. */
export interface Held {
  readonly daemons: string;
  readonly columns: ReadonlySet<string>;
  readonly splits: ReadonlySet<string>;
}

/** A table that the daemons keep divided by the hash of one column. */
export interface BucketedCopy {
  /** How many joins have moved the table by that column, or would have. */
  joins: number;
  dueAt: number;
  held?: Held | undefined;
}

export class TableUse {
  readonly columns = new Map<string, Use>();
  /** By the name of the column. */
  readonly copies = new Map<string, BucketedCopy>();
  /** Set if each daemon holds the table whole. */
  everywhere: Held | undefined;
  /** When to tell the daemons again to keep all of a cached table. */
  pinDueAt = 0;
}

/** What a coordinator's queries have read of late. Nothing here bears on a result. */
export class Usage {
  readonly #splits = new LRUCache<string, SplitUse>({ maxSize: MAX_SPLITS, sizeCalculation: () => 1 });
  readonly #tables = new LRUCache<string, TableUse>({ maxSize: MAX_TABLES, sizeCalculation: () => 1 });

  ofSplit(rows: string): SplitUse {
    return getOrCreate<string, SplitUse>(this.#splits, rows, () => new SplitUse());
  }

  ofTable(name: string): TableUse {
    return getOrCreate<string, TableUse>(this.#tables, name, () => new TableUse());
  }

  homesOf(rows: string, daemonCount: number): readonly string[] {
    const use = this.#splits.peek(rows);
    return use && use.daemonCount >= daemonCount ? use.homes : [];
  }
}
