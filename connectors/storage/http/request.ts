import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { SpringbokError } from '../../../base/errors.ts';
import { mayRead, notAllowed } from '../access/access.ts';
import { cannotRead, codeForStatus, reasonOf } from '../failures.ts';
import { HttpClient } from '../http-client.ts';
import type { StorageContext } from '../storage.ts';
import { backOff, TimeoutError } from '../timeouts.ts';

const MAX_REDIRECTS = 10;
const ATTEMPTS = 3;
const REDIRECTS = [301, 302, 303, 307, 308];
const COMMON_HEADERS = { 'user-agent': 'springbok', accept: '*/*', 'accept-encoding': 'identity' };

export const client = new HttpClient();

/** A GET that follows redirects and retries passing failures. The caller judges any other status. */
export async function request(
  location: string,
  headers: OutgoingHttpHeaders,
  context: StorageContext,
): Promise<IncomingMessage> {
  if (!URL.canParse(location)) throw cannotRead('INVALID_QUERY', location, 'it is not a valid URL');
  for (let attempt = 1; ; attempt++) {
    try {
      const response = await followRedirects(location, { ...COMMON_HEADERS, ...headers }, context);
      if (codeForStatus(response.statusCode ?? 0) !== 'UNAVAILABLE') return response;
      const error = unexpectedStatus(response, location);
      if (attempt === ATTEMPTS) throw error;
    } catch (error) {
      if (error instanceof SpringbokError) throw error;
      if (attempt === ATTEMPTS || error instanceof TimeoutError) {
        throw cannotRead('UNAVAILABLE', location, reasonOf(error));
      }
    }
    await backOff(attempt, context.signal);
  }
}

/** Also discards the body. */
export function unexpectedStatus(response: IncomingMessage, location: string): SpringbokError {
  const { statusCode = 0, statusMessage = '' } = response.destroy();
  return cannotRead(codeForStatus(statusCode), location, `the server answered ${statusCode} ${statusMessage}`.trim());
}

async function followRedirects(
  location: string,
  headers: OutgoingHttpHeaders,
  { signal, access }: StorageContext,
): Promise<IncomingMessage> {
  let url = new URL(location);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await client.get(url, headers, signal);
    if (!REDIRECTS.includes(response.statusCode ?? 0) || !response.headers.location) return response;
    response.destroy();
    const next = new URL(response.headers.location, url);
    if (next.protocol !== 'https:' && next.protocol !== url.protocol) {
      throw cannotRead('ACCESS_DENIED', location, `it redirects from ${url.protocol}// to ${next.protocol}//`);
    }
    if (!(await mayRead(next.href, access))) throw notAllowed(location, 'it redirects to a place');
    // A password is for its own server only.
    if (next.origin === url.origin) Object.assign(next, { username: url.username, password: url.password });
    url = next;
  }
  throw cannotRead('LIMIT_EXCEEDED', location, `it redirects more than ${MAX_REDIRECTS} times`);
}
