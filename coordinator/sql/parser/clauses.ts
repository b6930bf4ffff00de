import type { ColumnSyntax, PartitionSpec } from './statement.ts';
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
