import { randomUUID } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import { hostname, networkInterfaces } from 'node:os';
import { closeOnFailure, messageOf, SpringbokError, springbokVersion } from '../base/index.ts';
import { spellingsOf } from '../connectors/index.ts';
import { Daemon, type DaemonOptions } from './daemon.ts';
import { coordinatorPeer } from './http/client.ts';
import { secretGuard } from './http/cluster-secret.ts';
import type { Routes } from './http/routes.ts';
import { type HttpServer, listen } from './http/server.ts';
import { checkListenOptions, type ListenOptions, urlOf, urlOfHostAndPort } from './http/transport.ts';
import { Membership } from './membership.ts';
import { daemonFamilies } from './operations/daemon-metrics.ts';
import { type Log, NO_LOG } from './operations/log.ts';
import { sendMetrics } from './operations/metrics.ts';
import type { DaemonAddress } from './protocol.ts';
import { workerRoutes } from './worker-routes.ts';

export interface ImpaladOptions extends DaemonOptions, ListenOptions {
  /** As `HOST:PORT`. */
  readonly coordinator: string;
  /** As `HOST:TRANSFER_PORT`. By default, the DataNode on this host. */
  readonly dataNode?: string | undefined;
  /** By default, its address. */
  readonly name?: string | undefined;
  readonly log?: Log | undefined;
}

export interface Impalad {
  readonly url: string;
  /** Rejects if the coordinator refuses this daemon, and never resolves before `close`. */
  readonly running: Promise<void>;
  /** Takes no new query, and resolves when those that use this daemon have ended, or the signal is aborted. */
  drain(signal: AbortSignal): Promise<void>;
  /** A query that still uses this daemon runs its part again elsewhere. */
  close(): Promise<void>;
}

/** Where peers reach a server. One that listens on every interface goes by its host's name. */
export function advertisedUrl({ scheme, host, port }: HttpServer): string {
  return urlOf(scheme, host === '0.0.0.0' || host === '::' ? hostname() : host, port);
}

async function resolveDataNode(hostAndPort: string): Promise<string> {
  const { hostname: host, port } = new URL(urlOfHostAndPort(hostAndPort, { disableTls: true }));
  try {
    return `${(await lookup(host, 4)).address}:${port}`;
  } catch (error) {
    throw new SpringbokError('NOT_FOUND', `Cannot resolve the DataNode ${hostAndPort}: ${messageOf(error)}`);
  }
}

/** Starts a daemon with its HTTP server. It registers in the background, and waits for a coordinator that is not up. */
export async function startImpalad(options: ImpaladOptions): Promise<Impalad> {
  checkListenOptions(options);
  const coordinator = coordinatorPeer(options.coordinator, {
    url: urlOfHostAndPort(options.coordinator, { ...options, tls: Boolean(options.cert) }),
    token: options.secret,
  });
  const dataNode = options.dataNode && (await resolveDataNode(options.dataNode));
  const cacheName = options.name ?? `impalad-${dataNode?.replace(':', '-') ?? options.port ?? 0}`;
  const daemon = await Daemon.start(cacheName, options);
  const token = randomUUID();
  const { log = NO_LOG } = options;
  daemon.log = log;
  const routes: Routes = {
    ...workerRoutes(daemon, token),
    'GET /metrics': {
      identify: secretGuard(options.secret),
      maxMiB: 0,
      respond: async ({ response }) =>
        sendMetrics(response, daemonFamilies(new Map([[daemon.name, await daemon.status()]]))),
    },
  };
  const server = await closeOnFailure(listen(routes, options, log), () => daemon.close());
  const url = advertisedUrl(server);
  const address: DaemonAddress = { name: options.name ?? new URL(url).host, url, token, isSameUser: !options.secret };
  daemon.name = address.name;
  const hostAddresses = Object.values(networkInterfaces()).flatMap((list = []) => list.map((one) => one.address));
  // The coordinator may not see this host's links, so it is told where they lead as well.
  const closedPaths = [...new Set(await spellingsOf(daemon.closedPaths))];
  const identity = { address, version: springbokVersion(), dataNode, hostAddresses, closedPaths };
  const membership = new Membership(coordinator, identity, daemon, log);
  return {
    url,
    running: membership.keep(),
    drain: (signal) => membership.drain(signal),
    async close(): Promise<void> {
      await membership.leave();
      await server.close();
      await daemon.close();
    },
  };
}
