import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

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

/** All that is in the home but the warehouse. No client may read these. */
export function privateFolders(): string[] {
  return ['cache', 'catalog', 'history', 'schemas', 'scratch', 'server'].map((name) => join(springbokHome(), name));
}
