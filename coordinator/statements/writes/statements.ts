import type { PlanContext } from '../../../connectors/contracts/context.ts';
import { displayLocation } from '../../../connectors/storage/index.ts';
import type { QueryProfile } from '../../execution/profile.ts';
import { pointAt } from '../../sql/edited-sql.ts';
import { isWord, tokenize } from '../../sql/lexer.ts';
import { parseCopy } from '../../sql/parser/parse-copy.ts';
import { parseInsert } from '../../sql/parser/parse-insert.ts';
import { PlacedError } from '../../sql/placed-error.ts';
import type { StatementContext } from '../context.ts';
import { counted } from './assign-columns.ts';
import { runCopy } from './copy.ts';
import { exportRows } from './export-rows.ts';
import { insertFiles } from './insert-files.ts';
import { retryConflicts } from './retry-conflicts.ts';

/** Tells how many rows `write` has written. The profile's time includes the commit. */
export async function reported(
  target: string,
  { executor }: StatementContext,
  write: () => Promise<{ readonly profile: QueryProfile }>,
): Promise<QueryProfile> {
  const startedAt = performance.now();
  const { profile } = await write();
  executor.tell(`Wrote ${counted(profile.rows, 'row')} to ${target}`);
  return { ...profile, elapsedMs: Math.round(performance.now() - startedAt) };
}

/** Moves an error about `query` to its place in the statement that holds it. */
function placedIn(sql: string, query: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof PlacedError) || !sql.includes(query)) throw error;
    const { complaint } = error;
    if (!error.message.includes(pointAt(query, complaint.position))) throw error;
    throw new PlacedError(sql, { ...complaint, position: sql.lastIndexOf(query) + complaint.position });
  };
}

export function runWrite(sql: string, statement: StatementContext): Promise<QueryProfile> {
  const { executor, settings } = statement;
  const run = (
    target: string,
    write: (context: PlanContext) => Promise<{ profile: QueryProfile }>,
  ): Promise<QueryProfile> =>
    reported(target, statement, () => executor.withContext((context) => retryConflicts(context, executor.tell, write)));
  if (isWord(tokenize(sql, settings.dialect)[0], 'COPY')) {
    const copy = parseCopy(sql, settings.dialect);
    return run(`'${displayLocation(copy.target)}'`, (context) => runCopy(copy, statement, context)).catch(
      placedIn(sql, copy.query),
    );
  }
  const insert = parseInsert(sql, settings.dialect);
  return run(insert.table.join('.'), async (context) => {
    const target = await statement.findWriteTarget(insert.table, context);
    if (target.kind === 'files') return insertFiles(target, insert, statement, context);
    return { profile: await exportRows(target, insert, statement, context) };
  }).catch(placedIn(sql, insert.query));
}
