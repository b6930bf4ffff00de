import { startCoordinator } from '../../coordinator/index.ts';
import { startImpalad } from '../../impalad/index.ts';
import { say } from '../messages.ts';
import type { CoordinatorOptions, ImpaladOptions, ServerOptions } from '../options.ts';
import { untilStopped, whenAborted } from '../stop-signals.ts';

/** After this, the queries that still use a stopping daemon run its part again elsewhere. */
const DRAIN_LIMIT_MS = 60_000;
const CLOSE_LIMIT_MS = 5000;

function commonSettings({ host, port, secret, threads, memory, cache_size }: ServerOptions) {
  return { host, port, secret, threads, memory, cacheSize: cache_size };
}

export function runCoordinator(options: CoordinatorOptions): Promise<void> {
  return untilStopped(async (stopping) => {
    const admission = { maxRunning: options.max_running_queries, maxQueued: options.max_queued_queries };
    const coordinator = await startCoordinator({ ...commonSettings(options), sources: options.source, admission });
    const { host, port } = coordinator;
    say(`Coordinator listening on ${host.includes(':') ? `[${host}]` : host}:${port}`);
    await whenAborted(stopping);
    await coordinator.close();
  });
}

export async function runImpalad(options: ImpaladOptions): Promise<void> {
  const { coordinator, datanode } = options;
  if (!coordinator) throw new Error('A daemon needs its coordinator: give --coordinator HOST:PORT');
  await untilStopped(async (stopping) => {
    const impalad = await startImpalad({ ...commonSettings(options), coordinator, dataNode: datanode, log: say });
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
