import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { createServer as createSecureServer } from 'node:tls';
import { bindPort, checkListenOptions, type ListenOptions } from '../../../impalad/index.ts';
import type { Logins } from '../../access/logins.ts';
import type { Principal } from '../../access/principal.ts';
import { Client, Registry } from './client.ts';
import { SocketReader } from './socket-reader.ts';

export interface Protocol {
  readonly title: string;
  /** The programs that speak the protocol, for the command's help. */
  readonly clients: string;
  /** `converse` logs a client in and answers its requests. The connection is closed when `converse` ends. */
  load(): Promise<{ converse(connection: Connection): Promise<void> }>;
}

export interface SocketServer {
  readonly port: number;
  /** Ends every connection, and waits until the engine has let go of their statements. */
  close(): Promise<void>;
}

const MAX_CONNECTIONS = 1000;
const LOGIN_LIMIT_MS = 30_000;
/** How long a client has to read its last reply and hang up. */
const LINGER_MS = 2000;
/** Probes find a client whose machine is gone, so that its sessions end. */
const SOCKETS = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };

export class Connection {
  readonly socket: Socket;
  readonly reader: SocketReader;
  readonly logins: Logins;
  readonly #registry: Registry;
  readonly #closed = new AbortController();
  #client: Client | undefined;
  #loginDeadline: NodeJS.Timeout | undefined;

  constructor(socket: Socket, logins: Logins, registry: Registry) {
    this.socket = socket;
    this.reader = new SocketReader(socket);
    this.logins = logins;
    this.#registry = registry;
  }

  /** Aborted when the socket closes. */
  get signal(): AbortSignal {
    return this.#closed.signal;
  }

  /** Drops the connection unless `admit` is called in time. */
  limitLoginTime(): void {
    this.#loginDeadline = setTimeout(() => this.socket.destroy(), LOGIN_LIMIT_MS);
  }

  /** Takes the principal whom `logins` has identified. */
  admit(principal: Principal): Client {
    clearTimeout(this.#loginDeadline);
    this.#client = new Client(this.#registry, principal, this.signal);
    return this.#client;
  }

  /** Resolves when the client has room for more. */
  async send(...chunks: readonly Buffer[]): Promise<void> {
    const { socket, signal } = this;
    socket.cork();
    for (const chunk of chunks) socket.write(chunk);
    socket.uncork();
    if (socket.writableNeedDrain) await once(socket, 'drain', { signal });
  }

  /** Resolves when the socket and its sessions have closed. */
  async serve(converse: (connection: Connection) => Promise<void>): Promise<void> {
    // Whatever goes wrong with a connection ends only that one.
    this.socket.on('error', () => undefined);
    const closed = new Promise((resolve) => this.socket.once('close', resolve));
    void converse(this)
      .catch(() => undefined)
      .then(() => this.#hangUp());
    await closed;
    this.#closed.abort();
    await this.#client?.close();
  }

  /** Closing with bytes unread would reset the connection, and the client would lose the reason. */
  async #hangUp(): Promise<void> {
    const { socket } = this;
    clearTimeout(this.#loginDeadline);
    const timer = setTimeout(() => socket.destroy(), LINGER_MS);
    try {
      socket.end();
      for await (const _ of this.reader.stream());
    } catch {
      // The socket is closed already.
    }
    clearTimeout(timer);
    socket.destroy();
  }
}

function serverFor({ cert, key }: ListenOptions, listener: (socket: Socket) => void): Server {
  if (!cert) return createServer(SOCKETS, listener);
  const server = createSecureServer({ ...SOCKETS, cert, key, handshakeTimeout: LOGIN_LIMIT_MS }, listener);
  // Node reports a handshake that has timed out, but leaves its socket open.
  return server.on('tlsClientError', (_, socket) => socket.destroy());
}

/** Serves a protocol under the same rules of address and TLS as the HTTP port. */
export async function serveProtocol(
  { title, load }: Protocol,
  engine: Registry['engine'],
  logins: Logins,
  options: ListenOptions,
): Promise<SocketServer> {
  checkListenOptions(options);
  const { converse } = await load();
  const registry = new Registry(engine);
  const sockets = new Set<Socket>();
  const serving = new Set<Promise<void>>();
  const server = serverFor(options, (socket) => {
    const connection = new Connection(socket, logins, registry);
    const served: Promise<void> = connection.serve(converse).finally(() => serving.delete(served));
    serving.add(served);
  });
  server.maxConnections = MAX_CONNECTIONS;
  // With TLS, this is the socket beneath, from before the handshake.
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  const { port } = await bindPort(server, options, ` for ${title}`);
  return {
    port,
    async close(): Promise<void> {
      server.close();
      for (const socket of sockets) socket.destroy();
      await Promise.all(serving);
    },
  };
}
