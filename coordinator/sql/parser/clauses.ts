import { isWord } from '../lexer.ts';
import type { Tokens } from './row-changes.ts';
import type { ColumnSyntax, DatabaseName, PartitionSpec } from './statement.ts';
import type { TokenReader } from './token-reader.ts';
import { readType } from './type-names.ts';

const CONSTRAINTS = 'NOT NULL,PRIMARY KEY,FOREIGN KEY,DEFAULT,UNIQUE,CHECK,REFERENCES,GENERATED,COLLATE'.split(',');

export function readColumn(reader: TokenReader): ColumnSyntax {
  const refuseConstraint = (phrases: readonly string[]): void => {
    if (reader.sees(...phrases))
      reader.unsupported('Constraints, defaults and collations are not supported: files could not keep to them');
  };
  refuseConstraint(['PRIMARY KEY', 'FOREIGN KEY', 'CONSTRAINT', 'UNIQUE (', 'CHECK (']);
  const name = reader.name("a column's name");
  const type = readType(reader);
  reader.accept('NULL');
  const comment = reader.accept('COMMENT') && reader.text();
  refuseConstraint(CONSTRAINTS);
  return { name, type, comment };
}

/** What follows PARTITION. */
export function readPartitionSpec(reader: TokenReader): PartitionSpec {
  return reader.list(() => {
    const name = reader.name("a partition column's name");
    if (reader.accept('IS NULL')) return { name, value: null };
    if (!reader.accept('=')) reader.unsupported('A partition is named as column = constant');
    return { name, value: reader.constant() };
  });
}

export const readPartitionClause = (reader: TokenReader): PartitionSpec =>
  reader.accept('PARTITION') ? readPartitionSpec(reader) : [];

export const readFolder = (reader: TokenReader): string => reader.text("a folder's path in quotes");

export const readDatabaseName = (reader: TokenReader): string => reader.name("a database's name").toLowerCase();

/** A database of the catalog, or `source.database`. */
export function readQualifiedDatabase(reader: TokenReader): DatabaseName {
  const name = readDatabaseName(reader);
  return reader.accept('.') ? { source: name, name: readDatabaseName(reader) } : { name };
}

/** Takes an expression or a list of tables: all up to one of the phrases that is in no bracket and no CASE. */
export function takeUntil(reader: TokenReader, what: string, ...ends: readonly string[]): Tokens {
  const { tokens, position: start } = reader;
  const depth = reader.next?.depth ?? 0;
  for (let cases = 0; reader.next && reader.next.depth >= Math.max(depth, 0); reader.position++) {
    const [beforeLast, last] = [tokens[reader.position - 2], tokens[reader.position - 1]];
    const isComparison = isWord(last, 'DISTINCT') && isWord(beforeLast, 'IS', 'NOT');
    if (reader.next.depth > depth || last?.text === '.' || isComparison) continue;
    if (cases === 0 && reader.sees(...ends, 'RETURNING')) break;
    cases += reader.sees('CASE') ? 1 : reader.sees('END') && cases > 0 ? -1 : 0;
  }
  if (reader.sees('RETURNING')) reader.unsupported('RETURNING is not supported');
  return reader.position > start ? tokens.slice(start, reader.position) : reader.expected(what);
}
