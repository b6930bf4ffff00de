import type { PlanContext } from '../../connectors/context.ts';
import type { DeclaredTable } from '../../connectors/tables/index.ts';
import type { QueryProfile } from '../scheduler/profile.ts';
import type { StatementContext } from '../statement-context.ts';
import type { PartitionPattern } from './table-layout.ts';

export { storedTypeOf } from './stored-type.ts';

// Most processes never write.
const load = (): Promise<typeof import('./statements.ts')> => import('./statements.ts');

/** Runs an INSERT, a `WITH ... INSERT` or a COPY, in the session's dialect. */
export async function runWrite(sql: string, statement: StatementContext): Promise<QueryProfile> {
  return (await load()).runWrite(sql, statement);
}

/** Adds a query's rows to a table by position, its partition columns last. The query is in the session's dialect. */
export async function appendQuery(
  table: DeclaredTable,
  sql: string,
  statement: StatementContext,
): Promise<QueryProfile> {
  return (await load()).appendQuery(table, sql, statement);
}

/** Removes the rows of the partitions that match, in one commit. */
export async function removeRows(
  table: DeclaredTable,
  partition: PartitionPattern,
  statement: StatementContext,
): Promise<void> {
  const { removePartitions } = await load();
  await statement.executor.withContext((context) => removePartitions(table, partition, statement, context));
}

/** Removes a table's folder with all that it holds. It need not exist. */
export async function removeFolder(location: string, context: PlanContext): Promise<void> {
  await (await load()).removeFolder(location, context);
}
