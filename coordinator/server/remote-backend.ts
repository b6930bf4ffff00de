import { type Peer, postForFrames, urlOfHostAndPort } from '../../impalad/index.ts';
import type { Backend, Notice } from '../request.ts';

export function remoteBackend(hostAndPort: string, secret: string | undefined): Backend {
  const peer: Peer = {
    description: `the coordinator at ${hostAndPort}`,
    url: urlOfHostAndPort(hostAndPort),
    token: secret,
  };
  return {
    execute: (request, signal) => postForFrames<Notice>(peer, '/statement', request, signal),
    close: async () => undefined,
  };
}
