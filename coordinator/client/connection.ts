import { type RecordBatch, Table } from 'apache-arrow';
import { batchToRows, type Row } from '../../kernel/index.ts';
import type { QueryProfile } from '../query-profile.ts';
import type { Parameters } from '../sql/parameters/values.ts';
import { Session, type SessionOptions } from './session.ts';

export interface QueryOptions {
  readonly signal?: AbortSignal | undefined;
  /** Told when the query waits, runs a part again or falls back, and how far a MapReduce job is. */
  readonly onInfo?: ((text: string) => void) | undefined;
}

/** The parameters may be left out, so the options may come second. */
export type QueryArguments = [parameters?: Parameters, options?: QueryOptions] | [options: QueryOptions];

function isOptions(value: Parameters | QueryOptions | undefined): value is QueryOptions {
  // An AbortController has its signal on its prototype.
  if (value instanceof AbortController) return true;
  const entries = value === undefined || Array.isArray(value) ? [] : Object.entries(value);
  return entries.some(
    ([key, item]) =>
      typeof item === 'function' || (key === 'signal' && (item === undefined || item instanceof AbortSignal)),
  );
}

export class Connection {
  readonly #session: Session;
  #profile: QueryProfile | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  /** What the last query that ran to its end cost. */
  get profile(): QueryProfile | undefined {
    return this.#profile;
  }

  /** The whole result, in memory. */
  async query(sql: string, ...rest: QueryArguments): Promise<Table> {
    const batches: RecordBatch[] = [];
    for await (const batch of this.#batches(sql, rest)) batches.push(batch);
    return batches[0] ? new Table(batches[0].schema, batches) : new Table();
  }

  /** The whole result as objects with exact values. */
  async rows<T = Row>(sql: string, ...rest: QueryArguments): Promise<T[]> {
    const batches: Row[][] = [];
    for await (const batch of this.#batches(sql, rest)) batches.push(batchToRows(batch));
    return batches.flat() as T[];
  }

  /** The query goes only as fast as its batches are taken, and stops when the loop is left. */
  async *stream(sql: string, ...rest: QueryArguments): AsyncGenerator<RecordBatch> {
    for await (const batch of this.#batches(sql, rest)) if (batch.numRows > 0) yield batch;
  }

  close(): Promise<void> {
    return this.#session.close();
  }

  async *#batches(sql: string, [first, second]: QueryArguments): AsyncGenerator<RecordBatch> {
    const [parameters, options] = isOptions(first) ? [undefined, first] : [first, second];
    for await (const event of this.#session.execute(sql, { parameters, signal: options?.signal })) {
      if (event.kind === 'batch') yield event.batch;
      else if (event.kind === 'profile') this.#profile = event.profile;
      else if (event.kind === 'info') options?.onInfo?.(event.text);
    }
  }
}

export async function connect(options: SessionOptions = {}): Promise<Connection> {
  return new Connection(await Session.open(options));
}
