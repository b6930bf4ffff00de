import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import http, { type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { temporaryFolder } from './support.ts';

export type Certificate = ReturnType<typeof selfSignedCertificate>;

/** For 127.0.0.1, until the end of the test. */
export function selfSignedCertificate() {
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [keyPath, path] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  const options = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...options.split(' '), '-keyout', keyPath, '-out', path], { stdio: 'pipe' });
  return { path, key: readFileSync(keyPath), cert: readFileSync(path) };
}

/** Serves on loopback until the end of the test, and gives its `host:port`. */
export async function serve(listener: RequestListener, tls?: Certificate, host = '127.0.0.1', port = 0) {
  const server = tls ? https.createServer({ key: tls.key, cert: tls.cert }, listener) : http.createServer(listener);
  await once(server.listen(port, host), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `${host}:${(server.address() as AddressInfo).port}`;
}

export interface Reply {
  status: number;
  headers?: http.OutgoingHttpHeaders;
  body: Buffer | string;
  /** Sends only so many bytes of the body, and then drops the connection or goes silent. */
  fault?: { after: number; kind: 'cut' | 'stall' };
}

export type Intercept = (
  request: IncomingMessage,
  forward: (body?: Buffer) => Promise<Reply>,
) => Promise<Reply> | Reply;

export const never = () => new Promise<never>(() => {});

/** A proxy in front of a real server. `intercept` decides what becomes of each request. */
export function faultProxy(upstream: string, intercept: Intercept, tls?: Certificate) {
  return serve(proxyTo(upstream, intercept), tls);
}

export function proxyTo(upstream: string, intercept: Intercept): RequestListener {
  const [host, port] = upstream.split(':');
  return async (request, response) => {
    const forward = async (body?: Buffer): Promise<Reply> => {
      const { method, url: path, headers } = request;
      const outgoing = http
        .request({ host, port, method, path, headers, agent: false })
        .end(body ?? (await buffer(request)));
      const [reply] = (await once(outgoing, 'response')) as [IncomingMessage];
      return { status: reply.statusCode ?? 0, headers: reply.headers, body: await buffer(reply) };
    };
    try {
      sendReply(response, await intercept(request, forward));
    } catch {
      response.destroy();
    }
  };
}

export function sendReply(response: ServerResponse, { status, headers, body, fault }: Reply) {
  response.writeHead(status, headers);
  if (!fault) return void response.end(body);
  response.flushHeaders();
  response.write(Buffer.from(body).subarray(0, fault.after), () => fault.kind === 'cut' && response.socket?.end());
}
