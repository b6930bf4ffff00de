import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { quoteString } from '../../coordinator/index.ts';
import { rowsOf } from '../open-session.ts';
import type { TextRow } from '../output/printer.ts';
import type { Shell } from '../shell.ts';
import { whenAborted } from '../stop-signals.ts';
import { withHomeFolder } from '../text-file.ts';

export interface FolderEntry {
  readonly name: string;
  readonly isFolder: boolean;
}

export async function localEntries(folder: string): Promise<FolderEntry[]> {
  const path = withHomeFolder(folder) || '.';
  const entries = await readdir(path, { withFileTypes: true }).catch(() => []);
  return Promise.all(
    entries.map(async (entry) => {
      const target = entry.isSymbolicLink() ? await stat(join(path, entry.name)).catch(() => entry) : entry;
      return { name: entry.name, isFolder: target.isDirectory() };
    }),
  );
}

/** The names that there are, asked of the engine as a user would ask. What cannot be listed has none. */
export class Names {
  readonly #shell: Shell;
  readonly #answers = new Map<string, Promise<TextRow[]>>();
  #asking = new AbortController();

  constructor(shell: Shell) {
    this.#shell = shell;
  }

  forget(): void {
    this.#asking.abort();
    this.#asking = new AbortController();
    this.#answers.clear();
  }

  /** The first column of a listing. */
  async list(sql: string, signal: AbortSignal): Promise<string[]> {
    return (await this.#ask(sql, signal)).map(([name]) => name ?? '');
  }

  /** What a query would find in a folder, whose path is empty or ends in a slash. */
  async entries(folder: string, signal: AbortSignal): Promise<FolderEntry[]> {
    const { options, session } = this.#shell;
    if (!options.impalad && !folder.includes('://')) return localEntries(folder);
    const rows = await this.#ask(`SHOW FILES IN ${quoteString(folder || '.', session.settings.dialect)}`, signal);
    return rows.map(([name, kind]) => ({ name: name ?? '', isFolder: kind !== 'file' }));
  }

  /** `signal` ends only the wait. A large file's columns are then ready for a later try. */
  #ask(sql: string, signal: AbortSignal): Promise<TextRow[]> {
    const answer = this.#answers.get(sql) ?? rowsOf(this.#shell.session, sql, this.#asking.signal).catch(() => []);
    this.#answers.set(sql, answer);
    return Promise.race([answer, whenAborted(signal).then(() => [])]);
  }
}
