import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { createServer as createSecureServer } from 'node:tls';
import { messageOf, SpringbokError } from '../../../base/index.ts';
import { checkListenOptions, type ListenOptions } from '../../../impalad/index.ts';
import { Registry } from '../kit/client-session.ts';
import { LOGIN_LIMIT_MS, type Service, serveConnection } from './connection.ts';

export interface Hs2Server {
  readonly port: number;
  /** Ends every connection, and waits until the engine has let go of their statements. */
  close(): Promise<void>;
}

const MAX_CONNECTIONS = 1000;
/** Probes find a client whose machine is gone, so that its sessions end. */
const SOCKETS = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };

function serverFor({ cert, key }: ListenOptions, listener: (socket: Socket) => void): Server {
  if (!cert) return createServer(SOCKETS, listener);
  const server = createSecureServer({ ...SOCKETS, cert, key, handshakeTimeout: LOGIN_LIMIT_MS }, listener);
  // Node reports a handshake that has timed out, but leaves its socket open.
  return server.on('tlsClientError', (_, socket) => socket.destroy());
}

/** Serves the HiveServer2 protocol, under the same rules of address, TLS and login as the HTTP port. */
export async function startHs2(
  engine: Service['engine'],
  logins: Service['logins'],
  options: ListenOptions,
): Promise<Hs2Server> {
  const { host = '127.0.0.1', port = 0 } = options;
  checkListenOptions(options);
  const service = { engine, logins, registry: new Registry() };
  const sockets = new Set<Socket>();
  const serving = new Set<Promise<void>>();
  const server = serverFor(options, (socket) => {
    const served: Promise<void> = serveConnection(socket, service).finally(() => serving.delete(served));
    serving.add(served);
  });
  server.maxConnections = MAX_CONNECTIONS;
  // With TLS, this is the socket beneath, from before the handshake.
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new SpringbokError('UNAVAILABLE', `Cannot listen for HiveServer2 on ${host}:${port}: ${messageOf(error)}`);
  }
  return {
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      server.close();
      for (const socket of sockets) socket.destroy();
      await Promise.all(serving);
    },
  };
}
