import type { Dialect } from '../../settings.ts';
import { isName, isPath, isWord, type Token, unquote } from '../lexer.ts';
import { startsQuery } from '../spellings.ts';
import { readPartitionClause } from './clauses.ts';
import type { Statement } from './statement.ts';
import type { TokenReader } from './token-reader.ts';

function readPattern(reader: TokenReader): string {
  return reader.accept('LIKE') || reader.next?.kind === 'string' ? reader.text('a pattern in quotes') : '*';
}

function showDatabases(reader: TokenReader): Statement {
  const source = reader.accept('IN', 'FROM') && reader.name("a source's name");
  return { kind: 'showDatabases', source, pattern: readPattern(reader) };
}

function showTables(reader: TokenReader, onlyViews: boolean): Statement {
  const path = reader.accept('IN', 'FROM') && reader.path("a database's or a source's name");
  return { kind: 'showTables', path, onlyViews, pattern: readPattern(reader) };
}

function showPartitions(reader: TokenReader, needsPartitions: boolean): Statement {
  return { kind: 'showPartitions', path: reader.path(), partition: readPartitionClause(reader), needsPartitions };
}

function showFiles(reader: TokenReader): Statement {
  const isGiven = reader.has('IN', 'FROM');
  if (!isGiven || reader.next?.kind === 'string')
    return { kind: 'showFiles', path: [], location: isGiven ? reader.text() : '.', partition: [] };
  const path = reader.path("a table's name, or a path in quotes");
  return { kind: 'showFiles', path, location: path.at(-1) ?? '', partition: readPartitionClause(reader) };
}

const showCreate = (reader: TokenReader): Statement => ({ kind: 'showCreate', path: reader.path() });

const SUBJECTS = {
  DATABASES: showDatabases,
  SCHEMAS: showDatabases,
  TABLES: (reader) => showTables(reader, false),
  VIEWS: (reader) => showTables(reader, true),
  PARTITIONS: (reader) => showPartitions(reader, true),
  FILES: showFiles,
  'CREATE TABLE': showCreate,
  'CREATE VIEW': showCreate,
  'TABLE STATS': (reader) => showPartitions(reader, false),
  'COLUMN STATS': (reader) => ({ kind: 'showColumnStats', path: reader.path() }),
  SOURCES: (reader) => ({ kind: 'showSources', pattern: readPattern(reader) }),
  FUNCTIONS: (reader) => {
    reader.accept('IN _IMPALA_BUILTINS');
    return { kind: 'showFunctions', pattern: readPattern(reader) };
  },
} satisfies Record<string, (reader: TokenReader) => Statement>;

export function parseShow(reader: TokenReader): Statement {
  if (reader.accept('COLUMNS IN', 'COLUMNS FROM')) return parseDescribe(reader);
  if (reader.accept('QUERIES')) return { kind: 'showQueries' };
  const subjects = Object.keys(SUBJECTS) as Array<keyof typeof SUBJECTS>;
  return SUBJECTS[reader.accept(...subjects) ?? reader.expected(`${subjects.join(', ')} or QUERIES`)](reader);
}

/** In the standard dialect the kernel answers a plain DESCRIBE, as it does any query. */
export function describesAsQuery([first, second, third]: readonly Token[], dialect: Dialect): boolean {
  const hasQualifier = isWord(second, 'FORMATTED', 'EXTENDED', 'DATABASE', 'SCHEMA') && isName(third);
  return isWord(first, 'DESCRIBE', 'DESC') && dialect === 'standard' && !hasQualifier;
}

export function parseDescribe(reader: TokenReader): Statement {
  if (reader.accept('DATABASE', 'SCHEMA')) {
    reader.accept('FORMATTED', 'EXTENDED');
    return { kind: 'describeDatabase', name: reader.name("a database's name").toLowerCase() };
  }
  if (reader.accept('FORMATTED', 'EXTENDED')) return { kind: 'describeFormatted', path: reader.path() };
  if (startsQuery(reader.next)) return { kind: 'describe', ...reader.query() };
  const path = isPath(reader.rest) ? reader.rest.filter(isName).map(unquote) : undefined;
  return { kind: 'describe', path, ...reader.query('SELECT * FROM ') };
}
