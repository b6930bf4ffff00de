import type { Source } from '../connectors/connector.ts';
import type { PlanContext } from '../connectors/context.ts';
import type { DeclaredTable } from '../connectors/tables/declared-table.ts';
import type { QueryExecutor } from './scheduler/query-executor.ts';
import type { Settings } from './settings.ts';
import type { QueryEnvironment } from './sql/bind-user-query.ts';

export type WriteTarget =
  | { readonly kind: 'files'; readonly table: DeclaredTable }
  /** `path` is what follows the source's name. */
  | { readonly kind: 'source'; readonly sourceName: string; readonly source: Source; readonly path: readonly string[] };

/** What a statement that is more than a query has to work with. */
export interface StatementContext {
  readonly settings: Settings;
  readonly executor: QueryExecutor;
  queryEnvironment(context: PlanContext): QueryEnvironment;
  /** Throws if the name is unknown, or is a view's. */
  findWriteTarget(path: readonly string[], context: PlanContext): Promise<WriteTarget>;
}
