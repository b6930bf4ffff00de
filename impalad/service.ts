import { randomUUID } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import { hostname, networkInterfaces } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SpringbokError } from '../kernel/index.ts';
import { Daemon, type DaemonOptions } from './daemon.ts';
import { springbokVersion } from './home.ts';
import { type Peer, postForJson, urlOfHostAndPort } from './http/client.ts';
import { type HttpServer, type ListenOptions, listen, urlOf } from './http/server.ts';
import {
  type DaemonAddress,
  HEARTBEAT_INTERVAL_MS,
  HEARTBEAT_TIMEOUT_MS,
  type Heartbeat,
  type HeartbeatReply,
} from './protocol.ts';
import { workerRoutes } from './worker-routes.ts';

export interface ImpaladOptions extends DaemonOptions, ListenOptions {
  /** As `HOST:PORT`. */
  readonly coordinator: string;
  /** As `HOST:TRANSFER_PORT`. By default, the DataNode on this host. */
  readonly dataNode?: string | undefined;
  /** By default, its address. */
  readonly name?: string | undefined;
  readonly log?: ((message: string) => void) | undefined;
}

export interface Impalad {
  readonly url: string;
  /** Rejects if the coordinator refuses this daemon. It never resolves before `close`. */
  readonly running: Promise<void>;
  close(): Promise<void>;
}

/** Where peers reach a server. One that listens on every interface goes by its host's name. */
export function advertisedUrl({ host, port }: HttpServer): string {
  return urlOf(host === '0.0.0.0' || host === '::' ? hostname() : host, port);
}

async function resolveDataNode(hostAndPort: string): Promise<string> {
  const { hostname: host, port } = new URL(urlOfHostAndPort(hostAndPort));
  try {
    return `${(await lookup(host, 4)).address}:${port}`;
  } catch (error) {
    throw new SpringbokError('NOT_FOUND', `Cannot resolve the DataNode ${hostAndPort}: ${messageOf(error)}`);
  }
}

/** Keeps the daemon registered, and frees the queries of a coordinator that has gone or restarted. */
async function sendHeartbeats(
  coordinator: Peer,
  heartbeat: Heartbeat,
  daemon: Daemon,
  log: (message: string) => void,
  closing: AbortSignal,
): Promise<void> {
  let registeredWith: string | undefined;
  let lastReplyAt = performance.now();
  let isWaiting = false;
  while (!closing.aborted) {
    try {
      const timeout = AbortSignal.timeout(HEARTBEAT_TIMEOUT_MS);
      const reply = await postForJson<HeartbeatReply>(coordinator, '/heartbeat', heartbeat, timeout);
      if (reply.coordinatorId !== registeredWith || isWaiting) log(`Registered with ${coordinator.description}`);
      if (registeredWith && reply.coordinatorId !== registeredWith) await daemon.releaseAll();
      [registeredWith, lastReplyAt, isWaiting] = [reply.coordinatorId, performance.now(), false];
    } catch (error) {
      if (!(error instanceof SpringbokError) || error.code !== 'UNAVAILABLE') throw error;
      if (!isWaiting) log(`${error.message}. Waiting for it.`);
      isWaiting = true;
      if (performance.now() - lastReplyAt > HEARTBEAT_TIMEOUT_MS) await daemon.releaseAll();
    }
    const interval = registeredWith ? HEARTBEAT_INTERVAL_MS : HEARTBEAT_INTERVAL_MS / 5;
    await sleep(interval, undefined, { signal: closing }).catch(() => undefined);
  }
}

/** Starts a daemon with its HTTP server. It registers in the background, and waits for a coordinator that is not up. */
export async function startImpalad(options: ImpaladOptions): Promise<Impalad> {
  const coordinator: Peer = {
    description: `the coordinator at ${options.coordinator}`,
    url: urlOfHostAndPort(options.coordinator),
    token: options.secret,
  };
  const dataNode = options.dataNode && (await resolveDataNode(options.dataNode));
  const cacheName = options.name ?? `impalad-${dataNode?.replace(':', '-') ?? options.port ?? 0}`;
  const daemon = await Daemon.start(cacheName, options);
  const token = randomUUID();
  const server = await listen(workerRoutes(daemon, token), options).catch(async (error: unknown) => {
    await daemon.close();
    throw error;
  });
  const url = advertisedUrl(server);
  const address: DaemonAddress = { name: options.name ?? new URL(url).host, url, token };
  daemon.name = address.name;
  const hostAddresses = Object.values(networkInterfaces()).flatMap((list = []) => list.map((one) => one.address));
  const heartbeat: Heartbeat = { address, version: springbokVersion(), dataNode, hostAddresses };
  const closing = new AbortController();
  return {
    url,
    running: sendHeartbeats(coordinator, heartbeat, daemon, options.log ?? (() => undefined), closing.signal),
    async close(): Promise<void> {
      closing.abort();
      const farewell = AbortSignal.timeout(HEARTBEAT_INTERVAL_MS);
      await postForJson(coordinator, '/heartbeat', { ...heartbeat, leaving: true }, farewell).catch(() => undefined);
      await server.close();
      await daemon.close();
    },
  };
}
