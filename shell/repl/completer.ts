import { CONSTANT_WORDS, KEYWORDS, STATEMENT_WORDS, TYPE_WORDS } from '../../coordinator/client/editing/keywords.ts';
import { type Position, positionAt } from '../../coordinator/client/editing/position.ts';
import { tablesInStatement } from '../../coordinator/client/editing/tables-in-statement.ts';
import { type Dialect, quoteString, type Settings } from '../../coordinator/index.ts';
import { BUILTIN_NAMES } from '../builtins/index.ts';
import { SHELL_SETTINGS } from '../builtins/settings.ts';
import { type Listings, Names } from '../completion/names.ts';
import { localEntries, pathCandidates, startsWith } from '../completion/paths.ts';
import { nameAsSql } from '../completion/quoting.ts';
import { tableCandidates } from '../completion/tables.ts';
import type { Candidate, Completion } from '../editor/completion-menu.ts';
import type { Shell } from '../shell.ts';

/** The path after one of the shell's commands, which is always a local one and needs no quotes. */
const COMMAND_PATH = /^\s*(?:(?:source|src|export(?:\s+to)?)\s+|(?:shell|!)(?:.*\s))('[^']*|[^\s']*)$/i;
/** Each costs a query. */
const MOST_TABLES = 12;

async function columnCandidates(position: Position, { names }: Listings, dialect: Dialect): Promise<Candidate[]> {
  const { sql, tokens, qualifier, quote } = position;
  const wanted = qualifier.at(-1)?.toLowerCase();
  const uses = tablesInStatement(sql, tokens).filter(({ alias }) => !wanted || alias.toLowerCase() === wanted);
  const columns = await Promise.all(uses.slice(0, MOST_TABLES).map(({ query }) => names(`DESCRIBE ${query}`)));
  return columns.flat().map((name) => ({ label: name, text: nameAsSql(name, quote, dialect) }));
}

async function stringCandidates(
  { typed, workbook }: Position,
  listings: Listings,
  dialect: Dialect,
): Promise<Candidate[]> {
  const start = typed.replaceAll("''", "'");
  if (!workbook) return pathCandidates(start, listings.entries, dialect);
  const sheets = await listings.names(`SELECT name FROM excel_sheets(${workbook})`);
  return sheets
    .filter((name) => startsWith(name, start))
    .map((label) => ({ label, text: quoteString(label, dialect) }));
}

async function wordCandidates(position: Position, listings: Listings, settings: Settings): Promise<Candidate[]> {
  const { expected, typed, quote, qualifier } = position;
  // Keywords follow the case of what is typed.
  const words = (all: Iterable<string>, after = ' '): Candidate[] =>
    Array.from(quote ? [] : all, (word) => (/^[a-z]/.test(typed) ? word.toLowerCase() : word))
      .sort()
      .map((label) => ({ label: label + after.trim(), text: label + after }));
  switch (expected) {
    case 'statement':
      return words([...STATEMENT_WORDS, ...BUILTIN_NAMES.map((name) => name.toUpperCase())]);
    case 'setting':
      return words([...(await listings.names('SET')), ...SHELL_SETTINGS.keys()], '');
    case 'type':
      return words(TYPE_WORDS, '');
    case 'keyword':
      return typed ? words(KEYWORDS) : [];
    case 'database':
    case 'table':
      return tableCandidates(position, listings, settings);
    case 'column':
    case 'expression': {
      const columns = await columnCandidates(position, listings, settings.dialect);
      if (expected === 'column' || qualifier.length > 0 || quote || !typed) return columns;
      const functions = await listings.names('SHOW FUNCTIONS');
      return [...columns, ...words(KEYWORDS), ...words(CONSTANT_WORDS, ''), ...words(functions, '(')];
    }
    default:
      return [];
  }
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
    const { settings } = this.#shell.session;
    const path = COMMAND_PATH.exec(text.slice(0, cursor))?.[1];
    if (path !== undefined) {
      const candidates = await pathCandidates(path.replace(/^'/, ''), localEntries, 'standard', !path.startsWith("'"));
      return { start: cursor - path.length, end: cursor, candidates };
    }
    const position = positionAt(text, cursor, settings.dialect);
    const { start, typed, quote, expected } = position;
    const listings = this.#names.listings(signal);
    const all =
      expected === 'string'
        ? await stringCandidates(position, listings, settings.dialect)
        : (await wordCandidates(position, listings, settings)).filter(({ label }) => startsWith(label, typed));
    const candidates = signal.aborted ? [] : [...new Map(all.map((one) => [one.text, one])).values()];
    return { start, end: cursor + (quote && text[cursor] === quote ? 1 : 0), candidates };
  }
}
