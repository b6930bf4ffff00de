import { once } from 'node:events';
import type { Socket } from 'node:net';
import { SpringbokError } from '../../../base/index.ts';
import { answer, readMessages, refuse } from '../../../connectors/thrift/index.ts';
import { checkOwnClient } from '../../../impalad/index.ts';
import type { Logins } from '../../access/logins.ts';
import type { Client } from '../kit/client-session.ts';
import { SocketReader } from '../kit/socket-reader.ts';
import { catalogCalls } from './catalog-calls.ts';
import { profileCalls } from './profile-calls.ts';
import { resultCalls } from './result-calls.ts';
import { frameHeader, logInWithSasl, MAX_LOGIN_BYTES, SASL, withoutFrames } from './sasl.ts';
import { openSessionCall, sessionCalls } from './session-calls.ts';
import { statementCalls } from './statement-calls.ts';

export interface Service extends Pick<Client, 'engine' | 'registry'> {
  readonly logins: Logins;
}

export const LOGIN_LIMIT_MS = 30_000;
const MAX_REQUEST_BYTES = 8 * 2 ** 20;
/** How long a client has to read its last reply and hang up. */
const LINGER_MS = 2000;
const BARE_THRIFT = 0x80;

const NEEDS_LOGIN =
  'This coordinator needs a login by SASL PLAIN: give impala-shell -l -u NAME, give impyla ' +
  "auth_mechanism='PLAIN', or leave auth=noSasl out of the JDBC URL";
const NOT_HTTP =
  'HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\nThis is the HiveServer2 port, which speaks binary Thrift and not HTTP\n';

class Connection {
  readonly #socket: Socket;
  readonly #service: Service;
  readonly #reader: SocketReader;
  readonly #gone = new AbortController();
  readonly #sessions: Client['sessions'] = new Set();
  #isFramed = false;

  constructor(socket: Socket, service: Service) {
    this.#socket = socket;
    this.#service = service;
    this.#reader = new SocketReader(socket);
  }

  /** Resolves when the socket has closed, and its sessions have. */
  async serve(): Promise<void> {
    const socket = this.#socket;
    // Whatever goes wrong with a connection ends only that one.
    socket.on('error', () => undefined);
    const closed = new Promise((resolve) => socket.once('close', resolve));
    void this.#converse()
      .catch(() => undefined)
      .then(() => this.#hangUp());
    await closed;
    this.#gone.abort();
    await Promise.allSettled([...this.#sessions].map((session) => session.close()));
  }

  async #converse(): Promise<void> {
    const { logins, engine, registry } = this.#service;
    const { signal } = this.#gone;
    const refusal: unknown = logins.areNeeded
      ? new SpringbokError('ACCESS_DENIED', NEEDS_LOGIN)
      : await checkOwnClient(this.#socket).catch((error: unknown) => error);
    // impyla may connect long before its first call, which is harmless where it needs no login.
    const deadline = refusal ? setTimeout(() => this.#socket.destroy(), LOGIN_LIMIT_MS) : undefined;
    let user: string | undefined;
    try {
      const first = await this.#reader.peek();
      this.#isFramed = first === SASL.start;
      if (this.#isFramed) user = await logInWithSasl(this.#socket, this.#reader, logins, signal);
      else if (first !== BARE_THRIFT) return await this.#send(Buffer.from(NOT_HTTP));
      else if (refusal) return await this.#refuseSession(refusal);
    } finally {
      clearTimeout(deadline);
    }
    await this.#answerCalls({ engine, registry, user, sessions: this.#sessions, gone: signal });
  }

  async #refuseSession(reason: unknown): Promise<void> {
    const refusal = openSessionCall(() => Promise.reject(reason));
    const { value } = await readMessages(this.#reader.stream(), MAX_LOGIN_BYTES).next();
    await this.#send(await answer([refusal], value));
  }

  async #answerCalls(client: Client): Promise<void> {
    const handlers = [sessionCalls, statementCalls, resultCalls, profileCalls, catalogCalls].flatMap((of) =>
      of(client),
    );
    const chunks = this.#isFramed ? withoutFrames(this.#reader) : this.#reader.stream();
    try {
      for await (const message of readMessages(chunks, MAX_REQUEST_BYTES))
        await this.#send(await answer(handlers, message));
    } catch (error) {
      await this.#send(refuse(error));
    }
  }

  async #send(reply: Buffer): Promise<void> {
    const socket = this.#socket;
    socket.cork();
    if (this.#isFramed) socket.write(frameHeader(reply));
    socket.write(reply);
    socket.uncork();
    if (socket.writableNeedDrain) await once(socket, 'drain', { signal: this.#gone.signal });
  }

  /** Closing with bytes unread would reset the connection, and the client would lose the reason. */
  async #hangUp(): Promise<void> {
    const socket = this.#socket;
    const timer = setTimeout(() => socket.destroy(), LINGER_MS);
    try {
      socket.end();
      for await (const _ of this.#reader.stream());
    } catch {
      // It is closed already.
    }
    clearTimeout(timer);
    socket.destroy();
  }
}

export function serveConnection(socket: Socket, service: Service): Promise<void> {
  return new Connection(socket, service).serve();
}
