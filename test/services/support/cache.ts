import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { withLock } from './lock.ts';

export function cachePath(...parts: string[]): string {
  const { SPRINGBOK_TEST_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(SPRINGBOK_TEST_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'springbok-test'), ...parts);
}

/**
 * Returns a folder of the cache, which `fill` fills once however many processes ask.
 * The name must change whenever the contents should.
 */
export async function cachedFolder(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = cachePath(name);
  // A marker and not a rename, because installers write the folder's path into the files.
  const marker = join(folder, '.complete');
  if (existsSync(marker)) return folder;
  await withLock(folder, async () => {
    if (existsSync(marker)) return;
    console.error(`Preparing ${folder} (first use only)`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    await fill(folder);
    writeFileSync(marker, '');
  });
  return folder;
}
