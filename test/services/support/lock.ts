import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning, thisProcess } from './process-id.ts';

/**
 * Runs `action` while no other caller, in any process, holds the lock for `path`.
 * The lock is a folder with one file, named after its holder. A rename replaces only an empty folder, so taking it
 * is atomic, and removing a dead holder's file by name can never evict a live one.
 */
export async function withLock<T>(path: string, action: () => Promise<T>): Promise<T> {
  const lock = `${path}.lock`;
  mkdirSync(dirname(lock), { recursive: true });
  while (!tryToTake(lock)) {
    for (const holder of readdirSync(lock)) {
      if (!isRunning(holder)) rmSync(join(lock, holder), { force: true });
    }
    await sleep(100);
  }
  try {
    return await action();
  } finally {
    rmSync(join(lock, thisProcess));
  }
}

function tryToTake(lock: string): boolean {
  const claim = mkdtempSync(`${lock}-`);
  writeFileSync(join(claim, thisProcess), '');
  try {
    renameSync(claim, lock);
    return true;
  } catch (error) {
    rmSync(claim, { recursive: true });
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOTEMPTY' || code === 'EEXIST') return false;
    throw error;
  }
}
