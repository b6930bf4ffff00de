import type { PlanContext } from '../../connectors/context.ts';
import { cannotWrite } from '../../connectors/storage/failures.ts';
import { writerFor } from '../../connectors/storage/index.ts';
import type { DeclaredTable } from '../../connectors/tables/declared-table.ts';
import { SpringbokError } from '../../kernel/index.ts';
import type { QueryProfile } from '../scheduler/profile.ts';
import type { StatementContext } from '../statement-context.ts';
import { folderAt } from './places.ts';

export { storedTypeOf } from './stored-type.ts';

function notYet(): never {
  throw new SpringbokError('UNSUPPORTED', 'Writes are not supported');
}

/** Runs an INSERT, a `WITH ... INSERT` or a COPY, in the session's dialect. */
export async function runWrite(_sql: string, _statement: StatementContext): Promise<QueryProfile> {
  return notYet();
}

/** Removes a table's folder with all that it holds. It need not exist. */
export async function removeFolder(location: string, context: PlanContext): Promise<void> {
  const folder = folderAt(location, context);
  if (folder.endsWith('/')) throw cannotWrite('INVALID_QUERY', folder, 'the top of a storage is never removed');
  await (await writerFor(folder)).removeTree(folder, context);
}

/** Removes the rows of the partitions that match, in one commit. Undefined matches any value. */
export async function removeRows(
  _table: DeclaredTable,
  _partition: ReadonlyArray<string | null | undefined>,
  _statement: StatementContext,
): Promise<void> {
  return notYet();
}

/** Adds a query's rows to a table by position, its partition columns last. The query is in the session's dialect. */
export async function appendQuery(
  _table: DeclaredTable,
  _sql: string,
  _statement: StatementContext,
): Promise<QueryProfile> {
  return notYet();
}
