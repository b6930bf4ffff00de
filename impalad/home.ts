import { open, rename, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

/** Where state lives: `SPRINGBOK_HOME`, or else the user's data folder. */
export function springbokHome(): string {
  const { SPRINGBOK_HOME, XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  if (SPRINGBOK_HOME) return resolve(SPRINGBOK_HOME);
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'springbok');
  return join(LOCALAPPDATA || XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'springbok');
}

/** A file that only a coordinator reads. */
export function serverFile(name: string): string {
  return join(springbokHome(), 'server', name);
}

/** Replaces a private file whole, by way of a draft whose suffix no other writer may use at the same time. */
export async function replaceFile(path: string, content: string | Uint8Array, draftSuffix: string): Promise<void> {
  await writeFile(`${path}.${draftSuffix}`, content, { mode: 0o600, flush: true });
  await rename(`${path}.${draftSuffix}`, path);
  const directory = await open(dirname(path));
  await directory.sync().finally(() => directory.close());
}

/** All that is in the home but the warehouse. No client may read these. */
export function privateFolders(): string[] {
  return ['cache', 'catalog', 'history', 'schemas', 'scratch', 'server'].map((name) => join(springbokHome(), name));
}
