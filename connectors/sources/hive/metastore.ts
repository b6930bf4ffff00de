import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { messageOf, Semaphore, SpringbokError, throwIfCancelled, untilAborted } from '../../../base/index.ts';
import { ApplicationException, DeclaredException, type Method, ThriftClient } from '../../thrift/index.ts';
import { IdleConnections } from '../idle-connections.ts';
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

/** The connections to one metastore. */
export class Metastore {
  readonly #source: string;
  readonly #url: MetastoreUrl;
  readonly #permits = new Semaphore(MAX_CONNECTIONS);
  readonly #idle = new IdleConnections<Connection>(IDLE_MS);

  constructor(source: string, url: string) {
    this.#source = source;
    this.#url = parseMetastoreUrl(source, url);
  }

  async call<Args, Result>(method: Method<Args, Result>, args: NoInfer<Args>, signal: AbortSignal): Promise<Result> {
    const ask = (client: ThriftClient): Promise<Result> => client.call(method, args);
    try {
      const asking = this.#permits.run(() => this.#askAnyServer(ask, signal));
      return await untilAborted(asking, signal);
    } catch (error) {
      throwIfCancelled(signal);
      throw isAnswer(error) ? new MetastoreRefusal(this.#source, error) : error;
    }
  }

  close(): void {
    this.#idle.close();
  }

  /** Every call only reads, so it may be made again. */
  async #askAnyServer<T>(ask: (client: ThriftClient) => Promise<T>, signal: AbortSignal): Promise<T> {
    throwIfCancelled(signal);
    const idle = this.#idle.take();
    const failures: string[] = [];
    // A server may have closed an idle connection, so that one's failure says nothing.
    for (const place of idle ? [idle, ...this.#url.addresses] : this.#url.addresses) {
      throwIfCancelled(signal);
      let hint = '';
      try {
        const connection = 'socket' in place ? place : await open(place, signal);
        hint = '. It must be a Hive metastore without Kerberos, SASL, TLS or framing';
        const { socket, client } = connection;
        return await within(this.#url.timeoutSeconds * 1000, socket, signal, () => ask(client)).finally(() => {
          if (!socket.destroyed) this.#idle.add(connection);
        });
      } catch (error) {
        if (isAnswer(error)) throw error;
        if (error instanceof TimeOut) hint &&= '. To wait longer, end the URL with ?timeout=SECONDS';
        if ('host' in place)
          failures.push(`${place.host}:${place.port} (${messageOf(error) || 'no connection'})${hint}`);
      }
    }
    throw new SpringbokError('UNAVAILABLE', `Source '${this.#source}' cannot reach ${failures.join('; nor ')}`);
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
