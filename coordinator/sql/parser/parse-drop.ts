import { readPartitionClause, readQualifiedDatabase } from './clauses.ts';
import type { Statement } from './statement.ts';
import type { TokenReader } from './token-reader.ts';

export function parseDrop(reader: TokenReader): Statement {
  if (reader.accept('DATABASE', 'SCHEMA')) {
    const [mayLack, named] = [reader.has('IF EXISTS'), readQualifiedDatabase(reader)];
    return { kind: 'dropDatabase', ...named, mayLack, cascades: reader.accept('CASCADE', 'RESTRICT') === 'CASCADE' };
  }
  if (reader.accept('STATS', 'INCREMENTAL STATS')) {
    const path = reader.path();
    readPartitionClause(reader);
    return { kind: 'dropStats', path };
  }
  const word =
    reader.accept('TABLE', 'VIEW') ?? reader.unsupported('Only a DATABASE, a TABLE, a VIEW or STATS can be dropped');
  const [mayLack, path] = [reader.has('IF EXISTS'), reader.path()];
  return { kind: 'drop', subject: word === 'VIEW' ? 'view' : 'table', path, mayLack, purges: reader.has('PURGE') };
}

export function parseTruncate(reader: TokenReader): Statement {
  reader.accept('TABLE');
  const [mayLack, path, partition] = [reader.has('IF EXISTS'), reader.path(), readPartitionClause(reader)];
  return { kind: 'truncate', path, mayLack, partition, purges: reader.has('PURGE') };
}
