import type { Socket } from 'node:net';

/** Connections that wait to be used again. They close after a while, and never keep the process alive. */
export class IdleConnections<Connection extends { readonly socket: Socket; close(): void }> {
  readonly #timers = new Map<Connection, NodeJS.Timeout>();
  readonly #idleMs: number;

  constructor(idleMs: number) {
    this.#idleMs = idleMs;
  }

  add(connection: Connection): void {
    connection.socket.unref();
    this.#timers.set(connection, setTimeout(() => this.#remove(connection).close(), this.#idleMs).unref());
  }

  /** The server may have closed the connection meanwhile. */
  take(): Connection | undefined {
    const [connection] = this.#timers.keys();
    connection?.socket.ref();
    return connection && this.#remove(connection);
  }

  close(): void {
    for (const connection of this.#timers.keys()) this.#remove(connection).close();
  }

  #remove(connection: Connection): Connection {
    clearTimeout(this.#timers.get(connection));
    this.#timers.delete(connection);
    return connection;
  }
}
