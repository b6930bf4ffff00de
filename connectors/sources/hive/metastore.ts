import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { denied, messageOf, Semaphore, SpringbokError, throwIfCancelled, untilAborted } from '../../../base/index.ts';
import { hadoopUser, mayWrite } from '../../storage/access/access.ts';
import { OutcomeUnknown } from '../../storage/commit/conflict.ts';
import type { StorageContext } from '../../storage/storage.ts';
import { ApplicationException, DeclaredException, FAILURE, type Method, ThriftClient } from '../../thrift/index.ts';
import { IdleConnections } from '../idle-connections.ts';
import { setUser } from './api.ts';
import { type Address, type MetastoreUrl, parseMetastoreUrl } from './url.ts';

const MAX_CONNECTIONS = 4;
const MAX_REPLY_BYTES = 256 << 20;
const CONNECT_MS = 5000;
const IDLE_MS = 30_000;

interface Connection {
  readonly socket: Socket;
  readonly client: ThriftClient;
  close(): void;
}

class TimeOut extends Error {}

/** The metastore has answered, with a refusal. */
export class MetastoreRefusal extends SpringbokError {
  readonly answer: DeclaredException | ApplicationException;

  constructor(source: string, answer: DeclaredException | ApplicationException) {
    super('UNAVAILABLE', `Source '${source}' failed: ${answer.message.split('\n', 1)[0]}`);
    this.answer = answer;
  }
}

const isAnswer = (error: unknown): error is DeclaredException | ApplicationException =>
  error instanceof DeclaredException || error instanceof ApplicationException;

export const refusedWith = (error: unknown, exception: string): boolean =>
  error instanceof MetastoreRefusal &&
  error.answer instanceof DeclaredException &&
  error.answer.exception === exception;

/** The connections to one metastore. */
export class Metastore {
  readonly source: string;
  readonly #typedUrl: string;
  readonly #url: MetastoreUrl;
  readonly #permits = new Semaphore(MAX_CONNECTIONS);
  readonly #idle = new IdleConnections<Connection>(IDLE_MS);

  constructor(source: string, url: string) {
    this.source = source;
    this.#typedUrl = url;
    this.#url = parseMetastoreUrl(source, url);
  }

  async call<Args, Result>(method: Method<Args, Result>, args: NoInfer<Args>, signal: AbortSignal): Promise<Result> {
    const ask = (client: ThriftClient): Promise<Result> => client.call(method, args);
    try {
      const asking = this.#permits.run(() => this.#askAnyServer(ask, signal));
      return (await untilAborted(asking, signal)).answer;
    } catch (error) {
      throwIfCancelled(signal);
      throw isAnswer(error) ? new MetastoreRefusal(this.source, error) : error;
    }
  }

  async checkMayChange({ access }: StorageContext): Promise<void> {
    if (await mayWrite(this.#typedUrl.replace(/\?.*/s, ''), access)) return;
    const advice = 'Its operator can allow that with springbok coordinator --allow_write URL';
    denied(`This server does not let its clients change the source '${this.source}'. ${advice}`);
  }

  /**
   * A call that changes the metastore. It has a connection of its own, which acts as the statement's user. It is never
   * sent twice or cancelled, and throws `OutcomeUnknown` if no answer comes.
   */
  async change<Args, Result>(
    method: Method<Args, Result>,
    args: NoInfer<Args>,
    context: StorageContext,
  ): Promise<Result> {
    await this.checkMayChange(context);
    const greet = (client: ThriftClient): Promise<unknown> =>
      client.call(setUser, { user: hadoopUser(context.access), groups: [] }).catch((error: unknown) => {
        // A service that only imitates the metastore may have no users.
        if (!(error instanceof ApplicationException && error.type === FAILURE.unknownMethod)) throw error;
      });
    try {
      const { socket, client } = (await this.#askAnyServer(greet, context.signal, true)).connection;
      const timeoutMs = this.#url.timeoutSeconds * 1000;
      return await within(timeoutMs, socket, new AbortController().signal, () => client.call(method, args))
        .catch((error: unknown) => Promise.reject(isAnswer(error) ? error : new OutcomeUnknown(this.#typedUrl, error)))
        .finally(() => socket.destroy());
    } catch (error) {
      throw isAnswer(error) ? new MetastoreRefusal(this.source, error) : error;
    }
  }

  close(): void {
    this.#idle.close();
  }

  /** The call must be one that may be made again. With `isOwn`, the connection is a new one, which the caller closes. */
  async #askAnyServer<T>(
    ask: (client: ThriftClient) => Promise<T>,
    signal: AbortSignal,
    isOwn = false,
  ): Promise<{ answer: T; connection: Connection }> {
    throwIfCancelled(signal);
    const idle = isOwn ? undefined : this.#idle.take();
    const failures: string[] = [];
    // A server may have closed an idle connection, so that one's failure says nothing.
    for (const place of idle ? [idle, ...this.#url.addresses] : this.#url.addresses) {
      throwIfCancelled(signal);
      let hint = '';
      try {
        const connection = 'socket' in place ? place : await open(place, signal);
        hint = '. It must be a Hive metastore without Kerberos, SASL, TLS or framing';
        const { socket, client } = connection;
        const asking = within(this.#url.timeoutSeconds * 1000, socket, signal, () => ask(client));
        if (isOwn) asking.catch(connection.close);
        const answer = await asking.finally(() => {
          if (!socket.destroyed && !isOwn) this.#idle.add(connection);
        });
        return { answer, connection };
      } catch (error) {
        if (isAnswer(error)) throw error;
        if (error instanceof TimeOut) hint &&= '. To wait longer, end the URL with ?timeout=SECONDS';
        if ('host' in place)
          failures.push(`${place.host}:${place.port} (${messageOf(error) || 'no connection'})${hint}`);
      }
    }
    throw new SpringbokError('UNAVAILABLE', `Source '${this.source}' cannot reach ${failures.join('; nor ')}`);
  }
}

async function open({ host, port }: Address, signal: AbortSignal): Promise<Connection> {
  const socket = connect({ host, port, noDelay: true });
  const client = new ThriftClient(socket, MAX_REPLY_BYTES);
  await within(CONNECT_MS, socket, signal, () => once(socket, 'connect'));
  return { socket, client, close: () => socket.destroy() };
}

/** Thrift cannot cancel a call, so the socket is destroyed under it. */
async function within<T>(timeoutMs: number, socket: Socket, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const cancel = (): void => void socket.destroy(new Error('cancelled'));
  const timer = setTimeout(() => socket.destroy(new TimeOut(`no answer in ${timeoutMs / 1000} seconds`)), timeoutMs);
  signal.addEventListener('abort', cancel);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', cancel);
  }
}
