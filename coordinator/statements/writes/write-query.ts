import { counted } from '../../../base/index.ts';
import type { TableWrite, WrittenFile } from '../../../connectors/index.ts';
import type { QuerySpec } from '../../execution/attempt.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { StatementContext } from '../context.ts';
import { specOf } from '../subqueries.ts';

/** Runs a query of the session's dialect into a write, and commits the write. */
export async function writeQuery(sql: string, write: TableWrite, session: StatementContext): Promise<QueryProfile> {
  return (await writeBound(specOf(sql, 'arrow', session.settings.dialect, session).bind, write, session)).profile;
}

export async function writeBound(
  bind: QuerySpec['bind'],
  write: TableWrite,
  { executor }: StatementContext,
): Promise<{ profile: QueryProfile; files: readonly WrittenFile[] }> {
  try {
    const written = await executor.write(bind, write.destinationOf);
    await write.commit(written.files);
    return written;
  } catch (error) {
    return write.abort(error);
  }
}

/** Tells how many rows `write` has written. */
export async function reported(
  target: string,
  { executor }: StatementContext,
  write: () => Promise<QueryProfile>,
): Promise<QueryProfile> {
  const profile = await write();
  executor.tell(`Wrote ${counted(profile.rows, 'row')} to ${target}`, 'written');
  return profile;
}
