import { SpringbokError } from '../../base/index.ts';
import { type ClientTls, coordinatorPeer, type Peer, postForFrames, urlOfHostAndPort } from '../../impalad/index.ts';
import type { Backend, Notice } from '../request.ts';
import { whileAlive } from './while-alive.ts';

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
  if (user && !token)
    throw new SpringbokError('ACCESS_DENIED', `The user ${user} needs a password: set SPRINGBOK_PASSWORD`);
  return { token: token || secret };
}

export function remoteBackend(hostAndPort: string, options: RemoteOptions): Backend {
  const peer = coordinatorPeer(hostAndPort, {
    url: urlOfHostAndPort(hostAndPort, options),
    ca: options.ca,
    ...credentialsOf(options),
  });
  return {
    isRemote: true,
    execute: (request, signal) =>
      whileAlive(peer, signal, (watched) => postForFrames<Notice>(peer, '/statement', request, watched)),
    close: async () => undefined,
  };
}
