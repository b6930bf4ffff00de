import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where state lives: `SPRINGBOK_HOME`, or else the user's data folder. */
export function springbokHome(): string {
  const { SPRINGBOK_HOME, XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  if (SPRINGBOK_HOME) return resolve(SPRINGBOK_HOME);
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'springbok');
  return join(LOCALAPPDATA || XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'springbok');
}

export function springbokVersion(): string {
  // The compiled code is one folder deeper than its source.
  const manifest = new URL(import.meta.url.endsWith('.ts') ? '../package.json' : '../../package.json', import.meta.url);
  return (JSON.parse(readFileSync(manifest, 'utf8')) as { version: string }).version;
}
