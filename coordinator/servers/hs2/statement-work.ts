import { checkSqlLimits, MAX_SERVED_SQL_MIB } from '../../access/limits.ts';
import type { Session } from '../../client/session.ts';
import type { Dialect, Settings } from '../../settings.ts';
import { isWord, tokenize } from '../../sql/lexer.ts';
import { parseStatement } from '../../sql/parser/index.ts';
import type { Statement } from '../../sql/parser/statement.ts';
import { columnsOf, listing } from '../kit/listing.ts';
import type { Work } from '../kit/operation.ts';
import { clientTypeOf } from './column-types.ts';
import { isIgnoredOption, optionRows } from './query-options.ts';

/** Like writes, these have no result and may run for long, so the client gets its handle at once and can cancel. */
const SLOW_COMMANDS = ['COMPUTE', 'ANALYZE', 'MSCK', 'ALTER', 'DROP', 'TRUNCATE'];

function tryToParse(sql: string, dialect: Dialect): Statement | undefined {
  try {
    return parseStatement(sql, dialect);
  } catch {
    // The engine will find the same fault, and report it without the statement's passwords.
    return undefined;
  }
}

export function statementWork(session: Session, sql: string, overrides: Partial<Settings>): Work {
  const settings = { ...session.settings, ...overrides };
  checkSqlLimits(sql, MAX_SERVED_SQL_MIB, settings.dialect);
  const statement = tryToParse(sql, settings.dialect);
  const [first, second] = tokenize(sql, settings.dialect);
  if (statement?.kind === 'showSettings') {
    const rows = optionRows(settings)
      .map(([option, value, level]) => ({ option, value, level }))
      .filter(({ level }) => level !== 'REMOVED' || isWord(second, 'ALL'));
    return listing({ option: 'VARCHAR', value: 'VARCHAR', level: 'VARCHAR' }, async () => rows);
  }
  if (statement?.kind === 'set' && isIgnoredOption(statement.name)) {
    return {
      async *run() {
        yield { kind: 'info', text: `${statement.name} has no effect in Springbok` };
      },
    };
  }
  const output = (type: string): string => clientTypeOf(type).cast;
  const run: Work['run'] = (signal, onBound) =>
    session.execute(sql, { output, overrides, signal, onBound, wantsProgress: true });
  if (statement?.kind === 'explain') return { run, columns: columnsOf({ 'Explain String': 'VARCHAR' }) };
  const writes = statement?.kind === 'insert' || statement?.kind === 'copy' || isWord(first, 'CREATE');
  return { run, writes, columns: writes || isWord(first, ...SLOW_COMMANDS) ? [] : undefined };
}
