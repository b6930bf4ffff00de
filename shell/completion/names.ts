import { quoteString } from '../../coordinator/index.ts';
import { rowsOf } from '../open-session.ts';
import type { TextRow } from '../output/printer.ts';
import type { Shell } from '../shell.ts';
import { whenAborted } from '../stop-signals.ts';
import { type ListFolder, localEntries } from './paths.ts';

export interface Listings {
  /** The first column of a statement's result. */
  names(sql: string): Promise<string[]>;
  /** What a query would find in a folder. */
  readonly entries: ListFolder;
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

  /** `signal` ends only the wait. A large file's columns are then ready for a later try. */
  listings(signal: AbortSignal): Listings {
    const { options, session } = this.#shell;
    const givenUp = whenAborted(signal).then((): TextRow[] => []);
    const ask = (sql: string): Promise<TextRow[]> => {
      const answer = this.#answers.get(sql) ?? rowsOf(session, sql, this.#asking.signal).catch(() => []);
      this.#answers.set(sql, answer);
      return Promise.race([answer, givenUp]);
    };
    return {
      names: async (sql) => (await ask(sql)).map(([name]) => name ?? ''),
      async entries(folder) {
        if (!options.impalad && !folder.includes('://')) return localEntries(folder);
        const rows = await ask(`SHOW FILES IN ${quoteString(folder || '.', session.settings.dialect)}`);
        return rows.map(([name, kind]) => ({ name: name ?? '', isFolder: kind !== 'file' }));
      },
    };
  }
}
