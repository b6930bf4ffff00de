import { fileURLToPath } from 'node:url';
import type { ConnectOptions } from '../../coordinator/library.ts';
import { freePort, LOOPBACK } from '../../test/services/support/network.ts';
import { pidOf } from '../../test/services/support/process-id.ts';
import type { Sandbox } from '../../test/services/support/sandbox.ts';
import type { Contender } from '../harness/suite.ts';
import { usageOfTrees } from '../processes.ts';
import { asText, type Engine, THREADS, workerFile } from './engine.ts';
import { callJson } from './http.ts';
import { startWorker } from './worker.ts';

export const SPRINGBOK_BIN = fileURLToPath(new URL('../../dist/shell/bin.cjs', import.meta.url));
export const TWO_DAEMONS = { daemons: 2, threads: THREADS / 2 };

/** The passes after the first by which daemons have their columns, and their buckets of the tables that joins move. */
export const PASSES_UNTIL_HOT = 3;

/** For suites that measure the reading of files, and the exchanges after it. */
export const NO_HOT_TIER = { hotMemory: '0' };

/** As the `springbok` command sets it, before Node first uses the pool. */
const POOL = { UV_THREADPOOL_SIZE: process.env.UV_THREADPOOL_SIZE || '32' };

type SqlOf = Contender['sqlOf'];

export const homeIn = (sandbox: Sandbox): { SPRINGBOK_HOME: string } => ({ SPRINGBOK_HOME: sandbox.path('home') });

/** The built library, in a process of its own and with empty caches. */
export function library(options: ConnectOptions, env: object = {}): Contender['start'] {
  return (sandbox) =>
    startWorker([process.execPath, workerFile('springbok.mjs'), JSON.stringify(options)], sandbox, {
      ...env,
      ...POOL,
      ...homeIn(sandbox),
    });
}

export function embedded(sqlOf: SqlOf, options: ConnectOptions = {}): Contender {
  return { name: 'embedded', label: 'Springbok, embedded', sqlOf, start: library({ threads: THREADS, ...options }) };
}

export function daemons(sqlOf: SqlOf, options: ConnectOptions = {}): Contender {
  return { name: 'daemons', label: 'Springbok, 2 daemons', sqlOf, start: library({ ...TWO_DAEMONS, ...options }) };
}

async function startServer(sandbox: Sandbox, allowed: readonly string[]): Promise<Engine> {
  const port = await freePort();
  const address = `${LOOPBACK}:${port}`;
  const launch = (name: string, ...args: string[]): Promise<string> =>
    sandbox.launch(name, [process.execPath, SPRINGBOK_BIN, ...args], { env: { SPRINGBOK_HOME: sandbox.path(name) } });
  const liveDaemons = async (): Promise<number> =>
    (await callJson<{ daemons: number }>(`http://${address}/health`)).daemons;
  await launch('coordinator', 'coordinator', `--port=${port}`, ...allowed.map((folder) => `--allow=${folder}`));
  await sandbox.waitUntil(async () => (await liveDaemons()) === 0);
  for (const name of ['daemon-1', 'daemon-2']) {
    await launch(name, 'impalad', `--coordinator=${address}`, `--threads=${TWO_DAEMONS.threads}`);
  }
  await sandbox.waitUntil(async () => (await liveDaemons()) === 2);
  return {
    ...usageOfTrees(sandbox.record.processes.map(pidOf)),
    async ask(sql) {
      const start = performance.now();
      const { rows } = await callJson<{ rows: unknown[][] }>(`http://${address}/api/query`, sql);
      return { ms: performance.now() - start, rows: async () => asText(rows) };
    },
  };
}

/** `springbok coordinator` and two of `springbok impalad`, asked through the HTTP API. */
export function server(sqlOf: SqlOf, allowed: readonly string[]): Contender {
  return {
    name: 'server',
    label: 'Springbok server, 2 daemons',
    sqlOf,
    start: (sandbox) => startServer(sandbox, allowed),
  };
}
