import { readPartitionClause } from './clauses.ts';
import type { Statement } from './statement.ts';
import type { TokenReader } from './token-reader.ts';

// Each of these works on the whole table, even if it names a partition.

export function parseCompute(reader: TokenReader): Statement {
  reader.expect('STATS', 'INCREMENTAL STATS');
  const path = reader.path();
  readPartitionClause(reader);
  const columns = reader.sees('(') ? reader.list(() => reader.name("a column's name")) : undefined;
  return { kind: 'computeStats', path, columns };
}

export function parseAnalyze(reader: TokenReader): Statement {
  reader.accept('TABLE');
  const path = reader.path();
  if (reader.accept('COMPUTE STATISTICS')) reader.accept('FOR COLUMNS', 'FOR ALL COLUMNS');
  return { kind: 'computeStats', path, columns: undefined };
}

export function parseRefresh(reader: TokenReader, secondWord?: string): Statement {
  if (secondWord) reader.expect(secondWord);
  reader.accept('TABLE');
  const path = reader.next && reader.path();
  readPartitionClause(reader);
  return { kind: 'refresh', path };
}
