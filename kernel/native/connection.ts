import * as arrow from 'apache-arrow';
import { cancelled, SpringbokError, throwIfCancelled } from '../../base/errors.ts';
import type { Column } from '../../base/sql-text.ts';
import { withUniqueNames } from '../arrow-batches.ts';
import { ARRAY, SCHEMA, withExported } from './arrow-abi.ts';
import { readData, readField } from './arrow-from-c.ts';
import { destroySchema, fieldsOf } from './column-types.ts';
import { destructor, HAS_SMALL_POOL, kernelFunction, type Pointer, toText } from './library.ts';
import { registerTableFunction, type TableFunction } from './table-function.ts';

const connect = kernelFunction('connection_create', 'pointer', 'slot');
const interrupt = kernelFunction('connection_interrupt', 'pointer');
const progressOf = kernelFunction('connection_progress_get', 'pointer', 'outDouble', 'outCount', 'outCount');
const configOf = kernelFunction('connection_get_config', 'pointer', 'slot');
const setOption = kernelFunction('config_set_option_text', 'pointer', 'text', 'text', 'int');
const parse = kernelFunction('parse_sql', 'pointer', 'cString', 'slot');
const nextStatement = kernelFunction('statement_iterator_next', 'pointer', 'slot');
const bind = kernelFunction('statement_bind', 'pointer', 'pointer', 'slot', 'pointer');
const execute = kernelFunction(
  'statement_execute_arrow',
  ...(['pointer', 'pointer', 'pointer', 'pointer', 'count', 'count', 'slot'] as const),
);
const drain = kernelFunction('arrow_result_drain', 'pointer', 'outCount');
const fetchArray = kernelFunction('arrow_result_fetch_array', 'pointer', 'pointer');
const step = kernelFunction('arrow_result_step', 'pointer', 'pointer', 'outInt');
const waitForStep = kernelFunction('arrow_result_wait', 'pointer');
const schemaOfResult = kernelFunction('arrow_result_get_schema', 'pointer', 'pointer');
const destroyConnection = destructor('connection');
const destroyIterator = destructor('statement_iterator');
const destroyStatement = destructor('sql_statement');
const destroyResult = destructor('arrow_result');

const SESSION_SCOPE = 2;
const BATCH_ROWS = 65_536;
const INTERRUPT_INTERVAL_MS = 20;

const STEP = { waiting: 0, cancelled: 3 } as const;

/** As `fetchArray`, in bounded steps between which other statements get the thread. */
async function fetchArrayInSteps(result: Pointer, array: Pointer): Promise<void> {
  const status: [number] = [STEP.waiting];
  for (await step.async(result, array, status); status[0] === STEP.waiting; await step.async(result, array, status)) {
    await waitForStep.async(result);
  }
  if (status[0] === STEP.cancelled) throw cancelled();
}

const fetchNext = HAS_SMALL_POOL ? fetchArrayInSteps : fetchArray.async;

/** Runs one statement at a time, off the event loop. */
export class Connection {
  #handle: Pointer;
  #busy = false;

  constructor(instance: Pointer) {
    this.#handle = connect.create(instance);
  }

  /** Sets an option for this connection alone. */
  set(name: string, value: string): void {
    setOption(configOf.create(this.#idleHandle()), toText(name), toText(value), SESSION_SCOPE);
  }

  /** Gives what reads the share of a running statement that is done. That is 0 at any other time. */
  trackProgress(): () => number {
    this.set('enable_progress_bar', 'true');
    this.set('enable_progress_bar_print', 'false');
    return () => {
      const percentage: [number] = [0];
      if (this.#busy) progressOf(this.#handle, percentage, [0], [0]);
      return Math.max(0, percentage[0]) / 100;
    };
  }

  /** Lets every connection of this database call the function. */
  register(tableFunction: TableFunction): void {
    registerTableFunction(this.#idleHandle(), tableFunction);
  }

  /** Runs a statement to its end, and gives the number of rows that it changed. */
  async run(sql: string, signal?: AbortSignal): Promise<number> {
    if (HAS_SMALL_POOL) {
      let changed = 0;
      for await (const batch of this.stream(sql, signal)) changed += Number(batch.getChild('Count')?.get(0) ?? 0);
      return changed;
    }
    const end = this.#begin(signal);
    let result = 0n;
    try {
      result = await this.#execute(sql, BATCH_ROWS, signal);
      const changed: [number] = [0];
      await drain.async(result, changed);
      return changed[0];
    } catch (error) {
      throwIfCancelled(signal);
      throw error;
    } finally {
      await end(result);
    }
  }

  /** Streams a result with back-pressure. An empty result is one batch of no rows, so the schema always arrives. */
  async *stream(sql: string, signal?: AbortSignal, batchRows = BATCH_ROWS): AsyncGenerator<arrow.RecordBatch> {
    const end = this.#begin(signal);
    let result = 0n;
    try {
      result = await this.#execute(sql, batchRows, signal);
      const root = await withExported(SCHEMA, (struct) => schemaOfResult(result, struct), readField);
      const schema = new arrow.Schema(withUniqueNames(root?.type.children ?? []));
      const type = new arrow.Struct(schema.fields);
      const toBatch = (array: Pointer): arrow.RecordBatch =>
        new arrow.RecordBatch(schema, readData(array, type) as arrow.Data<arrow.Struct>);
      for (let first = true; ; first = false) {
        throwIfCancelled(signal);
        const batch = await withExported(ARRAY, (struct) => fetchNext(result, struct), toBatch);
        if (batch || first) yield batch ?? toBatch(0n);
        if (!batch) return;
      }
    } catch (error) {
      throwIfCancelled(signal);
      throw error;
    } finally {
      await end(result);
    }
  }

  /** Binds a query without running it. */
  async describe(sql: string): Promise<Column[]> {
    const end = this.#begin(undefined);
    try {
      const schema: [Pointer] = [0n];
      await this.#withStatement(sql, (statement) => bind.async(this.#handle, statement, schema, null));
      const columns = fieldsOf(schema[0]).map(({ name, type }) => ({ name, type }));
      destroySchema(schema[0]);
      return columns;
    } finally {
      await end(0n);
    }
  }

  close(): void {
    if (this.#handle === 0n) return;
    destroyConnection(this.#idleHandle());
    this.#handle = 0n;
  }

  #idleHandle(): Pointer {
    if (this.#handle === 0n) throw new SpringbokError('INTERNAL', 'The kernel connection is closed');
    if (this.#busy) throw new SpringbokError('INTERNAL', 'The kernel connection is still running a statement');
    return this.#handle;
  }

  #begin(signal: AbortSignal | undefined): (result: Pointer) => Promise<void> {
    throwIfCancelled(signal);
    const handle = this.#idleHandle();
    this.#busy = true;
    let timer: NodeJS.Timeout | undefined;
    // An interrupt is lost if it comes before the statement has started, so it is repeated.
    const onAbort = (): void => {
      interrupt(handle);
      timer = setInterval(() => interrupt(handle), INTERRUPT_INTERVAL_MS).unref();
    };
    signal?.addEventListener('abort', onAbort, { once: true });
    return async (result) => {
      signal?.removeEventListener('abort', onAbort);
      clearInterval(timer);
      if (result !== 0n) await destroyResult.async(result);
      this.#busy = false;
    };
  }

  #execute(sql: string, batchRows: number, signal: AbortSignal | undefined): Promise<Pointer> {
    return this.#withStatement(sql, (statement) => {
      throwIfCancelled(signal);
      return execute.createAsync(this.#handle, statement, null, null, 0, batchRows);
    });
  }

  async #withStatement<T>(sql: string, use: (statement: Pointer) => Promise<T>): Promise<T> {
    // The kernel would silently drop the text after a NUL.
    if (sql.includes('\0')) throw new SpringbokError('INVALID_QUERY', 'The SQL text holds a NUL character');
    // This only copies the text. Asking for a statement parses it.
    const iterator = parse.create(this.#handle, sql);
    const statements: Pointer[] = [];
    try {
      statements.push(await nextStatement.createAsync(iterator));
      statements.push(nextStatement.create(iterator));
      const [statement, another] = statements;
      if (!statement || another) throw new SpringbokError('INVALID_QUERY', 'Expected exactly one SQL statement');
      return await use(statement);
    } finally {
      statements.forEach(destroyStatement);
      destroyIterator(iterator);
    }
  }
}
