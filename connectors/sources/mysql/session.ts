import type { Socket } from 'node:net';
import { promisify } from 'node:util';
import mysql, { type Connection, type QueryError, type ResultSetHeader, type RowDataPacket } from 'mysql2';
import { type ErrorCode, SpringbokError, untilAborted } from '../../../base/index.ts';
import type { Cell, Dialect, Session } from '../sql/dialect.ts';
import type { Statement } from '../sql/statement.ts';
import { connectionOptions, sslMode } from './connection-options.ts';
import { MAX_SORT_BYTES } from './types.ts';

/** MySQL sorts a row together with its JSON and spatial values, and by default has room for 256 KB. */
const SORT_BUFFER_BYTES = 8 << 20;

// A server's defaults could pad CHAR values, cut results short, give up on a reader that has paused, round a value
// without a note, or take an inserted 0 for the next id.
const SETTINGS = `SET NAMES utf8mb4, SESSION time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO',
  sql_auto_is_null = 0, sql_notes = 1, sql_select_limit = 18446744073709551615, max_sort_length = ${MAX_SORT_BYTES}, net_write_timeout = 600,
  sort_buffer_size = CAST(GREATEST(@@sort_buffer_size, ${SORT_BUFFER_BYTES}) AS UNSIGNED)`;
/** At any other level, each statement of a transaction takes a snapshot of its own. */
const ISOLATION = 'SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ';

const OUT_OF_SORT_MEMORY = 1038;
const UNSAFE_FOR_BINARY_LOG = 1592;
const WRONG_LOGIN = [1045, 1698];
const ERROR_NUMBERS: readonly (readonly [ErrorCode, readonly number[]])[] = [
  ['ACCESS_DENIED', [1044, 1130, 1142, 1143, 1792]],
  ['NOT_FOUND', [1049, 1146]],
  ['UNAVAILABLE', [1040, 1053, 1203, 1205, 1213, 1226, 1317, 1412, 1927]],
  ['LIMIT_EXCEEDED', [1969, 3024]],
];

export const classify: Dialect['classify'] = (error) => {
  const { errno = 0 } = error as QueryError;
  // Errors of the socket have a negative number or none.
  if (errno <= 0) return { code: 'UNAVAILABLE' };
  if (WRONG_LOGIN.includes(errno)) return { code: 'ACCESS_DENIED', hint: 'wrong user or password' };
  return { code: ERROR_NUMBERS.find(([, numbers]) => numbers.includes(errno))?.[0] ?? 'INVALID_QUERY' };
};

export const isFailedSort = (error: unknown): boolean => (error as QueryError).errno === OUT_OF_SORT_MEMORY;

export class MysqlSession implements Session {
  readonly #url: URL;
  #connection!: Connection;
  #broken!: AbortController;
  #serverIdentity = '';

  constructor(url: URL) {
    this.#url = url;
    this.#open();
  }

  get socket(): Socket {
    return (this.#connection as Connection & { stream: Socket }).stream;
  }

  async connect(): Promise<void> {
    try {
      await this.#call((done) => this.#connection.connect(done));
    } catch (error) {
      const options = this.#url.searchParams;
      if ((error as QueryError).code !== 'HANDSHAKE_NO_SSL_SUPPORT' || sslMode(options) !== 'PREFERRED') throw error;
      options.set('ssl-mode', 'DISABLED');
      this.socket.destroy();
      this.#open();
      return this.connect();
    }
    await this.run(SETTINGS);
    await this.run(ISOLATION);
    await this.stream({ text: 'SELECT @@hostname, @@port, @@server_id', values: [] }, (row) => {
      this.#serverIdentity = row.join();
    });
  }

  async run(text: string): Promise<void> {
    await this.#call<unknown>((done) => this.#connection.query(text, done));
  }

  stream({ text, values }: Statement, onRow: (row: Cell[]) => void): Promise<void> {
    return this.#call((done) => {
      const command = this.#connection.execute(text, values as (string | number)[]);
      command
        .on('result', onRow as (row: unknown) => void)
        .on('error', done)
        .on('end', done);
    });
  }

  async insert(text: string, values: ReadonlyArray<string | null>): Promise<void> {
    const { warningStatus } = await this.#call<ResultSetHeader>((done) =>
      this.#connection.execute<ResultSetHeader>(text, [...values], done),
    );
    // The session is not in strict mode, which would still only note some of the values that it changes.
    if (warningStatus > 0) {
      const warnings = await this.#call<RowDataPacket[]>((done) =>
        this.#connection.query<RowDataPacket[]>('SHOW WARNINGS', done),
      );
      const change = warnings.find((warning) => warning[1] !== UNSAFE_FOR_BINARY_LOG);
      if (change || warnings.length < warningStatus) {
        const cause = change?.[2] ?? 'it gave more warnings than its max_error_count keeps';
        throw new SpringbokError('BAD_DATA', `The server would not store a value as it is: ${cause}`);
      }
    }
    this.#connection.unprepare(text);
  }

  async interrupt(signal: AbortSignal): Promise<void> {
    // After a restart, or behind a load balancer, our thread's number may be somebody else's.
    if (this.#broken.signal.aborted) return;
    const other = new MysqlSession(this.#url);
    try {
      await untilAborted(other.connect(), signal);
      if (other.#serverIdentity !== this.#serverIdentity) return;
      await untilAborted(other.run(`KILL ${this.#connection.threadId}`), signal);
    } finally {
      other.socket.unref();
      if (signal.aborted) other.socket.destroy();
      else other.close();
    }
  }

  close(): void {
    this.#connection.end(() => undefined);
  }

  #open(): void {
    const broken = new AbortController();
    this.#broken = broken;
    const options = connectionOptions(this.#url);
    this.#connection = mysql.createConnection(options);
    // The driver gives TLS no name for an IP address. Node then checks the certificate against this, or else `localhost`.
    if (options.host) Object.assign(this.socket, { _host: options.host });
    // The driver tells a streaming statement nothing when its connection is lost.
    this.#connection.on('error', (error) => broken.abort(error));
  }

  #call<T = void>(start: (done: (error?: Error | null, result?: T) => void) => void): Promise<T> {
    const call = promisify(start)() as Promise<T>;
    return untilAborted(call, this.#broken.signal);
  }
}
