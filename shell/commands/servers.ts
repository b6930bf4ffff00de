import { startCoordinator } from '../../coordinator/index.ts';
import { startImpalad } from '../../impalad/index.ts';
import { say } from '../messages.ts';
import type { CoordinatorOptions, ImpaladOptions, ServerOptions } from '../options.ts';
import { readPem } from '../pem-files.ts';
import { untilStopped, whenAborted } from '../stop-signals.ts';

/** After this, the queries that still use a stopping daemon run its part again elsewhere. */
const DRAIN_LIMIT_MS = 60_000;
const CLOSE_LIMIT_MS = 5000;

async function commonSettings(options: ServerOptions) {
  const { host, port, secret, threads, memory, cache_size, disable_tls } = options;
  // All that a server writes holds other people's rows, the files that the kernel spills included.
  process.umask(0o077);
  const cert = await readPem(options.tls_cert, 'TLS certificate');
  const key = await readPem(options.tls_key, 'TLS key');
  const ca = await readPem(options.ca_cert, 'CA certificate');
  return { host, port, secret, threads, memory, cacheSize: cache_size, cert, key, ca, disableTls: disable_tls };
}

export function runCoordinator(options: CoordinatorOptions): Promise<void> {
  return untilStopped(async (stopping) => {
    const admission = { maxRunning: options.max_running_queries, maxQueued: options.max_queued_queries };
    const { source: sources, allow, users } = options;
    const secretFiles = [options.config, options.tls_key].filter((path) => path !== undefined);
    const coordinator = await startCoordinator({
      ...(await commonSettings(options)),
      sources,
      admission,
      allow,
      users,
      secretFiles,
    });
    const { host, port } = coordinator;
    say(`Coordinator listening on ${host.includes(':') ? `[${host}]` : host}:${port}`);
    if (!allow?.length) say('Clients can read no file or URL. --allow PATH_OR_URL opens one');
    await whenAborted(stopping);
    await coordinator.close();
  });
}

export async function runImpalad(options: ImpaladOptions): Promise<void> {
  const { coordinator, datanode } = options;
  if (!coordinator) throw new Error('A daemon needs its coordinator: give --coordinator HOST:PORT');
  await untilStopped(async (stopping) => {
    const impalad = await startImpalad({
      ...(await commonSettings(options)),
      coordinator,
      dataNode: datanode,
      log: say,
    });
    say(`Daemon listening on ${new URL(impalad.url).host}`);
    try {
      await Promise.race([impalad.running, whenAborted(stopping)]);
      say('Draining: finishing the queries that use this daemon');
      await impalad.drain(AbortSignal.timeout(DRAIN_LIMIT_MS));
    } finally {
      await impalad.close();
    }
  }, DRAIN_LIMIT_MS + CLOSE_LIMIT_MS);
}
