import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { TLSSocket } from 'node:tls';
import { denied, invalid, SpringbokError } from '../../base/index.ts';
import { isLoopback } from './transport.ts';

/** Either header gives away a web page that has its browser call this machine. */
export function checkOrigin({ headers, socket }: IncomingMessage, hasSecret: boolean): void {
  const { host = '', origin } = headers;
  const isForeign = origin !== undefined && origin !== `${socket instanceof TLSSocket ? 'https' : 'http'}://${host}`;
  if (isForeign || (!hasSecret && !isLoopback(host.replace(/:\d+$/, '')))) {
    denied('Requests from another origin are refused');
  }
}

export function isSameSecret(given: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}

export function checkToken(authorization: string, token: string): void {
  if (!isSameSecret(authorization, `Bearer ${token}`)) denied("The daemon's token is missing or wrong");
}

export async function readBody(request: IncomingMessage, maxMiB: number): Promise<Buffer> {
  const checkLength = (bytes: number): void => {
    if (bytes > maxMiB * 2 ** 20)
      throw new SpringbokError('LIMIT_EXCEEDED', `The request is larger than ${maxMiB} MiB`);
  };
  checkLength(Number(request.headers['content-length'] ?? 0));
  const chunks: Buffer[] = [];
  let length = 0;
  // The connection must outlive a refusal, or the client would never hear it.
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    length += chunk.length;
    checkLength(length);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function parseJson(body: Buffer): unknown {
  try {
    return body.length === 0 ? {} : JSON.parse(body.toString());
  } catch {
    invalid('The request is not JSON');
  }
}
