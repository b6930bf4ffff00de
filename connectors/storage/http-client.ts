import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { afterSilence, CONNECT_TIMEOUT_MS, TimeoutError, waitFor } from './timeouts.ts';

/** A host that is down may drop packets, and the system would try for minutes. */
export function limitConnecting(request: ClientRequest): void {
  request.once('socket', (socket) => {
    if (!socket.connecting) return;
    const giveUp = (): unknown => request.destroy(new TimeoutError('connection', CONNECT_TIMEOUT_MS));
    const callOff = afterSilence(CONNECT_TIMEOUT_MS, giveUp);
    socket.once('connect', callOff).once('close', callOff);
  });
}

/** Pooled requests without a body. Unlike `fetch`, it leaves redirects and content encodings to the caller. */
export class HttpClient {
  readonly #plain = new http.Agent({ keepAlive: true });
  readonly #secure = new https.Agent({ keepAlive: true });

  /** Resolves with the headers. The caller must read or destroy the body. */
  get(url: URL, headers: OutgoingHttpHeaders, signal: AbortSignal, method = 'GET'): Promise<IncomingMessage> {
    return waitFor(signal, (attempt) => this.#send(url, headers, attempt, method));
  }

  close(): void {
    this.#plain.destroy();
    this.#secure.destroy();
  }

  #send(url: URL, headers: OutgoingHttpHeaders, signal: AbortSignal, method: string): Promise<IncomingMessage> {
    const [{ get }, agent] = url.protocol === 'https:' ? [https, this.#secure] : [http, this.#plain];
    return new Promise((resolve, reject) => {
      let answered = false;
      const request = get(url, { agent, headers, signal, method }, (response) => {
        answered = true;
        resolve(response);
      });
      request.on('error', (error: NodeJS.ErrnoException) => {
        // The server closed a pooled connection just as it was taken.
        if (request.reusedSocket && error.code === 'ECONNRESET' && !answered)
          resolve(this.#send(url, headers, signal, method));
        else reject(error);
      });
      limitConnecting(request);
    });
  }
}
