import { crc32 } from '@node-rs/crc32';
import type { Cell, Session } from './dialect.ts';
import type { Statement } from './statement.ts';

/** Tells one result from another, whatever the order of their rows. */
export class RowDigest {
  #rows = 0;
  #sum = 0;

  add(row: readonly Cell[]): void {
    this.#rows++;
    this.#sum = (this.#sum + crc32(JSON.stringify(row))) % 2 ** 52;
  }

  equals(other: RowDigest): boolean {
    return this.#rows === other.#rows && this.#sum === other.#sum;
  }
}

interface Read {
  readonly tables: readonly string[];
  readonly statement: Statement;
  readonly digest: RowDigest;
}

/**
 * One query's reads of tables that have no snapshots. The server locks such a table for a statement, so one read is of one
 * state. Two reads are of one state if the first gives the same rows again after the second.
 */
export class LiveReads {
  readonly #reads: Read[] = [];

  /** Notes a read that has ended. Gives one of the read's tables whose rows have changed for an earlier read. */
  async add(read: Read, session: Session): Promise<string | undefined> {
    for (const { tables, statement, digest } of this.#reads) {
      const shared = tables.find((table) => read.tables.includes(table));
      if (shared === undefined) continue;
      const again = new RowDigest();
      await session.stream(statement, (row) => again.add(row));
      if (!again.equals(digest)) return shared;
    }
    this.#reads.push(read);
    return undefined;
  }
}
