import type { PlanContext } from '../../connectors/context.ts';
import { cannotWrite } from '../../connectors/storage/failures.ts';
import { displayLocation, writerFor } from '../../connectors/storage/index.ts';
import type { DeclaredTable } from '../../connectors/tables/index.ts';
import { SpringbokError } from '../../kernel/index.ts';
import type { QueryProfile } from '../scheduler/profile.ts';
import { pointAt } from '../sql/edited-sql.ts';
import { isWord, tokenize } from '../sql/lexer.ts';
import { PlacedError } from '../sql/placed-error.ts';
import type { StatementContext } from '../statement-context.ts';
import { counted } from './assign-columns.ts';
import { runCopy } from './copy.ts';
import { exportRows } from './export-rows.ts';
import { insertFiles } from './insert-files.ts';
import { parseCopy } from './parse-copy.ts';
import { parseInsert } from './parse-insert.ts';
import { folderAt } from './places.ts';

export { removePartitions } from './insert-files.ts';

/** Tells how many rows `write` has written. The profile's time includes the commit. */
async function reported(
  target: string,
  { executor }: StatementContext,
  write: (context: PlanContext) => Promise<{ readonly profile: QueryProfile }>,
): Promise<QueryProfile> {
  const startedAt = performance.now();
  const { profile } = await executor.withContext(write);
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
  const { dialect } = statement.settings;
  if (isWord(tokenize(sql, dialect)[0], 'COPY')) {
    const copy = parseCopy(sql, dialect);
    return reported(`'${displayLocation(copy.target)}'`, statement, (context) =>
      runCopy(copy, statement, context),
    ).catch(placedIn(sql, copy.query));
  }
  const insert = parseInsert(sql, dialect);
  return reported(insert.table.join('.'), statement, async (context) => {
    const target = await statement.findWriteTarget(insert.table, context);
    if (target.kind !== 'files') return { profile: await exportRows(target, insert, statement, context) };
    return insertFiles(target.table, insert, statement, context, async () => {
      const now = await statement.findWriteTarget(insert.table, context);
      if (now.kind === 'files' && now.table.location === target.table.location) return;
      const problem = `${target.table.name} was replaced or moved by another statement`;
      throw new SpringbokError('UNAVAILABLE', `${problem}. This one changed nothing`);
    });
  }).catch(placedIn(sql, insert.query));
}

export function appendQuery(table: DeclaredTable, query: string, statement: StatementContext): Promise<QueryProfile> {
  const insert = { overwrites: false, partition: [], query };
  return reported(table.name, statement, (context) => insertFiles(table, insert, statement, context));
}

export async function removeFolder(location: string, context: PlanContext): Promise<void> {
  const folder = folderAt(location, context);
  if (folder.endsWith('/')) throw cannotWrite('INVALID_QUERY', folder, 'the top of a storage is never removed');
  await (await writerFor(folder)).removeTree(folder, context);
}
