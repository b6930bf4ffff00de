import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { messageOf, SpringbokError } from '../../base/index.ts';
import { type Log, NO_LOG } from '../operations/log.ts';
import { trustForCluster } from './client.ts';
import { type Routes, serve } from './routes.ts';
import { checkListenOptions, type ListenOptions } from './transport.ts';

export type { Routes };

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
    throw new SpringbokError('INVALID_QUERY', `Cannot use the TLS certificate and key: ${messageOf(error)}`);
  }
}

export async function listen(routes: Routes, options: ListenOptions, log: Log = NO_LOG): Promise<HttpServer> {
  const { host = '127.0.0.1', port = 0, secret } = options;
  checkListenOptions(options);
  if (options.ca) trustForCluster(options.ca);
  const site = { routes, hasSecret: Boolean(secret), isPrivate: !secret && !options.hasOwnLogin, log };
  const server = serverFor(options, (request, response) => void serve(site, request, response));
  // Closing an idle connection could race with a peer's next request on it.
  server.keepAliveTimeout = 0;
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new SpringbokError('UNAVAILABLE', `Cannot listen on ${host}:${port}: ${messageOf(error)}`);
  }
  return {
    scheme: options.cert ? 'https' : 'http',
    host,
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
