import { quoteString } from '../../coordinator/index.ts';
import { BUILTIN_NAMES } from '../builtins/index.ts';
import { SHELL_SETTINGS } from '../builtins/settings.ts';
import type { Candidate, Completion } from '../editor/completion-menu.ts';
import { CONSTANT_WORDS, KEYWORDS, STATEMENT_WORDS, TYPE_WORDS } from '../repl/keywords.ts';
import type { Shell } from '../shell.ts';
import { type FolderEntry, localEntries, Names } from './names.ts';
import { type Position, positionAt } from './position.ts';
import { tablesInStatement, withClauseBefore } from './tables-in-statement.ts';

const DATA_FILE = /\.(csv|tsv|txt|json|jsonl|ndjson|parquet|avro|xls[xmb]?|ods)(\.\w+)?$/i;
/** The path after one of the shell's commands, which is always a local one and needs no quotes. */
const COMMAND_PATH =
  /(?<=^\s*(?:(?:source|src|export(?:\s+to)?)\s+|(?:shell\s|!).*\s))'?[^\s']*$|(?<=^\s*(?:source|src|export)\s+)'[^']*$/i;
/** Each costs a query. */
const MOST_TABLES = 12;
/** Words that are no keywords to highlight, but cannot be a bare name either. */
const RESERVED =
  /^(analyse|array|at|both|check|column|constraint|default|do|fetch|for|foreign|glob|lambda|leading|only|primary|references|returning|similar|some|trailing|unique)$/i;

const startsWith = (name: string, typed: string): boolean => name.toLowerCase().startsWith(typed.toLowerCase());

function visible(entries: readonly FolderEntry[], typed: string): FolderEntry[] {
  return entries
    .filter(({ name }) => startsWith(name, typed) && (typed !== '' || !name.startsWith('.')))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Finds what may be typed next, from the statement around the cursor and from what the engine has. */
export class Completer {
  readonly #shell: Shell;
  readonly #names: Names;

  constructor(shell: Shell) {
    this.#shell = shell;
    this.#names = new Names(shell);
  }

  /** Any statement may change them. */
  forgetNames(): void {
    this.#names.forget();
  }

  async complete(text: string, cursor: number, signal: AbortSignal): Promise<Completion> {
    const commandPath = COMMAND_PATH.exec(text.slice(0, cursor))?.[0];
    if (commandPath !== undefined) {
      const candidates = await this.#paths(commandPath.replace(/^'/, ''), commandPath.startsWith("'"), localEntries);
      return { start: cursor - commandPath.length, end: cursor, candidates };
    }
    const position = positionAt(text, cursor, this.#shell.session.settings.dialect);
    const { start, typed, quote, expected } = position;
    const all =
      expected === 'path'
        ? await this.#paths(typed.replaceAll("''", "'"), true, (folder) => this.#names.entries(folder, signal))
        : (await this.#words(position, signal)).filter(({ label }) => startsWith(label, typed));
    const candidates = signal.aborted ? [] : [...new Map(all.map((one) => [one.text, one])).values()];
    return { start, end: cursor + (quote && text[cursor] === quote ? 1 : 0), candidates };
  }

  async #paths(
    typed: string,
    isQuoted: boolean,
    list: (folder: string) => Promise<FolderEntry[]>,
  ): Promise<Candidate[]> {
    const folder = typed.slice(0, typed.lastIndexOf('/') + 1);
    return visible(await list(folder), typed.slice(folder.length)).map((entry) => this.#path(folder, entry, isQuoted));
  }

  /** A folder's quote stays open, to go on within it. */
  #path(folder: string, { name, isFolder }: FolderEntry, isQuoted: boolean): Candidate {
    const label = isFolder ? `${name}/` : name;
    if (!isQuoted && /^[\w./~=-]+$/.test(folder + label)) return { label, text: folder + label };
    return {
      label,
      text: quoteString(folder + label, this.#shell.session.settings.dialect).slice(0, isFolder ? -1 : undefined),
    };
  }

  async #words(position: Position, signal: AbortSignal): Promise<Candidate[]> {
    const { expected, typed, quote, qualifier } = position;
    const list = (sql: string): Promise<string[]> => this.#names.list(sql, signal);
    const keywords = (words: Iterable<string>, after = ' '): Candidate[] =>
      Array.from(quote ? [] : words, (word) => (/^[a-z]/.test(typed) ? word.toLowerCase() : word))
        .sort()
        .map((label) => ({ label, text: label + after }));
    switch (expected) {
      case 'statement':
        return keywords([...STATEMENT_WORDS, ...BUILTIN_NAMES.map((name) => name.toUpperCase())]);
      case 'setting':
        return keywords([...(await list('SET')), ...SHELL_SETTINGS.keys()], '');
      case 'type':
        return keywords(TYPE_WORDS, '');
      case 'keyword':
        return typed ? keywords(KEYWORDS) : [];
      case 'database':
      case 'table':
        return this.#tables(position, signal);
      case 'column':
        return this.#columns(position, signal);
      case 'expression': {
        const columns = await this.#columns(position, signal);
        if (qualifier.length > 0 || quote || !typed) return columns;
        const functions = (await list('SHOW FUNCTIONS')).map((name) => ({ label: `${name}(`, text: `${name}(` }));
        return [...columns, ...keywords(KEYWORDS), ...keywords(CONSTANT_WORDS, ''), ...functions];
      }
      default:
        return [];
    }
  }

  async #tables(
    { expected, qualifier, typed, quote, sql, tokens }: Position,
    signal: AbortSignal,
  ): Promise<Candidate[]> {
    const list = (listing: string): Promise<string[]> => this.#names.list(listing, signal);
    const [tables, databases] = [new Set<string>(), new Set<string>()];
    const place = qualifier.map((name) => this.#quoted(name, '`')).join('.');
    if (!place)
      for (const name of (await Promise.all([list('SHOW DATABASES'), list('SHOW SOURCES')])).flat())
        databases.add(name);
    // A source's tables are listed with their schemas.
    for (const name of place || expected === 'table'
      ? await list(place ? `SHOW TABLES IN ${place}` : 'SHOW TABLES')
      : []) {
      const [first = '', ...rest] = name.split('.');
      (rest.length > 0 && qualifier.length < 2 ? databases : tables).add(qualifier.length < 2 ? first : name);
    }
    const named = (name: string, after = ''): Candidate => ({
      label: name + after,
      text: this.#quoted(name, quote) + after,
    });
    if (expected === 'database') return Array.from(databases, (name) => named(name));
    const inPlace = [
      ...Array.from(tables, (name) => named(name)),
      ...Array.from(databases, (name) => named(name, '.')),
    ];
    if (place || quote) return inPlace;
    const entries = visible(await this.#names.entries('', signal), typed);
    const readers = typed ? (await list('SHOW FUNCTIONS')).filter((name) => /^(read_|excel_)/.test(name)) : [];
    return [
      ...withClauseBefore(sql, tokens, Infinity).names.map((name) => named(name)),
      ...entries
        .filter(({ name, isFolder }) => isFolder || DATA_FILE.test(name))
        .map((entry) => this.#path('', entry, true)),
      ...inPlace,
      ...readers.map((name) => ({ label: `${name}(`, text: `${name}(` })),
    ];
  }

  async #columns({ sql, tokens, qualifier, quote }: Position, signal: AbortSignal): Promise<Candidate[]> {
    const wanted = qualifier.at(-1)?.toLowerCase();
    const uses = tablesInStatement(sql, tokens).filter(
      ({ alias }) => wanted === undefined || alias.toLowerCase() === wanted,
    );
    const columns = await Promise.all(
      uses.slice(0, MOST_TABLES).map(({ query }) => this.#names.list(`DESCRIBE ${query}`, signal)),
    );
    return columns.flat().map((name) => ({ label: name, text: this.#quoted(name, quote) }));
  }

  /** In quotes if the user has begun with one, or if it needs them. */
  #quoted(name: string, typedQuote: string): string {
    const isBare =
      /^[\p{L}_][\p{L}\d_]*$/u.test(name) &&
      !KEYWORDS.has(name.toUpperCase()) &&
      !CONSTANT_WORDS.has(name.toUpperCase()) &&
      !RESERVED.test(name);
    const quote = typedQuote || (isBare ? '' : this.#shell.session.settings.dialect === 'standard' ? '"' : '`');
    return quote ? quote + name.replaceAll(quote, quote + quote) + quote : name;
  }
}
