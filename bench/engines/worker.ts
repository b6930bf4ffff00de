import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Sandbox } from '../../test/services/support/sandbox.ts';
import type { Command } from '../../test/services/support/tools.ts';
import type { TextRow } from '../../test/support/answers.ts';
import { usageOfTrees } from '../processes.ts';
import type { Engine, Reply } from './engine.ts';

const EXIT_TIMEOUT_MS = 10_000;

/**
 * Starts one of the programs in `workers`, which hold an engine and the clock. Each line is JSON. A worker writes one
 * when it is ready, answers a string of SQL with its figures or an error, and `null` with the last query's rows.
 */
export async function startWorker([program, ...args]: Command, sandbox: Sandbox, env: object = {}): Promise<Engine> {
  const child = spawn(program, args, { cwd: sandbox.folder, env: { ...process.env, ...env } });
  await once(child, 'spawn');
  // An interrupted run cannot stop a worker that is still starting.
  const kill = (): boolean => child.kill('SIGKILL');
  process.once('exit', kill);
  const closed = once(child, 'close').finally(() => process.off('exit', kill));
  let log = '';
  child.stderr.on('data', (text) => {
    log = (log + text).slice(-500);
  });
  // Its end is reported by the read that follows.
  child.stdin.on('error', () => undefined);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  async function receive<T>(): Promise<T> {
    const { done, value } = await lines.next();
    if (done) throw new Error(`The engine stopped (${(await closed).filter(Boolean)}): ${log}`);
    const message = JSON.parse(value);
    if (message.error) throw new Error(message.error);
    return message;
  }

  function request<T>(sql: string | null): Promise<T> {
    child.stdin.write(`${JSON.stringify(sql)}\n`);
    return receive();
  }

  await receive();
  return {
    ...usageOfTrees([child.pid as number]),
    ask: async (sql) => ({ ...(await request<Reply>(sql)), rows: () => request<TextRow[]>(null) }),
    async stop(): Promise<void> {
      child.stdin.end();
      const deadline = setTimeout(kill, EXIT_TIMEOUT_MS);
      await closed;
      clearTimeout(deadline);
    },
  };
}
