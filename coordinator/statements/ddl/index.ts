import { TokenReader } from '../../sql/parser/token-reader.ts';
import { describe } from '../show/describe.ts';
import { show } from '../show/show.ts';
import { retryConflicts } from '../writes/retry-conflicts.ts';
import { alter, commentOn } from './alter.ts';
import type { Command, DdlContext, Outcome } from './context.ts';
import { create } from './create.ts';
import { use } from './databases.ts';
import { discard, drop, truncate } from './drop.ts';
import { analyze, computeStatistics, refresh } from './statistics.ts';

/** By their first words. */
const COMMANDS: Readonly<Record<string, Command>> = {
  CREATE: create,
  ALTER: alter,
  DROP: drop,
  TRUNCATE: truncate,
  'COMMENT ON': commentOn,
  USE: use,
  SHOW: show,
  DESCRIBE: describe,
  DESC: describe,
  DISCARD: discard,
  COMPUTE: computeStatistics,
  ANALYZE: analyze,
  REFRESH: refresh,
  'INVALIDATE METADATA': refresh,
  'MSCK REPAIR': refresh,
};

function runOnce(sql: string, ddl: DdlContext): Promise<Outcome> {
  const reader = new TokenReader(sql, ddl.settings.dialect);
  const phrases = Object.keys(COMMANDS);
  const begun = phrases.filter((phrase) => reader.sees(phrase.split(' ', 1)[0] ?? ''));
  return (COMMANDS[reader.expect(...begun)] as Command)(reader, ddl).catch((error: unknown) => {
    throw reader.withWholeLine(error);
  });
}

export function runDdl(sql: string, ddl: DdlContext): Promise<Outcome> {
  return retryConflicts(ddl.context, ddl.executor.tell, (context) => runOnce(sql, { ...ddl, context }));
}
