import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { quoteString, SpringbokError } from '../../coordinator/index.ts';
import { abortScope } from '../../impalad/index.ts';
import { rowsOf } from '../open-session.ts';
import type { TextRow } from '../output/printer.ts';
import type { Shell } from '../shell.ts';
import { withHomeFolder } from '../text-file.ts';

export interface FolderEntry {
  readonly name: string;
  readonly isFolder: boolean;
}

/** A source that is slow or down must not hold the keyboard for longer. */
const PATIENCE_MS = 5000;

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
  readonly #answers = new Map<string, TextRow[]>();

  constructor(shell: Shell) {
    this.#shell = shell;
  }

  forget(): void {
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

  async #ask(sql: string, signal: AbortSignal): Promise<TextRow[]> {
    const scope = abortScope(signal);
    const timer = setTimeout(() => scope.abort(), PATIENCE_MS);
    try {
      const rows = this.#answers.get(sql) ?? (await rowsOf(this.#shell.session, sql, scope.signal));
      this.#answers.set(sql, rows);
      return rows;
    } catch (error) {
      if (error instanceof SpringbokError) return [];
      throw error;
    } finally {
      clearTimeout(timer);
      scope.detach();
    }
  }
}
