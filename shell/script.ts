import { type Dialect, type ScriptStatement, statementsOf, tokenize } from '../coordinator/index.ts';
import { withHomeFolder } from './text-file.ts';

export interface Script {
  readonly text: string;
  /** Where the script was read from. */
  readonly file?: string | undefined;
  /** The text is one of the shell's commands, whose argument is not SQL and must not be cut as if it were. */
  readonly isOneCommand?: boolean;
}

export const BUILTIN_NAMES = [
  ...(['connect', 'edit', 'exit', 'export', 'help', 'history', 'profile', 'quit'] as const),
  ...(['rerun', 'reset', 'set', 'shell', 'source', 'summary', 'unset', 'version'] as const),
];

const ALIASES: ReadonlyMap<string, string> = new Map([
  ['src', 'source'],
  ['!', 'shell'],
  ['@', 'rerun'],
  // What people type first who come from other shells.
  ...['.help', '\\?', '\\h', '?'].map((alias) => [alias, 'help'] as const),
  ...['.quit', '.exit', '\\q'].map((alias) => [alias, 'quit'] as const),
]);

/** The command that a statement starts with, if it is the shell's own. */
export function parseBuiltin(text: string): { readonly name: string; readonly argument: string } | undefined {
  const [, word = '', argument = ''] = /^([!@]|[.\\]?[a-z?]+(?=\s|$))(.*)$/is.exec(text) ?? [];
  const name = ALIASES.get(word.toLowerCase()) ?? word.toLowerCase();
  return BUILTIN_NAMES.some((known) => known === name) || /^[.\\]/.test(name)
    ? { name, argument: argument.trim() }
    : undefined;
}

const QUOTED_OR_BARE_PATH = /^(?:'((?:[^']|'')+)'|"([^"]+)"|([^\s'"]+))(?:\s+|$)(.*)$/s;

/** A command's first argument, and what follows it. */
export function splitPath(argument: string): { readonly path: string; readonly rest: string } | undefined {
  const [, single, double, bare, rest = ''] = QUOTED_OR_BARE_PATH.exec(argument) ?? [];
  const path = single?.replaceAll("''", "'") ?? double ?? bare;
  return path === undefined ? undefined : { path: withHomeFolder(path), rest };
}

/** One line that is one of the shell's own commands needs no semicolon, unless it holds SQL. */
function commandOf(entry: string): string | undefined {
  const line = entry.trim().replace(/\s*;$/, '');
  const { name, argument = '' } = (!line.includes('\n') && parseBuiltin(line)) || {};
  if (name === 'shell') return line;
  const holdsSql =
    (name?.endsWith('set') && argument !== '') ||
    (name === 'export' && splitPath(argument.replace(/^to\s+/i, ''))?.rest);
  return name === undefined || holdsSql || line.includes(';') ? undefined : line;
}

/** A command on a line of its own ends there, unless SQL may follow it, as the query of `export` does. */
export function* withCommandsApart(statements: Iterable<ScriptStatement>): Generator<ScriptStatement> {
  for (const statement of statements) {
    const [line = ''] = statement.sql.split('\n', 1);
    const mayGoOn = /^(export|shell|(re|un)?set)?$/.test(parseBuiltin(line)?.name ?? '');
    const next = mayGoOn ? undefined : tokenize(statement.sql.slice(line.length))[0];
    yield next ? { ...statement, sql: line.trim(), ending: ';' } : statement;
    if (!next) continue;
    const offset = line.length + next.start;
    yield* withCommandsApart([{ ...statement, sql: statement.sql.slice(offset), start: statement.start + offset }]);
  }
}

/** What was typed at the prompt. */
export function scriptOfEntry(entry: string): Script {
  const command = commandOf(entry);
  return command === undefined ? { text: entry } : { text: command, isOneCommand: true };
}

/** Whether Enter runs the entry. */
export function isCompleteEntry(entry: string, dialect: Dialect): boolean {
  const last = [...statementsOf(entry, () => dialect, true)].at(-1);
  if (commandOf(entry) !== undefined || last === undefined || last.ending !== undefined) return true;
  return commandOf(last.sql) !== undefined;
}

/** Whether the script may need the table `_`: it names it, or runs what does. */
export function mayReadLastResult(script: string, dialect: Dialect): boolean {
  if (!/(?<![\w$])_(?![\w$])|\b(export|source|src)\b/i.test(script)) return false;
  return tokenize(script, dialect).some(({ text }, index, tokens) => {
    const startsStatement = index === 0 || tokens[index - 1]?.text === ';';
    const hasOwnQuery = tokens[index + 1]?.kind === 'string' && /^[a-z(]/i.test(tokens[index + 2]?.text ?? '');
    return /^["`]?_["`]?$/.test(text) || (startsStatement && /^(export|source|src)$/i.test(text) && !hasOwnQuery);
  });
}
