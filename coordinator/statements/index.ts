import { loadOnce } from '../../base/index.ts';
import type { ResultItem } from '../request.ts';
import type { Statement, StatementKind } from '../sql/parser/statement.ts';
import { PlacedError } from '../sql/placed-error.ts';
import type { Command, Handler, StatementContext } from './context.ts';
import * as queries from './query.ts';
import * as sessions from './session.ts';

type Handlers<Kind extends StatementKind> = { [One in Kind]: Handler<One> };

/** Handlers for the commands that a module exports under the names of their kinds. The module loads on first use. */
function commands<Kind extends StatementKind>(
  kinds: readonly Kind[],
  load: () => Promise<{ [One in NoInfer<Kind>]: Command<One> }>,
): Handlers<Kind> {
  const loaded = loadOnce(() => Promise.all([load(), import('./run-command.ts'), import('./iceberg/dispatch.ts')]));
  const handler: Handler<Kind> = async function* (statement, session) {
    const [module, { runCommand }, { dispatch }] = await loaded();
    const command = module[statement.kind as Kind] as Command<Kind>;
    yield* runCommand((ddl) => dispatch(statement as Statement, () => command(statement, ddl), ddl), session);
  };
  return Object.fromEntries(kinds.map((kind) => [kind, handler])) as unknown as Handlers<Kind>;
}

/** One for each kind of statement. A kind that lacks one does not compile. */
export const HANDLERS: Handlers<StatementKind> = {
  ...queries,
  ...sessions,
  ...commands(['insert', 'copy'], () => import('./writes/statements.ts')),
  ...commands(['delete', 'update', 'merge', 'optimize', 'explainChange'], () => import('./rows/statements.ts')),
  ...commands(['createDatabase', 'alterDatabase', 'dropDatabase', 'use'], () => import('./ddl/databases.ts')),
  ...commands(['createTable'], () => import('./ddl/create-table.ts')),
  ...commands(['createView', 'alterView'], () => import('./ddl/create-view.ts')),
  ...commands(['drop', 'truncate', 'discardTemporary'], () => import('./ddl/drop.ts')),
  ...commands(['setCached'], () => import('./ddl/set-cached.ts')),
  ...commands(['rename', 'setProperties', 'setFormat', 'setLocation', 'commentOn'], () => import('./ddl/alter.ts')),
  ...commands(['alterColumns'], () => import('./ddl/alter-columns.ts')),
  ...commands(
    ['addPartitions', 'dropPartitions', 'movePartition', 'recoverPartitions'],
    () => import('./ddl/partitions.ts'),
  ),
  ...commands(['setPartitionSpec', 'executeAction'], () => import('./iceberg/only-iceberg.ts')),
  ...commands(['computeStats', 'dropStats', 'refresh'], () => import('./ddl/statistics.ts')),
  ...commands(['describe', 'describeDatabase', 'describeFormatted'], () => import('./show/describe.ts')),
  ...commands(['showDatabases', 'showTables', 'showSources', 'showFunctions'], () => import('./show/show.ts')),
  ...commands(['showCreate'], () => import('./show/show-create.ts')),
  ...commands(['showPartitions', 'showFiles', 'showColumnStats'], () => import('./show/show-table.ts')),
};

/** An error about the statement's query points into `sql`, the statement's own text. */
export async function* runStatement(
  sql: string,
  statement: Statement,
  session: StatementContext,
): AsyncGenerator<ResultItem> {
  try {
    yield* (HANDLERS[statement.kind] as Handler<StatementKind>)(statement, session);
  } catch (error) {
    const isAboutQuery = error instanceof PlacedError && 'query' in statement && error.sql === statement.query;
    throw isAboutQuery ? error.before(statement.queryEdits ?? [], sql) : error;
  }
}
