import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo, Server as NetServer } from 'node:net';
import { invalid, messageOf, SpringbokError } from '../../base/index.ts';
import { type Log, NO_LOG } from '../operations/log.ts';
import { trustForCluster } from './client.ts';
import { type Routes, serve } from './routes.ts';
import { checkListenOptions, type ListenOptions } from './transport.ts';

export interface HttpServer {
  readonly scheme: 'http' | 'https';
  readonly host: string;
  readonly port: number;
  close(): Promise<void>;
}

function serverFor({ cert, key }: ListenOptions, listener: RequestListener): Server {
  if (!cert) return createServer({ noDelay: true }, listener);
  try {
    return createSecureServer({ noDelay: true, cert, key }, listener);
  } catch (error) {
    invalid(`Cannot use the TLS certificate and key: ${messageOf(error)}`);
  }
}

/** Gives the address that the server has taken. `purpose` goes into the message of a failure, as ` for HiveServer2`. */
export async function bindPort(
  server: NetServer,
  options: ListenOptions,
  purpose = '',
): Promise<{ host: string; port: number }> {
  const { host = '127.0.0.1', port = 0 } = options;
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new SpringbokError('UNAVAILABLE', `Cannot listen${purpose} on ${host}:${port}: ${messageOf(error)}`);
  }
  return { host, port: (server.address() as AddressInfo).port };
}

export async function listen(routes: Routes, options: ListenOptions, log: Log = NO_LOG): Promise<HttpServer> {
  const { secret } = options;
  checkListenOptions(options);
  if (options.ca) trustForCluster(options.ca);
  const site = { routes, hasSecret: Boolean(secret), isPrivate: !secret && !options.hasOwnLogin, log };
  const server = serverFor(options, (request, response) => void serve(site, request, response));
  // Closing an idle connection could race with a peer's next request on it.
  server.keepAliveTimeout = 0;
  return {
    scheme: options.cert ? 'https' : 'http',
    ...(await bindPort(server, options)),
    async close(): Promise<void> {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
