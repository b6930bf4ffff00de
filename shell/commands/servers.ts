import { startCoordinator } from '../../coordinator/index.ts';
import { startImpalad } from '../../impalad/index.ts';
import { say } from '../messages.ts';
import type { CoordinatorOptions, ImpaladOptions, ServerOptions } from '../options.ts';
import { untilStopped, whenAborted } from '../stop-signals.ts';

function commonSettings({ host, port, secret, threads, memory, cache_size }: ServerOptions) {
  return { host, port, secret, threads, memory, cacheSize: cache_size };
}

export function runCoordinator(options: CoordinatorOptions): Promise<void> {
  return untilStopped(async (stopping) => {
    const coordinator = await startCoordinator({ ...commonSettings(options), sources: options.source });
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
    } finally {
      await impalad.close();
    }
  });
}
