import { randomUUID } from 'node:crypto';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { makeData, RecordBatch, Uint64 } from 'apache-arrow';
import type { ReadContext } from '../../connectors/index.ts';

const HASH_BYTES = 8;
const HASHES_IN_MEMORY = 131_072;

function hashesOf(batch: RecordBatch): Buffer {
  const hashes: BigUint64Array = batch.data.children.at(-1)?.values;
  return Buffer.from(hashes.slice(0, batch.numRows).buffer);
}

/** The hash of every row that the client has been given, in order. All but the latest are kept on disk. */
export class DeliveredRows {
  count = 0;
  /** The result's Arrow field names, once there are rows. */
  names: readonly string[] = [];
  readonly #path: string;
  #file: FileHandle | undefined;
  #written = 0;
  #pending: Uint8Array[] = [];

  constructor(scratchDirectory: string) {
    this.#path = join(scratchDirectory, randomUUID());
  }

  /** Notes a batch whose last column holds its rows' hashes, and gives it without that column. */
  async add(batch: RecordBatch): Promise<RecordBatch> {
    const last = batch.numCols - 1;
    const rows = batch.selectAt(Array.from({ length: last }, (_, index) => index));
    this.#pending.push(hashesOf(batch));
    this.count += batch.numRows;
    this.names = rows.schema.names as string[];
    if (this.count - this.#written > HASHES_IN_MEMORY) await this.#flush();
    return rows;
  }

  /** Whether a batch with hashes starts with the rows that were delivered from `position` on, as far as both go. */
  async isRepeatedBy(batch: RecordBatch, position: number): Promise<boolean> {
    const given = Buffer.alloc(Math.min(batch.numRows, this.count - position) * HASH_BYTES);
    await (await this.#flush()).read(given, 0, given.length, position * HASH_BYTES);
    return given.equals(hashesOf(batch).subarray(0, given.length));
  }

  /** A kernel SELECT of the hashes from position `start` on, as the column `hash`. */
  async select(start: number, context: ReadContext): Promise<string> {
    const file = await this.#flush();
    const buffer = context.createRowBuffer([{ name: 'hash', type: 'UBIGINT' }]);
    for (let position = start; position < this.count; position += HASHES_IN_MEMORY) {
      const data = new BigUint64Array(Math.min(HASHES_IN_MEMORY, this.count - position));
      await file.read(data, 0, data.byteLength, position * HASH_BYTES);
      await buffer.append(new RecordBatch({ hash: makeData({ type: new Uint64(), data }) }));
    }
    return buffer.seal();
  }

  async close(): Promise<void> {
    if (!this.#file) return;
    await this.#file.close();
    await rm(this.#path, { force: true });
  }

  async #flush(): Promise<FileHandle> {
    this.#file ??= await open(this.#path, 'a+', 0o600);
    await this.#file.appendFile(Buffer.concat(this.#pending.splice(0)));
    this.#written = this.count;
    return this.#file;
  }
}
