import { checkSqlLimits, MAX_SERVED_SQL_MIB } from '../../access/limits.ts';
import type { ExecuteOptions, Session } from '../../client/session.ts';
import type { Dialect } from '../../settings.ts';
import { parseStatement } from '../../sql/parser/index.ts';
import type { Statement, StatementKind } from '../../sql/parser/statement.ts';
import type { Work } from '../kit/operation.ts';

/** The profile of each of these statements counts the rows that it wrote. */
const WRITES: readonly StatementKind[] = [
  ...(['insert', 'copy', 'delete', 'update', 'merge'] as const),
  ...(['createTable', 'createView', 'createDatabase'] as const),
];
/** Like writes, these statements have no result and may run for long, so the client gets its handle at once and can cancel. */
const SLOW_COMMANDS: readonly StatementKind[] = [
  ...(['computeStats', 'dropStats', 'drop', 'dropDatabase', 'truncate', 'optimize'] as const),
  ...(['alterDatabase', 'alterView', 'rename'] as const),
  ...(['setProperties', 'setFormat', 'setLocation', 'setCached', 'alterColumns'] as const),
  ...(['addPartitions', 'dropPartitions', 'movePartition', 'recoverPartitions'] as const),
  ...(['setPartitionSpec', 'executeAction'] as const),
];

/** For a protocol that answers some statements itself. Undefined if the statement has a fault. */
export function tryToParse(sql: string, dialect: Dialect): Statement | undefined {
  checkSqlLimits(sql, MAX_SERVED_SQL_MIB, dialect);
  try {
    return parseStatement(sql, dialect);
  } catch {
    // The engine will find the same fault, and report it without the statement's passwords.
    return undefined;
  }
}

/** `options.statement` is what `tryToParse` gave. */
export function statementWork(session: Session, sql: string, options: ExecuteOptions): Work {
  const isAmong = (kinds: readonly StatementKind[]): boolean => kinds.some((kind) => kind === options.statement?.kind);
  return {
    writes: isAmong(WRITES),
    columns: isAmong(WRITES) || isAmong(SLOW_COMMANDS) ? [] : undefined,
    run: (signal, onBound) => session.execute(sql, { ...options, signal, onBound, wantsProgress: true }),
  };
}
