import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { type ErrorCode, messageOf, SpringbokError } from '../../kernel/index.ts';
import { errorBody, FRAMES_CONTENT_TYPE, type StreamItem, writeFrames } from './frames.ts';

export interface Route {
  /** The bearer token that a request needs, if any. */
  readonly token?: string | undefined;
  /** Gives JSON, or a stream of rows. The signal is aborted when the client goes away. */
  handle(body: never, signal: AbortSignal): Promise<unknown> | AsyncIterable<StreamItem<unknown>>;
}

/** By method and path, such as `GET /health`. */
export type Routes = Readonly<Record<string, Route>>;

export interface ListenOptions {
  readonly host?: string | undefined;
  readonly port?: number | undefined;
  /** The cluster secret. Without one, the server is for this machine alone. */
  readonly secret?: string | undefined;
}

export interface HttpServer {
  readonly host: string;
  readonly port: number;
  close(): Promise<void>;
}

const MAX_REQUEST_BYTES = 256 * 1024 * 1024;
const STATUS_BY_CODE: Partial<Record<ErrorCode, number>> = {
  ACCESS_DENIED: 403,
  NOT_FOUND: 404,
  LIMIT_EXCEEDED: 413,
  INTERNAL: 500,
  UNAVAILABLE: 503,
};

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(host);
}

export function urlOf(host: string, port: number): string {
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

function checkAccess(request: IncomingMessage, route: Route, hasSecret: boolean): void {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  if (route.token && !timingSafeEqual(digest(request.headers.authorization ?? ''), digest(`Bearer ${route.token}`))) {
    throw new SpringbokError('ACCESS_DENIED', 'The cluster secret (SPRINGBOK_SECRET) is missing or wrong');
  }
  // Either header gives away a web page that has its browser call this machine.
  const { host = '', origin } = request.headers;
  if ((origin && origin !== `http://${host}`) || (!hasSecret && !isLoopback(host.replace(/:\d+$/, '')))) {
    throw new SpringbokError('ACCESS_DENIED', 'Requests from another origin are refused');
  }
}

async function readBody(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    length += chunk.length;
    if (length > MAX_REQUEST_BYTES) throw new SpringbokError('LIMIT_EXCEEDED', 'The request is larger than 256 MiB');
    chunks.push(chunk);
  }
  try {
    return length === 0 ? {} : JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new SpringbokError('INVALID_QUERY', 'The request is not JSON');
  }
}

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
    checkAccess(request, route, hasSecret);
    const reply = route.handle((await readBody(request)) as never, clientGone.signal);
    if (Symbol.asyncIterator in reply) {
      await writeFrames(response.writeHead(200, { 'content-type': FRAMES_CONTENT_TYPE }), reply, clientGone.signal);
    } else {
      sendJson(response, 200, await reply);
    }
  } catch (error) {
    const body = errorBody(error);
    sendJson(response, STATUS_BY_CODE[body.code] ?? 400, body);
  }
}

export async function listen(routes: Routes, options: ListenOptions): Promise<HttpServer> {
  const { host = '127.0.0.1', port = 0, secret } = options;
  if (!secret && !isLoopback(host)) {
    throw new SpringbokError('ACCESS_DENIED', `Listening on ${host} needs a cluster secret: set SPRINGBOK_SECRET`);
  }
  const server = createServer({ noDelay: true }, (request, response) => {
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
    host,
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
