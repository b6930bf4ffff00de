import { hash } from 'node:crypto';
import { mkdirSync, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { readdir, rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import type { CommitContext } from '../storage.ts';
import { hasEnded, openWriteId, startOf } from '../write-ids.ts';
import type { Head } from './log.ts';

// A query pins the commit that it reads with an empty local file, which all processes that share its catalog can see.
// A pin asks nothing of the storage, where a reader may have no right to write.

export interface Pin {
  readonly path: string;
  /** The commit that the query reads. */
  readonly number: number;
  /** When the query had listed its files, in milliseconds since 1970. */
  readonly since: number;
}

const keyOf = (root: string): string => hash('sha256', root).slice(0, 32);

/** Gives a function that removes the pin, and tells whether a commit has kept files for the query. */
export function addPin({ root, number }: Head, directory: string): () => boolean {
  const { id, end } = openWriteId();
  const path = join(directory, [keyOf(root), number, id].join('.'));
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    writeFileSync(path, '', { mode: 0o600 });
  } catch {
    // A user with no writable home can still query.
  }
  return () => {
    end();
    try {
      const { size } = statSync(path);
      unlinkSync(path);
      return size > 0;
    } catch {
      return false;
    }
  };
}

/** The writer may end before the query does, which must then remove the files itself. */
export async function markKept({ path }: Pin): Promise<void> {
  await truncate(path, 1).catch(() => undefined);
}

export async function pinsOn(root: string, { pinDirectory }: CommitContext): Promise<Pin[]> {
  if (pinDirectory === undefined) return [];
  const [wanted, pins] = [keyOf(root), [] as Pin[]];
  for (const name of await readdir(pinDirectory).catch(() => [])) {
    const [key, number, id = ''] = name.split('.');
    if (hasEnded(id)) await rm(join(pinDirectory, name), { force: true });
    else if (key === wanted) pins.push({ path: join(pinDirectory, name), number: Number(number), since: startOf(id) });
  }
  return pins;
}
