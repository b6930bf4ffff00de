import { sizeText } from '../../../base/amounts.ts';
import type { FolderEntry, Metadata, Path } from '../metadata.ts';
import { CONSTANT_WORDS, KEYWORDS, STATEMENT_WORDS, TYPE_WORDS } from './keywords.ts';
import type { Position } from './position.ts';
import { tablesInStatement, withClauseBefore } from './tables-in-statement.ts';

/** Each editor spells a suggestion in its own way. More follows a `keyword`, while a `word` may end an expression. */
export interface Suggestion {
  readonly kind:
    | 'keyword'
    | 'word'
    | 'function'
    | 'source'
    | 'database'
    | 'table'
    | 'column'
    | 'sheet'
    | 'folder'
    | 'file';
  readonly name: string;
  /** A column's type, a source's scheme or a file's size. */
  readonly detail?: string | undefined;
}

export interface CompletionScope {
  /** A listing that fails, or takes too long, must come back empty. */
  readonly metadata: Metadata;
  readonly database: string;
  /** Whether keywords and functions are listed where a name can stand too. */
  readonly listsWords: boolean;
  /** The folder's path is empty, or ends in a slash. */
  files(folder: string): Promise<FolderEntry[]>;
}

/** Each table costs a query. */
const MAX_TABLES = 12;
/** SHOW DATABASES lists this database only while there are temporary tables. */
const TEMPORARY_DATABASE = 'temp';
const DATA_FILE = /\.(csv|tsv|txt|json|jsonl|ndjson|parquet|orc|avro|arrows?|feather|zip|xls[xmb]?|ods)(\.\w+)?$/i;
const TABLE_FUNCTION = /^(read_|excel_|range$|unnest$)/;

const named = (kind: Suggestion['kind'], names: Iterable<string>): Suggestion[] =>
  Array.from(names, (name) => ({ kind, name }));

export const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);

/** What the folder of a half-typed path holds. Hidden entries are listed once a part of their name is typed. */
export async function suggestPaths(typed: string, files: CompletionScope['files']): Promise<Suggestion[]> {
  const folder = folderOf(typed);
  return (await files(folder))
    .filter(({ name }) => !name.startsWith('.') || typed.startsWith('.', folder.length))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, isFolder, size }) =>
      isFolder ? { kind: 'folder', name } : { kind: 'file', name, detail: size === undefined ? size : sizeText(size) },
    );
}

async function contentsOf(place: Path, metadata: Metadata): Promise<Suggestion[]> {
  const listed = await metadata.tables(place);
  // A source lists its tables with their databases.
  const tables = listed.filter((name) => place.length > 1 || !name.includes('.'));
  const databases = tables.length < listed.length ? await metadata.databases(place[0]) : [];
  return [...named('table', tables), ...named('database', databases)];
}

/** A bare SHOW TABLES would wait for every source. */
async function contentsAtStart({ metadata, database }: CompletionScope): Promise<Suggestion[]> {
  const [databases, sources] = await Promise.all([metadata.databases(), metadata.sources()]);
  const near = [database.split('.'), ...(databases.includes(TEMPORARY_DATABASE) ? [[TEMPORARY_DATABASE]] : [])];
  const contents = await Promise.all(near.map((place) => contentsOf(place, metadata)));
  return [
    ...contents.flat().filter(({ kind }) => kind === 'table'),
    ...named('database', databases),
    ...sources.map(({ name, scheme }): Suggestion => ({ kind: 'source', name, detail: scheme })),
  ];
}

async function suggestTables(position: Position, scope: CompletionScope): Promise<Suggestion[]> {
  const { expected, qualifier, typed, quote, sql, tokens } = position;
  const contents = await (qualifier.length > 0 ? contentsOf(qualifier, scope.metadata) : contentsAtStart(scope));
  if (expected === 'database') return contents.filter(({ kind }) => kind !== 'table');
  if (qualifier.length > 0 || quote) return contents;
  const [paths, functions] = await Promise.all([
    suggestPaths(typed, scope.files),
    scope.listsWords ? scope.metadata.functions() : [],
  ]);
  return [
    ...named('table', withClauseBefore(sql, tokens, Infinity).names),
    ...paths.filter(({ kind, name }) => kind === 'folder' || DATA_FILE.test(name)),
    ...contents,
    ...named('function', functions).filter(({ name }) => TABLE_FUNCTION.test(name)),
  ];
}

async function suggestColumns({ sql, tokens, qualifier }: Position, metadata: Metadata): Promise<Suggestion[]> {
  const wanted = qualifier.at(-1)?.toLowerCase();
  const uses = tablesInStatement(sql, tokens).filter(({ alias }) => !wanted || alias.toLowerCase() === wanted);
  const columns = await Promise.all(uses.slice(0, MAX_TABLES).map(({ query }) => metadata.columns(query)));
  return columns.flat().map(({ name, type }) => ({ kind: 'column', name, detail: type }));
}

/** All that can stand at a position. The editor narrows the list by what has been typed. */
export async function suggest(position: Position, scope: CompletionScope): Promise<Suggestion[]> {
  const { expected, typed, quote, qualifier, workbook } = position;
  const { metadata, listsWords } = scope;
  const words = (kind: Suggestion['kind'], all: Iterable<string>): Suggestion[] =>
    named(kind, quote ? [] : [...all].sort());
  switch (expected) {
    case 'nothing':
      return [];
    case 'path':
    case 'string':
      return workbook ? named('sheet', await metadata.sheets(workbook)) : suggestPaths(typed, scope.files);
    case 'statement':
      return words('keyword', STATEMENT_WORDS);
    case 'setting':
      return words('word', await metadata.settings());
    case 'type':
      return words('word', TYPE_WORDS);
    case 'keyword':
      return listsWords ? words('keyword', KEYWORDS) : [];
    case 'database':
    case 'table':
      return suggestTables(position, scope);
    case 'column':
    case 'expression': {
      const columns = suggestColumns(position, metadata);
      if (expected === 'column' || qualifier.length > 0 || quote || !listsWords) return columns;
      const functions = words('function', await metadata.functions());
      return [...(await columns), ...words('keyword', KEYWORDS), ...words('word', CONSTANT_WORDS), ...functions];
    }
  }
}
