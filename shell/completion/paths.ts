import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type Dialect, quoteString } from '../../coordinator/index.ts';
import type { Candidate } from '../editor/completion-menu.ts';
import { withHomeFolder } from '../text-file.ts';

export interface FolderEntry {
  readonly name: string;
  readonly isFolder: boolean;
}

/** The folder's path is empty, or ends in a slash. */
export type ListFolder = (folder: string) => Promise<FolderEntry[]>;

export const startsWith = (name: string, typed: string): boolean => name.toLowerCase().startsWith(typed.toLowerCase());

export const localEntries: ListFolder = async (folder) => {
  const path = withHomeFolder(folder) || '.';
  const entries = await readdir(path, { withFileTypes: true }).catch(() => []);
  return Promise.all(
    entries.map(async (entry) => {
      const target = entry.isSymbolicLink() ? await stat(join(path, entry.name)).catch(() => entry) : entry;
      return { name: entry.name, isFolder: target.isDirectory() };
    }),
  );
};

/** Each is in quotes, unless it `mayBeBare` and needs none. A folder's quote stays open, to go on within it. */
export async function pathCandidates(
  typed: string,
  list: ListFolder,
  dialect: Dialect,
  mayBeBare = false,
): Promise<Candidate[]> {
  const folder = typed.slice(0, typed.lastIndexOf('/') + 1);
  const start = typed.slice(folder.length);
  return (await list(folder))
    .filter(({ name }) => startsWith(name, start) && (start !== '' || !name.startsWith('.')))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, isFolder }) => {
      const label = isFolder ? `${name}/` : name;
      const path = folder + label;
      const isBare = mayBeBare && /^[\w./~=-]+$/.test(path);
      return { label, text: isBare ? path : quoteString(path, dialect).slice(0, isFolder ? -1 : undefined) };
    });
}
