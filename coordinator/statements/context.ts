import type { PlanContext } from '../../connectors/index.ts';
import type { AccessPolicy } from '../access/policy.ts';
import type { QueryEnvironment } from '../analyzer/environment.ts';
import type { NameScope } from '../catalog/locate.ts';
import type { SourcePool } from '../catalog/sources.ts';
import type { QueryExecutor } from '../execution/query-executor.ts';
import type { OtherQueries } from '../execution/running-queries.ts';
import type { QueryProfile } from '../query-profile.ts';
import type { ResultItem, StatementRequest } from '../request.ts';
import type { Settings } from '../settings.ts';
import type { Binder } from '../sql/binder.ts';
import type { Statement, StatementKind } from '../sql/parser/statement.ts';

/** What a handler works with. The engine makes it from a statement's `Authorization`, and in no other way. */
export interface StatementContext extends NameScope {
  readonly request: StatementRequest;
  readonly settings: Settings;
  readonly policy: AccessPolicy;
  readonly executor: QueryExecutor;
  readonly binder: Binder;
  readonly pool: SourcePool;
  readonly otherQueries: OtherQueries;
  queryEnvironment(context: PlanContext): QueryEnvironment;
}

/** Runs statements of one kind. */
export type Handler<Kind extends StatementKind> = (
  statement: Statement<Kind>,
  session: StatementContext,
) => AsyncIterable<ResultItem> | Iterable<ResultItem>;

/** One attempt at a command, which may reach storage outside a query. */
export interface DdlContext extends StatementContext {
  readonly context: PlanContext;
}

export interface Outcome {
  /** A query of the standard dialect that gives the statement's result. */
  readonly query?: string;
  /** The query's rows are the lines of a plan. */
  readonly isPlan?: boolean;
  readonly info?: string | undefined;
  readonly profile?: QueryProfile | undefined;
  /** The session's new current database. */
  readonly database?: string;
  /** The client is sent no state, which could undo what a statement beside this one has changed. */
  readonly keepsState?: boolean;
}

/** The work of a statement that streams no rows of its own. A command starts again if it loses a conflict. */
export type Command<Kind extends StatementKind> = (
  statement: Statement<Kind>,
  ddl: DdlContext,
) => Promise<Outcome | undefined>;

/** One attempt at a command, as it is for a table of plain files. */
export type Plain = () => Promise<Outcome | undefined>;
