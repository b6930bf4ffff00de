import { Agent, type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import { buffer } from 'node:stream/consumers';

const agent = new Agent({ keepAlive: true, timeout: 2000 });

/** The one client for every server that is measured: a POST if there is a body. */
export async function callBytes(url: string, body?: string, headers: OutgoingHttpHeaders = {}): Promise<Buffer> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method: body ? 'POST' : 'GET', headers, agent }, resolve)
      .on('error', reject)
      .end(body);
  });
  const reply = await buffer(response);
  if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}: ${reply}`);
  return reply;
}

export async function callJson<T>(...request: Parameters<typeof callBytes>): Promise<T> {
  return JSON.parse((await callBytes(...request)).toString());
}
