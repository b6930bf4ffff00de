import type { IncomingMessage, ServerResponse } from 'node:http';
import { type ErrorCode, messageOf, SpringbokError } from '../../base/index.ts';
import type { Log } from '../operations/log.ts';
import { checkOrigin, checkToken, parseJson, readBody } from './admit-request.ts';
import { errorBody, FRAMES_CONTENT_TYPE, type StreamItem, writeFrames } from './frames.ts';
import type { Caller } from './login-throttle.ts';
import { checkOwnClient } from './same-user.ts';

/** A request that has been let in. */
export interface Call<Identity = unknown> {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly body: Buffer;
  /** Aborted when the client goes away. */
  readonly signal: AbortSignal;
  /** What the route's `identify` gave. */
  readonly identity: Identity;
  /** What stands for `:id` in the route's path. */
  readonly id: string;
}

interface Guard<Identity> {
  /** The bearer token that a request needs, if any. It must be random, as guesses are not slowed. */
  readonly token?: string | undefined;
  /** In place of a token: tells whom the Authorization header stands for, or throws. */
  identify?(authorization: string, caller: Caller): Promise<Identity>;
  /** Answers other users of the machine too, where the server has no secret. */
  readonly isPublic?: boolean;
  /** The largest request. */
  readonly maxMiB?: number;
}

interface JsonRoute<Identity = unknown> extends Guard<Identity> {
  /** Takes JSON. Gives JSON, or a stream of rows. */
  handle(body: never, signal: AbortSignal, call: Call<Identity>): Promise<unknown> | AsyncIterable<StreamItem<unknown>>;
}

interface RawRoute<Identity = unknown> extends Guard<Identity> {
  /** Writes the response itself. If it throws after it has begun, the connection is cut. */
  respond(call: Call<Identity>): Promise<void>;
}

/** By method and path, such as `GET /health`. In a path, `:id` stands for a UUID. */
export type Routes<Identity = unknown> = Readonly<Record<string, JsonRoute<Identity> | RawRoute<Identity>>>;

interface Site {
  readonly routes: Routes;
  readonly hasSecret: boolean;
  /** Lets in only the user who runs this process. */
  readonly isPrivate: boolean;
  readonly log: Log;
}

const MAX_REQUEST_MIB = 256;
const UUID = /(?<=\/)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?=\/|$)/;
const STATUS_BY_CODE: Partial<Record<ErrorCode, number>> = {
  ACCESS_DENIED: 403,
  NOT_FOUND: 404,
  LIMIT_EXCEEDED: 413,
  INTERNAL: 500,
  UNAVAILABLE: 503,
};
/** No browser keeps an answer, takes it for a script or a page, or lets another site embed it. */
const COMMON_HEADERS = Object.entries({
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
});

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

async function answer(route: JsonRoute | RawRoute, call: Call): Promise<void> {
  if ('respond' in route) return route.respond(call);
  const { response, signal } = call;
  const reply = route.handle(parseJson(call.body) as never, signal, call);
  if (!(Symbol.asyncIterator in reply)) return sendJson(response, 200, await reply);
  await writeFrames(response.writeHead(200, { 'content-type': FRAMES_CONTENT_TYPE }), reply, signal);
}

export async function serve(
  { routes, hasSecret, isPrivate, log }: Site,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const clientGone = new AbortController();
  const { signal } = clientGone;
  response.on('close', () => response.writableFinished || clientGone.abort());
  for (const [header, value] of COMMON_HEADERS) response.setHeader(header, value);
  const path = request.url?.split('?')[0] ?? '';
  const name = `${request.method} ${path.replace(UUID, ':id')}`;
  let stage: 'routing' | 'origin' | 'login' | 'admitted' = 'routing';
  try {
    const route = routes[name];
    if (!route) throw new SpringbokError('NOT_FOUND', `There is no ${name} here`);
    stage = 'origin';
    checkOrigin(request, hasSecret);
    if (isPrivate && !route.isPublic) await checkOwnClient(request.socket);
    stage = 'login';
    const { authorization = '' } = request.headers;
    if (route.token) checkToken(authorization, route.token);
    const identity = await route.identify?.(authorization, { socket: request.socket, signal });
    stage = 'admitted';
    const body = await readBody(request, route.maxMiB ?? MAX_REQUEST_MIB);
    await answer(route, { request, response, body, signal, identity, id: UUID.exec(path)?.[0] ?? '' });
  } catch (error) {
    request.resume();
    // What has been written still goes out, but not the chunk that would mark its end.
    if (response.headersSent) return response.socket?.destroySoon();
    const { code, message, kernel } = errorBody(error);
    // Only a daemon's answers have the kernel's fields: the documented body for clients is a code and a message.
    const body = { code, message, kernel: routes[name]?.token ? kernel : undefined };
    if (stage === 'origin' || stage === 'login') {
      // The page starts by asking whether it needs a login.
      const level = stage === 'login' && !request.headers.authorization ? 'info' : 'warn';
      const facts = { request: name, client: request.socket.remoteAddress, error: messageOf(error) };
      log('Refused a request', { event: 'request_refused', level, ...facts });
    }
    if (stage === 'login' && body.code === 'UNAVAILABLE') return sendJson(response, 429, body);
    // Not Basic, for which a browser would put its own dialog over the page's.
    if (stage === 'login') response.setHeader('www-authenticate', 'Bearer');
    sendJson(response, stage === 'login' ? 401 : (STATUS_BY_CODE[body.code] ?? 400), body);
  }
}
