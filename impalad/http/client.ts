import { Agent, type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { messageOf, SpringbokError, throwIfCancelled } from '../../kernel/index.ts';
import { type ErrorBody, readFrames, type StreamItem } from './frames.ts';

export interface Peer {
  /** For messages, such as `the coordinator at 127.0.0.1:21050`. */
  readonly description: string;
  readonly url: string;
  readonly token?: string | undefined;
}

const agent = new Agent({ keepAlive: true, noDelay: true });

export function urlOfHostAndPort(hostAndPort: string): string {
  const url = /^http:\/\//.test(hostAndPort) ? hostAndPort : `http://${hostAndPort}`;
  if (!URL.canParse(url) || !/:\d+\/?$/.test(url)) {
    throw new SpringbokError('INVALID_QUERY', `'${hostAndPort}' is not an address of the form HOST:PORT`);
  }
  return url;
}

function failure(peer: Peer, error: unknown, signal: AbortSignal | undefined): SpringbokError {
  const timedOut = (signal?.reason as Error | undefined)?.name === 'TimeoutError';
  if (!timedOut) throwIfCancelled(signal);
  if (error instanceof SpringbokError) return error;
  const cause = timedOut ? 'no answer in time' : ((error as NodeJS.ErrnoException).code ?? messageOf(error));
  return new SpringbokError('UNAVAILABLE', `Cannot reach ${peer.description}: ${cause}`);
}

async function post(peer: Peer, path: string, body: unknown, signal?: AbortSignal): Promise<IncomingMessage> {
  const headers = { 'content-type': 'application/json', ...(peer.token && { authorization: `Bearer ${peer.token}` }) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(new URL(path, peer.url), { method: 'POST', agent, headers, signal }, resolve)
      .on('error', reject)
      .end(JSON.stringify(body));
  });
  if (response.statusCode === 200) return response;
  const refusal = (await json(response).catch(() => undefined)) as Partial<ErrorBody> | undefined;
  if (!refusal?.code || !refusal.message) throw new Error(`it answered with HTTP status ${response.statusCode}`);
  throw new SpringbokError(refusal.code, refusal.message);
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
