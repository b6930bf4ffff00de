import { randomInt } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type * as arrow from 'apache-arrow';
import koffi from 'koffi';
import { cancelled, toSpringbokError } from '../../base/errors.ts';
import { type Column, quoteName } from '../../base/sql-text.ts';
import type { Connection } from './connection.ts';
import { destroyChunk, Importer } from './importer.ts';
import { exitDespiteCallbacks, kernelCallback, kernelFunction, type Pointer } from './library.ts';
import { describeResult, idArgumentOf, type TableFunction } from './table-function.ts';

// The kernel asks a table function for 2,048 rows at a time, and each call to JavaScript waits for the event loop. So
// the function gives a whole batch as one row of lists, which the SQL unnests. A callback cannot wait for a promise
// either: when no batch is ready it gives empty lists and a pause, which the SQL sleeps for.

const setBindData = kernelFunction('function_bind_set_bind_data', 'pointer', 'pointer');
const bindDataOf = kernelFunction('table_function_init_global_get_bind_data', 'pointer', 'slot');
const setGlobalState = kernelFunction('table_function_init_global_set_global_state', 'pointer', 'pointer');
const setMaxThreads = kernelFunction('table_function_init_global_set_max_threads', 'pointer', 'count');
const setLocalState = kernelFunction('table_function_init_local_set_local_state', 'pointer', 'pointer');
const globalStateOf = kernelFunction('table_function_exec_get_global_state', 'pointer', 'slot');
const localStateOf = kernelFunction('table_function_exec_get_local_state', 'pointer', 'slot');
const outputOf = kernelFunction('table_function_exec_get_output_chunk', 'pointer', 'slot');
const partitionGlobalState = kernelFunction('table_function_partition_data_get_global_state', 'pointer', 'slot');
const partitionLocalState = kernelFunction('table_function_partition_data_get_local_state', 'pointer', 'slot');
const setBatchIndex = kernelFunction('table_function_partition_data_set_batch_index', 'pointer', 'count');
const vectorOf = kernelFunction('data_chunk_get_vector', 'pointer', 'count', 'slot');
const childOf = kernelFunction('vector_get_child', 'pointer', 'count', 'slot');
const valuesOf = kernelFunction('vector_get_data_mutable', 'pointer', 'slot');
const setSize = kernelFunction('vector_set_size', 'pointer', 'count');
const referenceVector = kernelFunction('vector_reference', 'pointer', 'pointer');

const READ_AHEAD_BATCHES = 4;
const MAX_THREADS = 16;
const PAUSE_MS = 1;
/** The share of rows that the optimiser expects to pass the condition that pauses. */
const GUESSED_SELECTIVITY = 0.2;

/**
 * Takes a batch's columns, whose memory must not change until `onRelease` is called. It resolves when there is room
 * for more, and throws once no more are wanted.
 */
export type SendBatch = (columns: readonly arrow.Data[], onRelease?: () => void) => Promise<void>;

export interface BatchSource {
  /** At least one. Batches match them by position, and a column of another Arrow type than the declared one is cast. */
  readonly columns: readonly Column[];
  /** No rows, with the Arrow types that every batch must have. */
  readonly emptyBatch: arrow.RecordBatch;
  /** By this the kernel chooses which side of a join to hold in memory. */
  readonly estimatedRows: number;
  /** Sends all rows, each time that the SELECT runs. What it throws fails the statement unchanged. */
  produce(send: SendBatch): Promise<void>;
}

const streams = new Map<bigint, BatchStream>();
const scans = new Map<bigint, Scan>();
let nextId = 1n;

/** A `duckdb_v2_opaque` that holds an id in place of a pointer. */
const opaque = (id: bigint): BigUint64Array => BigUint64Array.of(id, 0n, 0n);

interface Chunk {
  readonly handle: Pointer;
  readonly rows: number;
}

/** Writes one row: the pause, and then a list for each of the chunk's columns. */
function writeRow(output: Pointer, columnCount: number, chunk: Chunk | undefined): void {
  const pause = vectorOf.create(output, 0);
  setSize(pause, 1);
  koffi.encode(valuesOf.create(pause), 'int64_t', chunk ? 0 : PAUSE_MS);
  for (let index = 0; index < columnCount; index++) {
    const list = vectorOf.create(output, index + 1);
    // A list is its offset and its length.
    koffi.encode(valuesOf.create(list), 'uint64_t', [0, chunk?.rows ?? 0], 2);
    if (chunk) referenceVector(childOf.create(list, 0), vectorOf.create(chunk.handle, index));
  }
}

/** One reading of a stream, which all of a statement's threads share. */
class Scan {
  readonly id = nextId++;
  /** For each thread, the number of its latest call. The kernel keeps rows in the order of these. */
  readonly positions = new Map<bigint, number>();
  readonly #stream: BatchStream;
  readonly #chunks: Chunk[] = [];
  #calls = 0;
  #producing: Promise<void> | undefined;
  #end: { readonly failure?: Error } | undefined;
  #onRoom = (): void => {};

  constructor(stream: BatchStream) {
    this.#stream = stream;
  }

  /** Leaves the output empty at the end of the rows. */
  fill(output: Pointer, thread: bigint): void {
    // A scan that the kernel never reaches, or reaches late, holds nothing until then.
    this.#producing ??= this.#produce();
    this.positions.set(thread, this.#calls++);
    const chunk = this.#chunks.shift();
    if (!chunk && this.#end?.failure) throw this.#end.failure;
    if (!chunk && this.#end) return;
    writeRow(output, this.#stream.source.columns.length, chunk);
    if (chunk) destroyChunk(chunk.handle);
    this.#onRoom();
  }

  async stop(): Promise<void> {
    this.#end = { failure: cancelled() };
    this.#onRoom();
    await this.#producing;
    for (const { handle } of this.#chunks.splice(0)) destroyChunk(handle);
    scans.delete(this.id);
  }

  async #produce(): Promise<void> {
    try {
      await this.#stream.source.produce(async (columns, onRelease) => {
        if (columns[0]?.length) this.#chunks.push(this.#stream.import(columns, onRelease));
        else await nextTurn().then(onRelease);
        while (this.#chunks.length >= READ_AHEAD_BATCHES && !this.#end) {
          await new Promise<void>((resolve) => {
            this.#onRoom = resolve;
          });
        }
        if (this.#end) throw cancelled();
      });
      this.#end ??= {};
    } catch (error) {
      this.#end ??= { failure: toSpringbokError(error) };
    }
  }
}

/** Arrow batches that the kernel reads in place while a query runs, so that only a few are in memory at once. */
export class BatchStream {
  readonly source: BatchSource;
  /** Of the batches that have been sent. */
  rowCount = 0;
  /** Random, so that no other query can name the stream. */
  readonly #id = BigInt(randomInt(1, 2 ** 48));
  /** The importer works in this connection's context. */
  readonly #connection: Connection;
  readonly #scans: Scan[] = [];
  #importer: Importer | undefined;

  constructor(source: BatchSource, connection: Connection) {
    this.source = source;
    this.#connection = connection;
  }

  /** Gives a SELECT of the rows with the declared names and types, for any connection. It is called once. */
  async open(): Promise<string> {
    streams.set(this.#id, this);
    const call = `${BATCH_STREAM_FUNCTION.name}(${this.#id})`;
    await this.#connection.describe(`FROM ${call}`);
    const list = this.source.columns.map(
      ({ name, type }, index) => `CAST(unnest(c${index + 1}) AS ${type}) AS ${quoteName(name)}`,
    );
    return `SELECT ${list.join(', ')} FROM ${call} WHERE sleep_ms(c0) IS NULL`;
  }

  /** Stops the producers. No statement that reads the rows may be running. */
  async drop(): Promise<void> {
    streams.delete(this.#id);
    await Promise.all(this.#scans.splice(0).map((scan) => scan.stop()));
    this.#importer?.close();
    this.#connection.close();
  }

  bind(result: Pointer, context: Pointer): void {
    this.#importer ??= new Importer(context, this.source.emptyBatch.schema.fields);
    const types = ['BIGINT', ...this.#importer.fields.map(({ type }) => `${type}[]`)];
    const columns = types.map((type, index) => ({ name: `c${index}`, type }));
    describeResult(result, context, { columns, estimatedRows: this.source.estimatedRows / GUESSED_SELECTIVITY });
  }

  startScan(): Scan {
    const scan = new Scan(this);
    this.#scans.push(scan);
    scans.set(scan.id, scan);
    return scan;
  }

  import(columns: readonly arrow.Data[], onRelease?: () => void): Chunk {
    const rows = columns[0]?.length ?? 0;
    this.rowCount += rows;
    return { handle: (this.#importer as Importer).import(columns, onRelease), rows };
  }
}

function known<T>(objects: ReadonlyMap<bigint, T>, id: bigint): T {
  const found = objects.get(id);
  if (!found) throw new Error(`${BATCH_STREAM_FUNCTION.name} is internal`);
  return found;
}

export const BATCH_STREAM_FUNCTION: TableFunction = {
  name: 'springbok_batches',
  prunesColumns: false,
  callbacks: {
    bind: kernelCallback(3, (call, result, context) => {
      const id = BigInt(idArgumentOf(call));
      known(streams, id).bind(result, context);
      setBindData(call, opaque(id));
    }),
    init_global: kernelCallback(2, (call) => {
      setGlobalState(call, opaque(known(streams, bindDataOf.create(call)).startScan().id));
      setMaxThreads(call, MAX_THREADS);
    }),
    init_local: kernelCallback(2, (call) => setLocalState(call, opaque(nextId++))),
    exec: kernelCallback(2, (call) =>
      known(scans, globalStateOf.create(call)).fill(outputOf.create(call), localStateOf.create(call)),
    ),
    partition_data: kernelCallback(2, (call) => {
      const { positions } = known(scans, partitionGlobalState.create(call));
      setBatchIndex(call, positions.get(partitionLocalState.create(call)) ?? 0);
    }),
  },
};

exitDespiteCallbacks(() => streams.size > 0);
