import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { isRunning } from '../base/is-running.ts';

const PREFIX = `springbok-${hostname()}-`;

/** Makes a private folder for spilled rows and scratch files, and removes those that killed processes left. */
export async function createScratchDirectory(home: string): Promise<string> {
  const preferred = join(home, 'scratch');
  // A user with no writable home can still query.
  const parent = await mkdir(preferred, { recursive: true, mode: 0o700 }).then(() => preferred, tmpdir);
  for (const name of await readdir(parent)) {
    const pid = name.startsWith(PREFIX) ? /^(\d+)-\w{6}$/.exec(name.slice(PREFIX.length))?.[1] : undefined;
    if (pid && !isRunning(Number(pid))) await rm(join(parent, name), { recursive: true }).catch(() => undefined);
  }
  return mkdtemp(join(parent, `${PREFIX}${process.pid}-`));
}
