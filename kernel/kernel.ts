import type { RecordBatch } from 'apache-arrow';
import { batchToRows, type Row } from './arrow-values.ts';
import { mayLoseKernelTypes, noteKernelTypes } from './kernel-types.ts';
import type { Connection } from './native/connection.ts';
import { Database } from './native/database.ts';
import type { BufferColumn, RowBuffer } from './native/row-buffer.ts';
import type { Column } from './sql-text.ts';

export interface KernelOptions {
  readonly threads?: number | undefined;
  /** A size such as `4GB`. */
  readonly memoryLimit?: string | undefined;
  /** Where rows go beyond the memory limit. Without it, nothing spills. */
  readonly spillDirectory?: string | undefined;
  /** Further DuckDB settings for the whole database. */
  readonly settings?: Readonly<Record<string, string>>;
}

export interface StatementOptions {
  readonly signal?: AbortSignal | undefined;
  /** DuckDB settings for this statement alone, such as `TimeZone`. */
  readonly settings?: Readonly<Record<string, string>> | undefined;
}

export interface StreamOptions extends StatementOptions {
  /** Keeps every kernel type, as Arrow extension types that only another kernel can read. */
  readonly lossless?: boolean;
  readonly batchRows?: number;
}

/** The vectorised SQL engine inside a process. Each statement gets its own connection, so any number may overlap. */
export class Kernel {
  readonly #database: Database;

  private constructor(database: Database) {
    this.#database = database;
  }

  static async open(options: KernelOptions = {}): Promise<Kernel> {
    const database = await Database.open({
      autoinstall_known_extensions: 'false',
      autoload_known_extensions: 'false',
      // Files are cached by identity above the kernel. Its own cache could keep a hole of a sparse file.
      enable_external_file_cache: 'false',
      temp_directory: options.spillDirectory ?? '',
      ...(options.threads === undefined ? {} : { threads: String(options.threads) }),
      ...(options.memoryLimit === undefined ? {} : { memory_limit: options.memoryLimit }),
      ...options.settings,
    });
    return new Kernel(database);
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
        yield batch;
      }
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
    return this.#database.createRowBuffer(columns);
  }

  /** Lets statements bind the tables of `declarePlaceholder`. */
  enablePlaceholders(): Promise<void> {
    return this.#withConnection({}, async (connection) => connection.enablePlaceholders());
  }

  async close(): Promise<void> {
    await this.#database.close();
  }

  #connect({ settings = {} }: StatementOptions): Connection {
    const connection = this.#database.connect();
    try {
      for (const [name, value] of Object.entries(settings)) connection.set(name, value);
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
    } finally {
      connection.close();
    }
  }
}
