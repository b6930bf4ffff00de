import { fork } from 'node:child_process';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { packagePath, SpringbokError } from '../base/index.ts';
import type { ImpaladOptions } from './service.ts';

export interface ChildDaemon {
  /** Resolves with the cause when the process has ended. */
  readonly ended: Promise<SpringbokError>;
  stop(): Promise<void>;
}

const STOP_DEADLINE_MS = 5000;

/** Starts a daemon in a process that ends when this one does. */
export function spawnDaemon(options: ImpaladOptions): ChildDaemon {
  const isSource = import.meta.url.endsWith('.ts');
  const entry = packagePath(isSource ? 'impalad/child-main.ts' : 'dist/impalad/child-main.js');
  const child = fork(entry, {
    execArgv: isSource ? ['--import', pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href] : [],
    env: { UV_THREADPOOL_SIZE: '32', ...process.env },
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const ended = new Promise<SpringbokError>((resolve) => {
    let reported: string | undefined;
    const end = (cause: string): void =>
      resolve(new SpringbokError('UNAVAILABLE', `Daemon ${options.name} stopped: ${reported ?? cause}`));
    child.on('message', (message: string) => {
      reported = message;
    });
    child.on('error', (error) => end(error.message));
    child.on('exit', (status, signal) => end(signal ?? `exit status ${status}`));
  });
  // The options hold the secret, so they stay off the command line.
  child.send(options);
  return {
    ended,
    async stop(): Promise<void> {
      if (child.connected) child.disconnect();
      const deadline = setTimeout(() => child.kill('SIGKILL'), STOP_DEADLINE_MS);
      await ended;
      clearTimeout(deadline);
    },
  };
}
