import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { messageOf, SpringbokError, throwIfCancelled } from '../../base/index.ts';
import { type ErrorBody, errorFromBody, readFrames, type StreamItem } from './frames.ts';
import { checkOwnServer } from './same-user.ts';
import { isLoopback } from './transport.ts';

export interface Peer {
  /** For messages, such as `the coordinator at 127.0.0.1:21050`. */
  readonly description: string;
  readonly url: string;
  readonly token?: string | undefined;
  readonly login?: { readonly user: string; readonly password: string };
  /** As PEM, the authorities that may have signed its certificate. */
  readonly ca?: string | undefined;
  /** The peer must be a process of this user. Any user can listen on a loopback port that is free. */
  readonly isSameUser?: boolean | undefined;
}

const POOL = { keepAlive: true, noDelay: true };
const plainAgent = new http.Agent(POOL);
// The check of certificates is stated, so that no environment variable can turn it off.
const secureAgent = new https.Agent({ ...POOL, rejectUnauthorized: true });
let clusterAuthorities: string | undefined;

/** A process serves one cluster, whose members' certificates these authorities sign. */
export function trustForCluster(ca: string): void {
  clusterAuthorities = ca;
}

/** A coordinator on loopback that takes no login can only be the user's own. */
export function coordinatorPeer(address: string, access: Omit<Peer, 'description' | 'isSameUser'>): Peer {
  const isSameUser = !access.login && !access.token && isLoopback(new URL(access.url).hostname);
  return { ...access, description: `the coordinator at ${address}`, isSameUser };
}

function authorizationOf({ login, token }: Peer): { authorization?: string } {
  if (login) return { authorization: `Basic ${Buffer.from(`${login.user}:${login.password}`).toString('base64')}` };
  return token ? { authorization: `Bearer ${token}` } : {};
}

function causeOf(error: unknown, { url }: Peer): string {
  const { code = messageOf(error) } = error as NodeJS.ErrnoException;
  if (/CERT|UNABLE_TO_VERIFY/.test(code))
    return `its certificate is not trusted (${code}). --ca_cert names the authority that signs it`;
  if (code === 'EPROTO' || code === 'ERR_SSL_WRONG_VERSION_NUMBER')
    return 'it does not speak TLS. --disable_tls connects in the clear';
  const mayWantTls = messageOf(error) === 'socket hang up' && url.startsWith('http:');
  return mayWantTls ? `${code}. If it speaks TLS, give --ssl or --ca_cert` : code;
}

function failure(peer: Peer, error: unknown, signal: AbortSignal | undefined): SpringbokError {
  const timedOut = (signal?.reason as Error | undefined)?.name === 'TimeoutError';
  if (!timedOut) throwIfCancelled(signal);
  if (error instanceof SpringbokError) return error;
  const cause = timedOut ? 'no answer in time' : causeOf(error, peer);
  return new SpringbokError('UNAVAILABLE', `Cannot reach ${peer.description}: ${cause}`);
}

function send(
  peer: Peer,
  path: string,
  options: RequestOptions,
  onAnswer: (response: IncomingMessage) => void,
): ClientRequest {
  const [{ request }, agent] = peer.url.startsWith('https:') ? [https, secureAgent] : [http, plainAgent];
  return request(new URL(path, peer.url), { ...options, agent, ca: peer.ca ?? clusterAuthorities }, onAnswer);
}

/** Whether a server answers at all. The request carries no login. */
export function isAnswering(peer: Peer, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    send(peer, '/health', { signal }, (response) => resolve(Boolean(response.resume())))
      .on('error', () => resolve(false))
      .end();
  });
}

async function post(peer: Peer, path: string, body: unknown, signal?: AbortSignal): Promise<IncomingMessage> {
  const headers = { 'content-type': 'application/json', ...authorizationOf(peer) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const text = JSON.stringify(body);
    const sending = send(peer, path, { method: 'POST', headers, signal }, resolve);
    sending.on('error', reject);
    if (!peer.isSameUser) return void sending.end(text);
    // The headers go out only with the body.
    sending.once('socket', (socket) =>
      checkOwnServer(socket, peer.description).then(
        () => sending.end(text),
        (error: Error) => sending.destroy(error),
      ),
    );
  });
  if (response.statusCode === 200) return response;
  const refusal = (await json(response).catch(() => undefined)) as Partial<ErrorBody> | undefined;
  if (!refusal?.code || !refusal.message) throw new Error(`it answered with HTTP status ${response.statusCode}`);
  throw errorFromBody(refusal as ErrorBody);
}

export async function postForJson<Reply>(
  peer: Peer,
  path: string,
  body: unknown,
  signal?: AbortSignal,
): Promise<Reply> {
  try {
    return (await json(await post(peer, path, body, signal))) as Reply;
  } catch (error) {
    throw failure(peer, error, signal);
  }
}

/** Leaving the stream early closes the connection, which stops the peer's work. */
export async function* postForFrames<Message>(
  peer: Peer,
  path: string,
  body: unknown,
  signal?: AbortSignal,
): AsyncGenerator<StreamItem<Message>> {
  try {
    yield* readFrames<Message>(await post(peer, path, body, signal), peer.description);
  } catch (error) {
    throw failure(peer, error, signal);
  }
}
