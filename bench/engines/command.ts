import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { cpuMsOf, peakMbOf } from '../processes.ts';
import type { Engine } from './engine.ts';

/** Starts Node anew for each query, and times it until it exits. It must print tab-separated rows, or `filter` must. */
export function nodeCommand(args: readonly string[], env: object, filter?: string): Engine {
  let peakMb: number | undefined;
  return {
    cpuMs: () => cpuMsOf(process.pid).endedChildren,
    peakMb: () => peakMb ?? 0,
    async ask(sql) {
      const start = performance.now();
      const piped = filter ? ['bash', '-c', `exec "$@" > >(${filter})`, 'bash'] : [];
      const [program, ...words] = [...piped, process.execPath, ...args, sql];
      const running = promisify(execFile)(program, words, { env: { ...process.env, ...env } });
      const readPeak = (): void => {
        peakMb = Math.max(peakMb ?? 0, peakMbOf(running.child.pid as number));
      };
      // Only the first run is watched, which does not count.
      const watch = peakMb === undefined ? setInterval(readPeak, 2) : undefined;
      const { stdout } = await running.finally(() => clearInterval(watch));
      const lines = stdout.trimEnd().split('\n');
      return { ms: performance.now() - start, rows: async () => lines.map((line) => line.split('\t')) };
    },
  };
}
