import { type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { endProcess, identify, isRunning, type ProcessId } from './process-id.ts';
import type { Command } from './tools.ts';

const START_TIMEOUT_MS = 300_000;

export interface SandboxRecord {
  folder: string;
  processes: ProcessId[];
}

interface SandboxOptions {
  /** Keeps the servers in this process group, so that Ctrl-C ends them too. Otherwise they outlive this process. */
  attached?: boolean;
  onLaunch?(record: SandboxRecord): void;
}

/** A scratch folder and the servers that run in it, until `destroySandbox`. */
export class Sandbox {
  readonly folder: string;
  private readonly logs = new Map<ProcessId, string>();

  constructor(
    name: string,
    private readonly options: SandboxOptions,
  ) {
    // Not in the cache: PostgreSQL runs as another user, who may not enter our home folder.
    this.folder = mkdtempSync(join(tmpdir(), `springbok-${name}-`));
  }

  get record(): SandboxRecord {
    return { folder: this.folder, processes: [...this.logs.keys()] };
  }

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  /** Starts a server that logs to `<name>.log`. `env` adds to this process's environment. */
  async launch(name: string, [program, ...args]: Command, options: SpawnOptions = {}): Promise<ProcessId> {
    const logFile = this.path(`${name}.log`);
    const log = openSync(logFile, 'a');
    const env = { ...process.env, ...options.env };
    const child = spawn(program, args, {
      ...options,
      env,
      cwd: this.folder,
      detached: !this.options.attached,
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    await once(child, 'spawn');
    child.unref();
    const id = identify(child.pid as number);
    this.logs.set(id, logFile);
    this.options.onLaunch?.(this.record);
    return id;
  }

  /** Polls `isReady`, for which a rejection means "not yet". Fails at once, with its log, if a server exits. */
  async waitUntil(isReady: () => Promise<unknown>): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await isReady().catch(() => false))) {
      for (const [id, logFile] of this.logs) {
        if (!isRunning(id)) throw new Error(`A server exited while starting.\n${tail(logFile)}`);
      }
      if (Date.now() > deadline) {
        throw new Error(
          `Not ready after ${START_TIMEOUT_MS / 1000} s.\n${[...this.logs.values()].map(tail).join('\n')}`,
        );
      }
      await sleep(250);
    }
  }
}

export async function destroySandbox({ folder, processes }: SandboxRecord): Promise<void> {
  await Promise.all(processes.map((id) => endProcess(id, 'SIGTERM')));
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

function tail(logFile: string): string {
  return `--- ${logFile}\n${readFileSync(logFile, 'utf8').slice(-4000)}`;
}
