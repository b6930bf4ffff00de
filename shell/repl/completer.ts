import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { getOrCreate } from '../../base/index.ts';
import { folderOf, type Suggestion, suggest, suggestPaths } from '../../coordinator/client/editing/completion.ts';
import { nameAsSql } from '../../coordinator/client/editing/keywords.ts';
import { type Position, positionAt } from '../../coordinator/client/editing/position.ts';
import { type FolderEntry, Metadata } from '../../coordinator/client/metadata.ts';
import { type Dialect, quoteString } from '../../coordinator/index.ts';
import type { TextRow } from '../../coordinator/results/csv.ts';
import { SHELL_SETTINGS } from '../builtins/settings.ts';
import type { Candidate, Completion } from '../editor/completion-menu.ts';
import { BUILTIN_NAMES } from '../script.ts';
import type { Shell } from '../shell.ts';
import { whenAborted } from '../stop-signals.ts';
import { withHomeFolder } from '../text-file.ts';

/** The path after one of the shell's commands, which is always a local one and needs no quotes. */
const COMMAND_PATH = /^\s*(?:(?:source|src|export(?:\s+to)?)\s+|(?:shell|!)(?:.*\s))('[^']*|[^\s']*)$/i;

const OWN_WORDS: Partial<Record<Position['expected'], readonly Suggestion[]>> = {
  statement: BUILTIN_NAMES.map((name) => ({ kind: 'keyword', name: name.toUpperCase() })),
  setting: [...SHELL_SETTINGS.keys()].map((name) => ({ kind: 'word', name })),
};

async function localEntries(folder: string): Promise<FolderEntry[]> {
  const path = withHomeFolder(folder) || '.';
  const entries = await readdir(path, { withFileTypes: true }).catch(() => []);
  return Promise.all(
    entries.map(async (entry) => {
      const target = entry.isSymbolicLink() ? await stat(join(path, entry.name)).catch(() => entry) : entry;
      return { name: entry.name, isFolder: target.isDirectory() };
    }),
  );
}

/** A path is in quotes, unless it `mayBeBare` and needs none. A folder's quote stays open, to go on within it. */
function pathCandidate({ kind, name }: Suggestion, typed: string, dialect: Dialect, mayBeBare = false): Candidate {
  const label = kind === 'folder' ? `${name}/` : name;
  const path = folderOf(typed) + label;
  const isBare = mayBeBare && /^[\w./~=-]+$/.test(path);
  return { label, text: isBare ? path : quoteString(path, dialect).slice(0, kind === 'folder' ? -1 : undefined) };
}

function candidateOf(suggestion: Suggestion, { expected, typed, quote }: Position, dialect: Dialect): Candidate {
  const { kind, name } = suggestion;
  if (kind === 'folder' || kind === 'file') return pathCandidate(suggestion, typed, dialect);
  if (kind === 'sheet') return { label: name, text: quoteString(name, dialect) };
  if (kind === 'function') return { label: `${name}(`, text: `${name}(` };
  // Keywords follow the case of what is typed.
  const word = /^[a-z]/.test(typed) ? name.toLowerCase() : name;
  if (kind === 'keyword' || kind === 'word') return { label: word, text: kind === 'keyword' ? `${word} ` : word };
  const dot = (kind === 'source' || kind === 'database') && expected === 'table' ? '.' : '';
  return { label: name + dot, text: nameAsSql(name, dialect === 'standard' ? '"' : '`', quote) + dot };
}

function startingWith(start: string, candidates: readonly Candidate[]): Candidate[] {
  const matching = candidates.filter(({ label }) => label.toLowerCase().startsWith(start.toLowerCase()));
  return [...new Map(matching.map((one) => [one.text, one])).values()];
}

/** Finds what may be typed next, from the statement around the cursor and from what the engine has. */
export class Completer {
  readonly #shell: Shell;
  readonly #answers = new Map<string, Promise<TextRow[]>>();
  #asking = new AbortController();

  constructor(shell: Shell) {
    this.#shell = shell;
  }

  /** Any statement may change the names. */
  forgetNames(): void {
    this.#asking.abort();
    this.#asking = new AbortController();
    this.#answers.clear();
  }

  async complete(text: string, cursor: number, signal: AbortSignal): Promise<Completion> {
    const written = COMMAND_PATH.exec(text.slice(0, cursor))?.[1];
    if (written !== undefined) {
      const path = written.replace(/^'/, '');
      const all = (await suggestPaths(path, localEntries)).map((one) =>
        pathCandidate(one, path, 'standard', path === written),
      );
      const candidates = startingWith(path.slice(folderOf(path).length), all);
      return { start: cursor - written.length, end: cursor, candidates };
    }
    const { dialect } = this.#shell.session.settings;
    const position = positionAt(text, cursor, dialect);
    const { start, end, typed } = position;
    const all = (await this.#suggest(position, signal)).map((one) => candidateOf(one, position, dialect));
    const isPath = (position.expected === 'path' || position.expected === 'string') && !position.workbook;
    const candidates = signal.aborted ? [] : startingWith(typed.slice(isPath ? folderOf(typed).length : 0), all);
    return { start, end, candidates };
  }

  /** `signal` ends only the wait. A large file's columns are then ready for a later try. */
  async #suggest(position: Position, signal: AbortSignal): Promise<Suggestion[]> {
    const { options, session } = this.#shell;
    const { database, dialect } = session.settings;
    const givenUp = whenAborted(signal).then((): TextRow[] => []);
    const metadata = new Metadata((sql) => {
      const ask = (): Promise<TextRow[]> => session.textRows(sql, { signal: this.#asking.signal }).catch(() => []);
      return Promise.race([getOrCreate(this.#answers, sql, ask), givenUp]);
    }, dialect);
    const files = (folder: string): Promise<FolderEntry[]> =>
      options.impalad || folder.includes('://') ? metadata.files(folder) : localEntries(folder);
    const suggestions = await suggest(position, { metadata, database, files, listsWords: position.typed !== '' });
    const own = position.quote ? undefined : OWN_WORDS[position.expected];
    return own ? [...suggestions, ...own].sort((a, b) => (a.name < b.name ? -1 : 1)) : suggestions;
  }
}
