import { randomUUID } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { isRunning } from '../../base/is-running.ts';

const LOCK_NAME = /^lock-(\d+)-([0-9a-f]+)-/;
const HOST = Buffer.from(hostname()).toString('hex').slice(0, 128);

/** Tells this process's own locks from the locks of a dead process that had the same id. */
const ownLocks = new Set<string>();

export interface LockedFolder {
  readonly path: string;
  readonly lockName: string;
  /** The marks of processes that died holding the folder. */
  readonly staleLocks: readonly string[];
  release(): void;
}

/** Takes the first of the folders `0`, `1`, ... in `directory` that no live process holds. */
export function lockFolder(directory: string): LockedFolder {
  for (let slot = 0; ; slot++) {
    const path = join(directory, String(slot));
    mkdirSync(path, { recursive: true, mode: 0o700 });
    chmodSync(path, 0o700);
    const lock = tryToLock(path);
    if (lock) return lock;
  }
}

/** Each claimant first leaves its mark and then looks for others, so two can both give way but never both win. */
export function tryToLock(path: string): LockedFolder | undefined {
  const lockName = `lock-${process.pid}-${HOST}-${randomUUID()}`;
  writeFileSync(join(path, lockName), '', { mode: 0o600 });
  ownLocks.add(lockName);
  const release = (): void => {
    rmSync(join(path, lockName), { force: true });
    ownLocks.delete(lockName);
  };
  const others = readdirSync(path).filter((name) => name !== lockName && LOCK_NAME.test(name));
  if (!others.some(isLiveLock)) return { path, lockName, release, staleLocks: others };
  release();
  return undefined;
}

function isLiveLock(name: string): boolean {
  const [, pid, host] = LOCK_NAME.exec(name) ?? [];
  if (pid === undefined) return false;
  // A home folder may be shared with other machines, whose processes cannot be checked from here.
  if (host !== HOST) return true;
  return Number(pid) === process.pid ? ownLocks.has(name) : isRunning(Number(pid));
}
