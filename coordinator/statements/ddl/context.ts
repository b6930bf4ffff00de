import { type Column, SpringbokError } from '../../../base/index.ts';
import type { PlanContext } from '../../../connectors/contracts/context.ts';
import type { Row } from '../../../kernel/index.ts';
import { bindUserQuery } from '../../analyzer/bind-user-query.ts';
import type { NameScope } from '../../catalog/locate.ts';
import type { QueryProfile } from '../../execution/profile.ts';
import type { TokenReader } from '../../sql/parser/token-reader.ts';
import type { StatementContext } from '../context.ts';

export interface DdlContext extends StatementContext, NameScope {
  readonly context: PlanContext;
  /** Runs a query of the standard dialect that has a small result. */
  rows(sql: string): Promise<Row[]>;
}

export interface Outcome {
  /** Gives the statement's result. It is in the standard dialect. */
  readonly query?: string;
  readonly info?: string | undefined;
  readonly profile?: QueryProfile | undefined;
  /** The session's new current database. */
  readonly database?: string;
}

/** Reads what follows a statement's first words to its end, and only then does it. */
export type Command = (reader: TokenReader, ddl: DdlContext) => Promise<Outcome>;

export function invalid(message: string): never {
  throw new SpringbokError('INVALID_QUERY', message);
}

export async function columnsOfQuery(sql: string, ddl: DdlContext, dialect = ddl.settings.dialect): Promise<Column[]> {
  return [...(await ddl.executor.describe((context) => bindUserQuery(sql, dialect, ddl.queryEnvironment(context))))];
}
