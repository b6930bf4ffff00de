import type { PlanContext } from '../../connectors/contracts/context.ts';
import type { Source } from '../../connectors/sources/source.ts';
import type { FileInfo } from '../../connectors/storage/storage.ts';
import type { DeclaredTable } from '../../connectors/tables/declared/declared-table.ts';
import type { QueryEnvironment } from '../analyzer/bind-user-query.ts';
import type { QueryExecutor } from '../execution/query-executor.ts';
import type { Settings } from '../settings.ts';

/** Ties a write to the definition of its table. */
export interface TableGuard {
  /** Throws a `Conflict` unless the table is still as it was found. */
  confirm(write: string): Promise<void>;
  /** Throws if one of these files lies in a folder inside the table's that is another table's own. */
  checkOwned(files: readonly FileInfo[]): Promise<void>;
  /** For a commit that changes the definition too. Is told the number that the commit is about to take. */
  announce?(write: string, root: string, number: number): Promise<void>;
}

export interface TableTarget {
  readonly table: DeclaredTable;
  /** Absent while the table is in no catalog yet. */
  readonly guard?: TableGuard | undefined;
  /** The files that a write removes do not go to the trash. */
  readonly purges: boolean;
}

export type WriteTarget =
  | ({ readonly kind: 'files' } & TableTarget)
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
