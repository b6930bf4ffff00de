import { counted } from '../../../base/index.ts';
import type { TableWrite } from '../../../connectors/index.ts';
import { bindUserQuery } from '../../analyzer/bind-user-query.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { StatementContext } from '../context.ts';

/** Runs a query of the session's dialect into a write, and commits the write. */
export async function writeQuery(sql: string, write: TableWrite, statement: StatementContext): Promise<QueryProfile> {
  const { executor, settings, queryEnvironment } = statement;
  try {
    const { profile, files } = await executor.write(
      (context) => bindUserQuery(sql, settings.dialect, queryEnvironment(context)),
      write.destinationOf,
    );
    await write.commit(files);
    return profile;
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
  executor.tell(`Wrote ${counted(profile.rows, 'row')} to ${target}`);
  return profile;
}
