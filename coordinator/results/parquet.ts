import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { RecordBatch } from 'apache-arrow';
import { type Column, deferred, quoteText, Semaphore, throwIfCancelled } from '../../base/index.ts';
import { storedTypeOf } from '../../connectors/index.ts';
import { createScratchDirectory, springbokHome } from '../../impalad/index.ts';
import { Kernel, type RowBuffer } from '../../kernel/index.ts';
import { resultTypesOf } from '../planner/result-types.ts';
import type { Exporter, WriteChunk } from './exporter.ts';

/** Parquet holds these types exactly. A table avoids them only because Hive does not know them. */
const KEPT_TYPES = ['TIME', 'UUID', 'JSON', 'UTINYINT', 'USMALLINT', 'UINTEGER', 'UBIGINT'];

/** Rows beyond this limit wait on disk. */
const MEMORY_LIMIT = '1GB';
/** Each export has that much memory beyond the engine's limit, so a server's further exports wait. */
const turns = new Semaphore(2);
const COPY_CHUNK_BYTES = 1 << 20;

/** Writes one result with plain Arrow types, by a kernel of its own, as the query's may be on another machine. */
export class ParquetExporter implements Exporter {
  readonly #write: WriteChunk;
  readonly #signal: AbortSignal;
  #columns: readonly Column[] = [];
  #folder = '';
  #open: { readonly kernel: Kernel; readonly rows: RowBuffer } | undefined;
  readonly #turnEnded = deferred();

  constructor(write: WriteChunk, signal: AbortSignal) {
    this.#write = write;
    this.#signal = signal;
  }

  begin(columns: readonly Column[]): void {
    const sentTypes = resultTypesOf(columns, 'arrow');
    this.#columns = columns.map(({ name, type: ownType }, index) => {
      const type = sentTypes[index] ?? ownType;
      return { name, type: KEPT_TYPES.includes(type) ? type : storedTypeOf({ name, type }) };
    });
  }

  async add(batch: RecordBatch): Promise<void> {
    if (!this.#open) {
      await this.#awaitTurn();
      this.#folder = await createScratchDirectory(springbokHome());
      const spillDirectory = join(this.#folder, 'spill');
      const kernel = await Kernel.open({ threads: 2, memoryLimit: MEMORY_LIMIT, spillDirectory });
      this.#open = { kernel, rows: kernel.createRowBuffer(this.#columns) };
    }
    await this.#open.rows.append(batch);
  }

  async end(): Promise<void> {
    if (!this.#open) return;
    const { kernel, rows } = this.#open;
    const file = join(this.#folder, 'result.parquet');
    await kernel.run(`COPY (${await rows.seal()}) TO ${quoteText(file)} (FORMAT parquet)`, { signal: this.#signal });
    // A slow reader keeps no other export waiting.
    await this.#freeMemory();
    for await (const chunk of createReadStream(file, { highWaterMark: COPY_CHUNK_BYTES })) await this.#write(chunk);
  }

  async close(): Promise<void> {
    await this.#freeMemory();
    if (this.#folder) await rm(this.#folder, { recursive: true, force: true });
  }

  async #awaitTurn(): Promise<void> {
    const begun = deferred();
    void turns.run(() => {
      begun.resolve();
      return this.#turnEnded.promise;
    });
    throwIfCancelled(this.#signal);
    await Promise.race([begun.promise, once(this.#signal, 'abort')]);
    throwIfCancelled(this.#signal);
  }

  async #freeMemory(): Promise<void> {
    const open = this.#open;
    this.#open = undefined;
    try {
      await open?.rows.drop();
      await open?.kernel.close();
    } finally {
      this.#turnEnded.resolve();
    }
  }
}
