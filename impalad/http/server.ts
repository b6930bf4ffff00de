import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { type ErrorCode, messageOf, SpringbokError } from '../../kernel/index.ts';
import { checkOrigin, checkToken, readBody } from './admit-request.ts';
import { trustForCluster } from './client.ts';
import { errorBody, FRAMES_CONTENT_TYPE, type StreamItem, writeFrames } from './frames.ts';
import { checkListenOptions, type ListenOptions } from './transport.ts';

export interface Route {
  /** The bearer token that a request needs, if any. */
  readonly token?: string | undefined;
  /** In place of a token: gives the user whom the Authorization header stands for, or throws. */
  identify?(authorization: string, signal: AbortSignal): Promise<string | undefined>;
  /** The largest request. */
  readonly maxMiB?: number;
  /** Gives JSON, or a stream of rows. The signal is aborted when the client goes away. */
  handle(
    body: never,
    signal: AbortSignal,
    user: string | undefined,
  ): Promise<unknown> | AsyncIterable<StreamItem<unknown>>;
}

/** By method and path, such as `GET /health`. */
export type Routes = Readonly<Record<string, Route>>;

export interface HttpServer {
  readonly scheme: 'http' | 'https';
  readonly host: string;
  readonly port: number;
  close(): Promise<void>;
}

const MAX_REQUEST_MIB = 256;
const STATUS_BY_CODE: Partial<Record<ErrorCode, number>> = {
  ACCESS_DENIED: 403,
  NOT_FOUND: 404,
  LIMIT_EXCEEDED: 413,
  INTERNAL: 500,
  UNAVAILABLE: 503,
};

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

async function serve(routes: Routes, hasSecret: boolean, request: IncomingMessage, response: ServerResponse) {
  const clientGone = new AbortController();
  response.on('close', () => response.writableFinished || clientGone.abort());
  try {
    const name = `${request.method} ${request.url?.split('?')[0]}`;
    const route = routes[name];
    if (!route) throw new SpringbokError('NOT_FOUND', `There is no ${name} here`);
    checkOrigin(request, hasSecret);
    const { authorization = '' } = request.headers;
    if (route.token) checkToken(authorization, route.token);
    const user = await route.identify?.(authorization, clientGone.signal);
    const body = await readBody(request, route.maxMiB ?? MAX_REQUEST_MIB);
    const reply = route.handle(body as never, clientGone.signal, user);
    if (Symbol.asyncIterator in reply) {
      await writeFrames(response.writeHead(200, { 'content-type': FRAMES_CONTENT_TYPE }), reply, clientGone.signal);
    } else {
      sendJson(response, 200, await reply);
    }
  } catch (error) {
    const body = errorBody(error);
    request.resume();
    sendJson(response, STATUS_BY_CODE[body.code] ?? 400, body);
  }
}

function serverFor({ cert, key }: ListenOptions, listener: RequestListener): Server {
  if (!cert) return createServer({ noDelay: true }, listener);
  try {
    return createSecureServer({ noDelay: true, cert, key }, listener);
  } catch (error) {
    throw new SpringbokError('INVALID_QUERY', `Cannot use the TLS certificate and key: ${messageOf(error)}`);
  }
}

export async function listen(routes: Routes, options: ListenOptions): Promise<HttpServer> {
  const { host = '127.0.0.1', port = 0, secret } = options;
  checkListenOptions(options);
  if (options.ca) trustForCluster(options.ca);
  const server = serverFor(options, (request, response) => {
    void serve(routes, Boolean(secret), request, response);
  });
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
