import { connect, type Socket } from 'node:net';
import { splitAddress } from '../locations.ts';
import { afterSilence, CONNECT_TIMEOUT_MS, idleTimeoutMs, onAbort, TimeoutError } from '../timeouts.ts';
import type { Parser } from './transfer-messages.ts';

/** A DataNode closes a connection that has been idle for 4 s. */
const MAX_IDLE_MS = 3000;

/** All connections share this buffer, since bytes are copied out before the next read. */
const incoming = Buffer.allocUnsafeSlow(256 << 10);
const idle = new Map<string, Set<TransferConnection>>();

/** The DataNode took the connection, and then sent nothing. */
export class Silence extends Error {}

/** A connection to a DataNode's transfer port, for one exchange at a time. */
export class TransferConnection {
  readonly #socket: Socket;
  readonly #pool: Set<TransferConnection>;
  #exchange: { receive(bytes: Buffer): void; fail(error: unknown): void } | undefined;

  constructor(address: string) {
    const { host, port } = splitAddress(address);
    this.#pool = idle.get(address) ?? new Set();
    idle.set(address, this.#pool);
    const callback = (length: number): boolean => {
      if (this.#exchange) this.#exchange.receive(incoming.subarray(0, length));
      else this.close();
      return true;
    };
    const socket = connect({ host, port: Number(port), noDelay: true, onread: { buffer: incoming, callback } });
    const callOff = afterSilence(CONNECT_TIMEOUT_MS, () =>
      this.close(new TimeoutError('connection', CONNECT_TIMEOUT_MS)),
    );
    socket.once('connect', callOff).once('close', callOff);
    socket.on('error', (error) => this.close(error)).on('end', () => this.close());
    this.#socket = socket.on('timeout', () => this.close());
  }

  static takeIdle(address: string): TransferConnection | undefined {
    const [connection] = idle.get(address) ?? [];
    if (!connection) return undefined;
    connection.#pool.delete(connection);
    connection.#socket.ref().setTimeout(0);
    return connection;
  }

  static closeIdle(): void {
    for (const pool of idle.values()) for (const connection of pool) connection.close();
  }

  /** The connection is closed if this fails. */
  exchange<T>(request: Uint8Array, parser: Parser<T>, signal: AbortSignal): Promise<T> {
    const milliseconds = idleTimeoutMs();
    const watch = (): (() => void) => afterSilence(milliseconds, () => this.close(new Silence()));
    let callOff = watch();
    const stopListening = onAbort(signal, () => this.close());
    let [step, filled] = [parser.next(), 0];
    return new Promise<T>((resolve, fail) => {
      const receive = (bytes: Buffer): void => {
        callOff();
        callOff = watch();
        try {
          for (let used = 0; !step.done; [step, filled] = [parser.next(), 0]) {
            const copied = bytes.copy(step.value, filled, used);
            used += copied;
            filled += copied;
            if (filled < step.value.length) return;
          }
          this.#exchange = undefined;
          resolve(step.value);
        } catch (error) {
          this.close(error);
        }
      };
      this.#exchange = { receive, fail };
      this.#socket.write(request);
    }).finally(() => {
      callOff();
      stopListening();
    });
  }

  /** Sends the last bytes of an exchange, and keeps the connection for another. It does not keep the process alive. */
  release(farewell: Uint8Array): void {
    if (this.#socket.destroyed) return;
    this.#socket.unref().setTimeout(MAX_IDLE_MS).write(farewell);
    this.#pool.add(this);
  }

  close(reason: unknown = new Error('The DataNode closed the connection')): void {
    this.#pool.delete(this);
    this.#socket.destroy();
    this.#exchange?.fail(reason);
    this.#exchange = undefined;
  }
}
