import { randomUUID } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { machineMemory, SpringbokError } from '../../base/index.ts';
import { spawnDaemon } from '../../impalad/index.ts';
import { OPERATOR } from '../access/principal.ts';
import { Engine, type EngineOptions } from '../engine.ts';
import type { Backend } from '../request.ts';

const MEMORY_SHARE = 0.75;
/** A daemon that freezes before it registers misses no heartbeat, so only a time limit shows it. */
const START_LIMIT_MS = 120_000;

type LocalCluster = Backend & { readonly engine: Engine };

function operatorsBackend(engine: Engine, close: Backend['close']): LocalCluster {
  return { engine, execute: (request, signal) => engine.execute(request, signal, OPERATOR), close };
}

/** An engine with `count` daemon processes, if any, which live as long as it does and share this machine's cores and memory. */
export async function startLocalCluster(count: number, options: EngineOptions): Promise<LocalCluster> {
  if (count === 0) {
    const engine = await Engine.start(options);
    return operatorsBackend(engine, () => engine.close());
  }
  const threads = options.threads ?? Math.max(1, Math.floor(availableParallelism() / count));
  const memory = options.memory ?? `${Math.floor((machineMemory() * MEMORY_SHARE) / count / 1e6)}MB`;
  const { cacheSize, hotMemory } = options;
  const secret = randomUUID();
  const engine = await Engine.start({ ...options, sharesFiles: true });
  const { host, port } = await engine.listen({ secret });
  const ready = engine.cluster.reaches(count);
  const daemons = Array.from({ length: count }, (_, index) => {
    const name = `daemon-${index + 1}`;
    const daemon = spawnDaemon({ name, coordinator: `${host}:${port}`, secret, threads, memory, cacheSize, hotMemory });
    void daemon.ended.then(() => engine.cluster.remove(name, 'has stopped'));
    return daemon;
  });
  const close = async (): Promise<void> => {
    await Promise.all(daemons.map((daemon) => daemon.stop()));
    await engine.close();
  };
  const late = new SpringbokError('UNAVAILABLE', `The daemons did not start within ${START_LIMIT_MS / 1000} s`);
  const deadline = sleep(START_LIMIT_MS, late, { ref: false });
  const failure = await Promise.race([ready, deadline, ...daemons.map(({ ended }) => ended)]);
  if (!failure) return operatorsBackend(engine, close);
  await close();
  throw failure;
}
