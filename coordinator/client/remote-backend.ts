import { abortScope, denied, SpringbokError } from '../../base/index.ts';
import {
  type ClientTls,
  coordinatorPeer,
  isAnswering,
  type Peer,
  postForFrames,
  urlOfHostAndPort,
} from '../../impalad/index.ts';
import type { Backend, Notice } from '../request.ts';

/** Of a password, a token and the cluster secret, only the first that is present is sent. */
export interface RemoteOptions extends ClientTls {
  readonly user?: string | undefined;
  /** By default, `SPRINGBOK_PASSWORD`. */
  readonly password?: string | undefined;
  /** A user's token. By default, `SPRINGBOK_TOKEN`. */
  readonly token?: string | undefined;
  /** The coordinator's cluster secret. By default, `SPRINGBOK_SECRET`. */
  readonly secret?: string | undefined;
}

function credentialsOf(options: RemoteOptions): Pick<Peer, 'token' | 'login'> {
  const { SPRINGBOK_PASSWORD, SPRINGBOK_TOKEN, SPRINGBOK_SECRET } = process.env;
  const { user, password = SPRINGBOK_PASSWORD, token = SPRINGBOK_TOKEN, secret = SPRINGBOK_SECRET } = options;
  if (user && password) return { login: { user, password } };
  if (user && !token) denied(`The user ${user} needs a password: set SPRINGBOK_PASSWORD`);
  return { token: token || secret };
}

const PROBE_EVERY_S = 5;
const SILENCE_LIMIT_S = 30;

/**
 * A server's items, unless it freezes or its network goes. A statement may rightly send nothing for hours, so a silent
 * server is asked whether it is there. Seconds are counted and not read from the clock, as the client may be suspended.
 */
async function* whileAlive<Item>(
  peer: Peer,
  signal: AbortSignal,
  itemsOf: (signal: AbortSignal) => AsyncIterable<Item>,
): AsyncGenerator<Item> {
  const scope = abortScope(signal);
  const probes = new AbortController();
  let [silentSeconds, isWaiting] = [0, true];
  const probe = async (): Promise<void> => {
    if (await isAnswering(peer, probes.signal)) silentSeconds = 0;
  };
  const timer = setInterval(() => {
    if (!isWaiting || ++silentSeconds % PROBE_EVERY_S !== 0) return;
    if (silentSeconds < SILENCE_LIMIT_S) return void probe();
    const problem = `Cannot reach ${peer.description}: it has not answered for ${SILENCE_LIMIT_S} s`;
    scope.abort(new SpringbokError('UNAVAILABLE', `${problem}. A write may or may not have been made`));
  }, 1000).unref();
  try {
    for await (const item of itemsOf(scope.signal)) {
      isWaiting = false;
      yield item;
      [silentSeconds, isWaiting] = [0, true];
    }
  } finally {
    clearInterval(timer);
    probes.abort();
    scope.detach();
  }
}

export function remoteBackend(hostAndPort: string, options: RemoteOptions): Backend {
  const url = urlOfHostAndPort(hostAndPort, options);
  const peer = coordinatorPeer(hostAndPort, { url, ca: options.ca, ...credentialsOf(options) });
  return {
    isRemote: true,
    execute: (request, signal) =>
      whileAlive(peer, signal, (watched) => postForFrames<Notice>(peer, '/statement', request, watched)),
    close: async () => undefined,
  };
}
