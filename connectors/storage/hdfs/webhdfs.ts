import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { SpringbokError } from '../../../base/errors.ts';
import { chunksOf } from '../bodies.ts';
import { cannotRead, notFound } from '../failures.ts';
import { HttpClient } from '../http-client.ts';
import type { Target } from './target.ts';

export type Parameters = Readonly<Record<string, string | number>>;

const METHODS: Readonly<Record<string, string>> = {
  CREATE: 'PUT',
  MKDIRS: 'PUT',
  RENAME: 'PUT',
  SETACL: 'PUT',
  SETOWNER: 'PUT',
  DELETE: 'DELETE',
};

export const client = new HttpClient();

/** The server answered, but not with what was asked for. */
export class Refusal extends Error {
  readonly status: number;
  /** The simple name of the Java exception, or empty. Nearly all of them arrive with status 403. */
  readonly exception: string;

  constructor(status: number, body: string) {
    const { exception = '', message = `HTTP status ${status} and no WebHDFS reply` } =
      parseJson<{ RemoteException?: { exception?: string; message?: string } }>(body)?.RemoteException ?? {};
    super(message ?? exception);
    this.status = status;
    this.exception = exception;
  }

  /** Undefined if another server or another try might do better. */
  asFinalError({ location, isLogin }: Target): SpringbokError | undefined {
    const [reason = ''] = this.message.split('\n');
    if (this.exception === 'FileNotFoundException') return notFound(location);
    if (this.status === 401) {
      return cannotRead('UNSUPPORTED', location, 'the cluster demands authentication, and Kerberos is not supported');
    }
    if (/^(AccessControl|Authorization|Security)Exception$/.test(this.exception) && !/StandbyException/.test(reason)) {
      return cannotRead('ACCESS_DENIED', location, isLogin ? reason : `${reason}. HADOOP_USER_NAME sets the user`);
    }
    return undefined;
  }
}

export function operationUrl(target: Target, address: string, parameters: Parameters): URL {
  const path = target.path.split('/').map(encodeURIComponent).join('/');
  const query = Object.entries({ ...parameters, 'user.name': target.user })
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .join('&');
  return new URL(`${target.protocol}://${address}/webhdfs/v1${path}?${query}`);
}

export async function getBody(url: URL, signal: AbortSignal): Promise<IncomingMessage> {
  const response = await client.get(url, {}, signal, METHODS[url.searchParams.get('op') ?? '']);
  if (response.statusCode === 200) return response;
  throw new Refusal(response.statusCode ?? 0, await text(chunksOf(response, signal)));
}

export async function getText(url: URL, signal: AbortSignal): Promise<string> {
  return text(chunksOf(await getBody(url, signal), signal));
}

export async function getJson<Reply>(url: URL, signal: AbortSignal): Promise<Reply> {
  const body = await getText(url, signal);
  const reply = parseJson<Reply>(body);
  if (!reply) throw new Refusal(200, body);
  return reply;
}

/** One of a NameNode's own figures. */
export async function getJmx(target: Target, address: string, bean: string, attribute: string): Promise<string> {
  const { protocol, user, signal } = target;
  const query = new URLSearchParams({ get: `Hadoop:service=NameNode,name=${bean}::${attribute}`, 'user.name': user });
  const url = new URL(`${protocol}://${address}/jmx?${query}`);
  const reply = await getJson<{ beans?: Record<string, string>[] }>(url, signal);
  const value = reply.beans?.[0]?.[attribute];
  if (typeof value !== 'string') throw new Refusal(200, '');
  return value;
}

function parseJson<Reply>(body: string): Reply | undefined {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}
