import { PlacedError } from '../placed-error.ts';
import {
  readColumn,
  readDatabaseName,
  readFolder,
  readPartitionClause,
  readPartitionSpec,
  takeUntil,
} from './clauses.ts';
import { acceptIcebergAlter } from './iceberg-clauses.ts';
import { readViewClauses } from './parse-create.ts';
import type { Tokens } from './row-changes.ts';
import type {
  Altered,
  ColumnChange,
  ColumnSyntax,
  PartitionConditions,
  PartitionSpec,
  Statement,
} from './statement.ts';
import { readCacheClause, readFileFormat, readProperties, readRowFormat } from './storage-clauses.ts';
import type { TokenReader } from './token-reader.ts';
import { readType } from './type-names.ts';

/** A column, or with dots a field of a struct. */
function readField(reader: TokenReader): ColumnSyntax & { parents: string[] } {
  const parents: string[] = [];
  while (reader.tokens[reader.position + 1]?.text === '.') {
    parents.push(reader.name("a column's name"));
    reader.expect('.');
  }
  return { ...readColumn(reader), parents };
}

function readColumnChange(reader: TokenReader): ColumnChange {
  const readColumns = (): ColumnSyntax[] =>
    reader.sees('(') ? reader.list(() => readColumn(reader)) : [readColumn(reader)];
  const verb =
    reader.accept('ADD', 'REPLACE', 'DROP', 'CHANGE', 'RENAME', 'ALTER') ??
    reader.expected('RENAME, ADD, DROP, CHANGE, REPLACE or SET');
  const isLenientFirst = reader.has('IF NOT EXISTS');
  reader.accept('COLUMNS', 'COLUMN');
  const isLenient = isLenientFirst || reader.has('IF NOT EXISTS', 'IF EXISTS');
  if (verb === 'REPLACE') return { action: 'replace', columns: readColumns(), isLenient };
  if (verb === 'ADD') {
    const fields = reader.sees('(') ? reader.list(() => readField(reader)) : [readField(reader)];
    if (fields.some(({ parents }) => parents.length > 0)) return { action: 'addFields', fields, isLenient };
    return { action: 'add', columns: fields.map(({ parents: _, ...column }) => column), isLenient };
  }
  const name = reader.name("a column's name");
  if (verb === 'DROP') return { action: 'drop', name, isLenient };
  if (verb === 'CHANGE') return { action: 'change', name, to: readColumns()[0] ?? {} };
  reader.expect(...(verb === 'RENAME' ? ['TO'] : ['TYPE', 'SET DATA TYPE', 'SET TYPE']));
  const to = verb === 'RENAME' ? { name: reader.name("a column's name") } : { type: readType(reader) };
  return { action: 'change', name, to };
}

function parseAddPartitions(reader: TokenReader, table: Altered): Statement {
  const leaves = reader.has('IF NOT EXISTS');
  const partitions: Statement<'addPartitions'>['partitions'] = [];
  do {
    reader.expect('PARTITION');
    partitions.push({ spec: readPartitionSpec(reader), location: reader.accept('LOCATION') && readFolder(reader) });
    reader.accept(',');
  } while (reader.next);
  return { kind: 'addPartitions', ...table, leaves, partitions };
}

/** One clause of `column = constant` names a partition, in any spelling of its values. Anything else is conditions. */
function readDropped(reader: TokenReader): PartitionSpec | PartitionConditions {
  const start = reader.position;
  try {
    const spec = readPartitionClause(reader);
    if (!reader.sees(',', 'PARTITION')) return spec;
  } catch (error) {
    if (!(error instanceof PlacedError)) throw error;
  }
  reader.position = start;
  const clauses: Tokens[][] = [];
  do {
    reader.expect('PARTITION');
    clauses.push(reader.list(() => takeUntil(reader, 'a condition', ',')));
  } while (reader.accept(',') || reader.sees('PARTITION'));
  return { sql: reader.sql, clauses };
}

function parseAlterTable(reader: TokenReader, table: Altered): Statement {
  if (reader.accept('SET FILEFORMAT'))
    return { kind: 'setFormat', ...table, format: readFileFormat(reader), properties: {} };
  if (reader.accept('SET ROW FORMAT')) return { kind: 'setFormat', ...table, ...readRowFormat(reader) };
  if (reader.accept('SET LOCATION')) return { kind: 'setLocation', ...table, location: readFolder(reader) };
  if (reader.accept('RECOVER PARTITIONS')) return { kind: 'recoverPartitions', ...table };
  if (reader.sees('PARTITION', 'SET CACHED', 'SET UNCACHED')) {
    const partition = readPartitionClause(reader);
    const action = reader.expect('SET LOCATION', 'SET CACHED', 'SET UNCACHED');
    if (action === 'SET LOCATION') return { kind: 'movePartition', ...table, partition, location: readFolder(reader) };
    return {
      kind: 'setCached',
      ...table,
      partition,
      clause: action === 'SET CACHED' ? readCacheClause(reader) : undefined,
    };
  }
  if (reader.sees('ADD PARTITION', 'ADD IF NOT EXISTS PARTITION', 'DROP PARTITION', 'DROP IF EXISTS PARTITION')) {
    if (reader.expect('ADD', 'DROP') === 'ADD') return parseAddPartitions(reader, table);
    const [mayLack, partition] = [reader.has('IF EXISTS'), readDropped(reader)];
    return { kind: 'dropPartitions', ...table, mayLack, partition, purges: reader.has('PURGE') };
  }
  const change = readColumnChange(reader);
  reader.accept('CASCADE', 'RESTRICT');
  return { kind: 'alterColumns', ...table, change };
}

export function parseAlter(reader: TokenReader): Statement {
  if (reader.accept('DATABASE', 'SCHEMA')) {
    const name = readDatabaseName(reader);
    reader.expect('SET LOCATION');
    return { kind: 'alterDatabase', name, location: readFolder(reader) };
  }
  const subject = reader.expect('TABLE', 'VIEW') === 'VIEW' ? 'view' : 'table';
  const altered: Altered = { subject, path: reader.path() };
  if (reader.accept('RENAME TO')) return { kind: 'rename', ...altered, to: reader.path() };
  if (reader.accept('SET TBLPROPERTIES', 'SET SERDEPROPERTIES'))
    return { kind: 'setProperties', ...altered, set: readProperties(reader), unset: [] };
  if (reader.accept('UNSET TBLPROPERTIES')) {
    reader.accept('IF EXISTS');
    const unset = reader.list(() => reader.text("a property's name in quotes"));
    return { kind: 'setProperties', ...altered, set: {}, unset };
  }
  if (subject === 'table') return acceptIcebergAlter(reader, altered) ?? parseAlterTable(reader, altered);
  return { kind: 'alterView', ...altered, ...readViewClauses(reader) };
}

const COMMENTED = { DATABASE: 'database', SCHEMA: 'database', TABLE: 'relation', VIEW: 'relation' } as const;

export function parseComment(reader: TokenReader): Statement {
  reader.expect('ON');
  const word = reader.expect('DATABASE', 'SCHEMA', 'TABLE', 'VIEW', 'COLUMN');
  const path = reader.path('a name');
  reader.expect('IS');
  const comment = reader.accept('NULL') ? undefined : reader.text();
  return { kind: 'commentOn', subject: word === 'COLUMN' ? 'column' : COMMENTED[word], path, comment };
}
