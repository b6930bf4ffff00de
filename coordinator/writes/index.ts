import type { DeclaredTable } from '../../connectors/tables/declared-table.ts';
import { type Column, SpringbokError } from '../../kernel/index.ts';
import type { QueryProfile } from '../scheduler/profile.ts';
import type { StatementContext } from '../statement-context.ts';

function notYet(): never {
  throw new SpringbokError('UNSUPPORTED', 'Writes are not supported');
}

/** Runs an INSERT, a `WITH ... INSERT` or a COPY, in the session's dialect. */
export async function runWrite(_sql: string, _statement: StatementContext): Promise<QueryProfile> {
  return notYet();
}

/** The type that a table stores a query's column as, with no value changed. Throws if there is none. */
export function storedTypeOf(_column: Column): string {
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
