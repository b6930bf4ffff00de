import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, vi } from 'vitest';
import { endProcess, identify } from '../services/support/process-id.ts';

export const ROOT = join(import.meta.dirname, '../..');
export const BIN = join(ROOT, 'dist/shell/bin.cjs');
if (!existsSync(BIN)) throw new Error('These tests run the built command. Run `npm run build` first.');

/** It never ends, and gives no row until then. */
export const ENDLESS_QUERY = 'SELECT sum(hash(i)) FROM range(1000000000000000) t(i)';

export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 90_000, interval: 50 });

interface StartOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** Runs in place of the built command. */
  program?: string;
}

export class Running {
  stdout = '';
  stderr = '';
  readonly child: ChildProcessWithoutNullStreams;
  readonly id: string;
  readonly ended: Promise<{ status: number | null; signal: string | null; stdout: string; stderr: string }>;

  constructor(args: string[], { cwd, env, program = BIN }: StartOptions) {
    this.child = spawn(program, args, { cwd, env: { ...process.env, SPRINGBOK_SECRET: '', ...env } });
    this.id = identify(this.child.pid);
    for (const name of ['stdout', 'stderr']) {
      this.child[name].setEncoding('utf8').on('data', (text) => {
        this[name] += text;
      });
    }
    this.ended = once(this.child, 'close').then(([status, signal]) => {
      return { status, signal, stdout: this.stdout, stderr: this.stderr };
    });
  }

  /** Waits for text on either stream. */
  says(pattern: RegExp) {
    return eventually(() => {
      const match = pattern.exec(this.stdout + this.stderr);
      if (!match) throw new Error(`No ${pattern} in: ${this.stdout}${this.stderr}`);
      return match;
    });
  }

  /** Waits for the first rows of an endless result, and discards the rest. */
  async floods() {
    await once(this.child.stdout, 'data');
    this.child.stdout.removeAllListeners('data').resume();
    return this;
  }

  /** A server's `HOST:PORT`. */
  async address() {
    return (await this.says(/listening on (\S+)\n/))[1];
  }

  stop(signal: NodeJS.Signals) {
    this.child.kill(signal);
    return this.ended;
  }

  children() {
    const { stdout } = spawnSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' });
    const pairs = stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
    return pairs.filter(([, parent]) => parent === this.child.pid).map(([pid]) => identify(pid));
  }
}

/** The built command, in a folder of the calling file's own. Whatever it starts is ended after the tests. */
export function useCommand() {
  const folder = mkdtempSync(join(tmpdir(), 'springbok-shell-'));
  const started: Running[] = [];
  afterAll(async () => {
    await Promise.all(started.map(({ id }) => endProcess(id, 'SIGTERM')));
    rmSync(folder, { recursive: true, force: true });
  });

  function start(args: string[], options: StartOptions = {}) {
    started.push(new Running(args, { cwd: folder, ...options }));
    return started.at(-1);
  }

  function run(args: string[], { input, ...options }: StartOptions & { input?: string } = {}) {
    const running = start(args, options);
    running.child.stdin.end(input);
    return running.ended;
  }

  return {
    folder,
    start,
    run,
    write: (name: string, content: string | Buffer) => writeFileSync(join(folder, name), content),
    readJson: (name: string) => JSON.parse(readFileSync(join(folder, name), 'utf8')),
  };
}
