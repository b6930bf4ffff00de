import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import pg from 'pg';
import { type ErrorCode, messageOf } from '../../../base/index.ts';
import type { Cell, Dialect, Session } from '../sql/dialect.ts';
import type { Statement } from '../sql/statement.ts';
import { createClient, dependsOnEncryption, lacksTls, logIn } from './login.ts';
import { readSettings, type Settings } from './settings.ts';
import { type Encryption, encryptionsToTry } from './tls.ts';

const CANCEL_REQUEST_CODE = 80_877_102;

/** By SQLSTATE, or by its class. */
const ERROR_CODES: Readonly<Record<string, ErrorCode>> = {
  '08': 'UNAVAILABLE',
  '22': 'BAD_DATA',
  '25006': 'ACCESS_DENIED',
  '28': 'ACCESS_DENIED',
  '3D': 'NOT_FOUND',
  '40': 'UNAVAILABLE',
  '42501': 'ACCESS_DENIED',
  '42P01': 'NOT_FOUND',
  '53': 'UNAVAILABLE',
  '57014': 'LIMIT_EXCEEDED',
  '57': 'UNAVAILABLE',
};

export const classify: Dialect['classify'] = (error) => {
  if (error instanceof pg.DatabaseError) {
    const state = error.code ?? '';
    if (state === '28P01') return { code: 'ACCESS_DENIED', hint: 'wrong user or password' };
    return { code: ERROR_CODES[state] ?? ERROR_CODES[state.slice(0, 2)] ?? 'INVALID_QUERY' };
  }
  const lacksPassword = messageOf(error).includes('client password must be');
  return lacksPassword ? { code: 'ACCESS_DENIED', hint: 'the server asks for a password' } : { code: 'UNAVAILABLE' };
};

/** Hands rows over as the server's text, which the driver's own query would parse and copy. */
class TextQuery extends pg.Query {
  onRow: (row: Cell[]) => void = () => undefined;

  handleDataRow(message: { fields: Cell[] }): void {
    this.onRow(message.fields);
  }
}

export class PostgresSession implements Session {
  readonly #settings: Settings;
  readonly #encryptions: readonly [Encryption, ...Encryption[]];
  #client: pg.Client;

  constructor(url: URL) {
    this.#settings = readSettings(url);
    this.#encryptions = encryptionsToTry(this.#settings);
    this.#client = createClient(this.#settings, this.#encryptions[0]);
  }

  get socket(): Socket {
    return this.#client.connection.stream as Socket;
  }

  async connect(): Promise<void> {
    const [first, second] = this.#encryptions;
    try {
      await logIn(this.#client, this.#settings, first);
    } catch (refusal) {
      if (second === undefined || !dependsOnEncryption(refusal)) throw refusal;
      this.socket.destroy();
      this.#client = createClient(this.#settings, second);
      await logIn(this.#client, this.#settings, second).catch((error: unknown) => {
        // What the server said of the login tells more than that it has no TLS, or has no rule for the other way.
        throw !lacksTls(refusal) && dependsOnEncryption(error) ? refusal : error;
      });
    }
  }

  async run(text: string): Promise<void> {
    await this.#client.query(text);
  }

  stream({ text, values }: Statement, onRow: (row: Cell[]) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      const query = new TextQuery({ text, values: [...values] });
      query.onRow = onRow;
      query.on('error', reject).on('end', () => resolve());
      this.#client.query(query);
    });
  }

  async insert(text: string, values: ReadonlyArray<string | null>): Promise<void> {
    await this.#client.query(text, [...values]);
  }

  /** The protocol's cancel request needs no login, so it works even when the server has no connection to spare. */
  async interrupt(signal: AbortSignal): Promise<void> {
    const { host, port, processID, secretKey } = this.#client as pg.Client & { processID: number; secretKey: number };
    const request = Buffer.from(Int32Array.of(16, CANCEL_REQUEST_CODE, processID, secretKey).buffer).swap32();
    const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
    try {
      socket.resume().write(request);
      await once(socket, 'close', { signal });
    } finally {
      socket.destroy();
    }
  }

  close(): void {
    this.#client.end().catch(() => undefined);
  }
}
