import type { QueryProfile } from '../../execution/profile.ts';
import type { StatementContext } from '../context.ts';

export { storedTypeOf } from './stored-type.ts';

// Most processes never write, so the code is loaded on first use.

/** Runs an INSERT, a `WITH ... INSERT` or a COPY, in the session's dialect. */
export async function runWrite(sql: string, statement: StatementContext): Promise<QueryProfile> {
  return (await import('./statements.ts')).runWrite(sql, statement);
}

/** What DDL does to a table's files. */
export const loadWrites = (): Promise<typeof import('./table-files.ts')> => import('./table-files.ts');
