import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import pg from 'pg';
import { type ErrorCode, messageOf } from '../../kernel/index.ts';
import type { Cell, Dialect, Session } from '../sql/dialect.ts';
import type { Statement } from '../sql/statement.ts';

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
  readonly #client: pg.Client;

  constructor(url: URL) {
    const sslMode = url.searchParams.get('sslmode');
    // Gives the modes the meaning that they have for psql.
    if (sslMode && sslMode !== 'no-verify') url.searchParams.set('uselibpqcompat', 'true');
    this.#client = new pg.Client({
      connectionString: url.href,
      fallback_application_name: 'springbok',
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    });
    // The running query gets the error too, and an idle session fails when it is next used.
    this.#client.on('error', () => undefined);
  }

  get socket(): Socket {
    return this.#client.connection.stream as Socket;
  }

  async connect(): Promise<void> {
    await this.#client.connect();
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
