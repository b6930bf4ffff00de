import type { RecordBatch } from 'apache-arrow';
import { SpringbokError } from '../base/errors.ts';
import type { Column } from '../base/sql-text.ts';
import { mayLoseKernelTypes, noteKernelTypes, refuseWrappedIntervals } from './arrow-batches.ts';
import { batchToRows, type Row } from './arrow-values.ts';
import { BATCH_STREAM_FUNCTION, type BatchSource, BatchStream } from './native/batch-stream.ts';
import type { Connection } from './native/connection.ts';
import { Database } from './native/database.ts';
import { PLACEHOLDER_TABLE_FUNCTION } from './native/placeholders.ts';
import { type BufferColumn, RowBuffer } from './native/row-buffer.ts';

export interface KernelOptions {
  readonly threads?: number | undefined;
  /** A size such as `4GB`. */
  readonly memoryLimit?: string | undefined;
  /** Where rows go beyond the memory limit. Without it, nothing spills. */
  readonly spillDirectory?: string | undefined;
  /** Further DuckDB settings for the whole database. */
  readonly settings?: Readonly<Record<string, string>>;
  /** Lets statements bind the tables of `declarePlaceholder`, in place of reading batch streams. */
  readonly bindsPlaceholders?: boolean;
  /** Statements to run whenever the database is opened. */
  readonly setUp?: readonly string[];
}

export interface StatementOptions {
  readonly signal?: AbortSignal | undefined;
  /** DuckDB settings for this statement alone, such as `TimeZone`. */
  readonly settings?: Readonly<Record<string, string>> | undefined;
  /** Is given what reads how far the statement is, from 0 to 1, while it runs. */
  readonly watch?: ((shareDone: () => number) => void) | undefined;
}

export interface StreamOptions extends StatementOptions {
  /** Keeps every kernel type, as Arrow extension types that only another kernel can read. */
  readonly lossless?: boolean;
  readonly batchRows?: number;
}

async function openDatabase(options: KernelOptions, generation: number): Promise<Database> {
  const database = await Database.open({
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    // Files are cached by identity above the kernel. Its own cache could keep a hole of a sparse file.
    enable_external_file_cache: 'false',
    temp_directory: options.spillDirectory ? `${options.spillDirectory}${generation || ''}` : '',
    ...(options.threads === undefined ? {} : { threads: String(options.threads) }),
    ...(options.memoryLimit === undefined ? {} : { memory_limit: options.memoryLimit }),
    ...options.settings,
  });
  const connection = database.connect();
  try {
    connection.register(options.bindsPlaceholders ? PLACEHOLDER_TABLE_FUNCTION : BATCH_STREAM_FUNCTION);
    for (const statement of options.setUp ?? []) await connection.run(statement);
  } finally {
    connection.close();
  }
  return database;
}

/** The vectorised SQL engine inside a process. Each statement gets its own connection, so any number may overlap. */
export class Kernel {
  #options: KernelOptions;
  /** Row buffers of an invalidated database may still be in use, so it is closed only with the kernel. */
  readonly #invalidated: Database[] = [];
  #database: Database;
  #recovery: Promise<void> = Promise.resolve();

  private constructor(options: KernelOptions, database: Database) {
    this.#options = options;
    this.#database = database;
  }

  static async open(options: KernelOptions = {}): Promise<Kernel> {
    return new Kernel(options, await openDatabase(options, 0));
  }

  /** Rises each time that the database is opened anew, without its tables. */
  get generation(): number {
    return this.#invalidated.length;
  }

  /** Runs statements now, and again whenever the database has to be opened anew. */
  async extendSetUp(statements: readonly string[]): Promise<void> {
    this.#options = { ...this.#options, setUp: [...(this.#options.setUp ?? []), ...statements] };
    for (const statement of statements) await this.run(statement);
  }

  /** Runs one statement to its end, and gives the number of rows that it wrote. */
  run(sql: string, options: StatementOptions = {}): Promise<number> {
    return this.#withConnection(options, (connection) => connection.run(sql, options.signal));
  }

  /** Streams a query's result with back-pressure, as at least one batch. A failure in mid-stream is thrown. */
  async *stream(sql: string, options: StreamOptions = {}): AsyncGenerator<RecordBatch> {
    const connection = this.#connect(options);
    try {
      if (options.lossless) connection.set('arrow_lossless_conversion', 'true');
      let isFirst = true;
      for await (const batch of connection.stream(sql, options.signal, options.batchRows)) {
        if (isFirst && options.lossless && mayLoseKernelTypes(batch)) {
          noteKernelTypes(batch, await this.describe(sql, options));
        }
        isFirst = false;
        refuseWrappedIntervals(batch.data);
        yield batch;
      }
    } catch (error) {
      await this.#recoverFrom(error);
      throw error;
    } finally {
      connection.close();
    }
  }

  /** For small results only: this runs JavaScript for every value. */
  async rows<T = Row>(sql: string, options: StatementOptions = {}): Promise<T[]> {
    const batches: Row[][] = [];
    for await (const batch of this.stream(sql, options)) batches.push(batchToRows(batch));
    return batches.flat() as T[];
  }

  /** The names and types of a query's columns. The query is not run. */
  describe(sql: string, options: StatementOptions = {}): Promise<Column[]> {
    return this.#withConnection(options, (connection) => connection.describe(sql));
  }

  /** The way in for Arrow batches. A column whose Arrow type differs from the declared one is cast when it is read. */
  createRowBuffer(columns: readonly BufferColumn[]): RowBuffer {
    const database = this.#database;
    return new RowBuffer(columns, () => database.connect());
  }

  /** The way in for batches that can be made again, which the kernel then neither copies nor keeps. */
  createBatchStream(source: BatchSource): BatchStream {
    return new BatchStream(source, this.#database.connect());
  }

  async close(): Promise<void> {
    await this.#recovery;
    await Promise.all([this.#database, ...this.#invalidated].map((database) => database.close()));
  }

  #connect({ settings = {}, watch }: StatementOptions): Connection {
    const connection = this.#database.connect();
    try {
      for (const [name, value] of Object.entries(settings)) connection.set(name, value);
      watch?.(connection.trackProgress());
    } catch (error) {
      connection.close();
      throw error;
    }
    return connection;
  }

  async #withConnection<T>(options: StatementOptions, use: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = this.#connect(options);
    try {
      return await use(connection);
    } catch (error) {
      await this.#recoverFrom(error);
      throw error;
    } finally {
      connection.close();
    }
  }

  /** After a failed assertion, DuckDB refuses every later statement. One query's fault must not end the daemon's use. */
  async #recoverFrom(error: unknown): Promise<void> {
    if (!(error instanceof SpringbokError) || error.code !== 'INTERNAL') return;
    this.#recovery = this.#recovery.then(async () => {
      const probe = this.#database.connect();
      const isInvalidated = await probe.run('SELECT 1').then(
        () => false,
        () => true,
      );
      probe.close();
      if (!isInvalidated) return;
      const opened = await openDatabase(this.#options, this.generation + 1);
      this.#invalidated.push(this.#database);
      this.#database = opened;
    });
    await this.#recovery;
  }
}
