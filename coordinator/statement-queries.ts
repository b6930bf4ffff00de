import { SpringbokError } from '../base/index.ts';
import type { PlanContext } from '../connectors/contracts/context.ts';
import { batchToRows, type Row } from '../kernel/index.ts';
import { bindUserQuery, type QueryEnvironment } from './analyzer/bind-user-query.ts';
import { noSuchTable } from './analyzer/not-found.ts';
import { type Catalog, queryEnvironmentOf } from './analyzer/resolve-table.ts';
import { locate, type NameScope, relationAt, showPlace } from './catalog/locate.ts';
import type { SourcePool } from './catalog/sources.ts';
import { targetOf } from './catalog/table-target.ts';
import type { QueryExecutor, QuerySpec } from './execution/query-executor.ts';
import { impalaText } from './planner/result-types.ts';
import type { OutputForm } from './request.ts';
import type { Dialect, Settings } from './settings.ts';
import type { Binder } from './sql/binder.ts';
import type { StatementContext, WriteTarget } from './statements/context.ts';

interface Parts {
  readonly settings: Settings;
  readonly executor: QueryExecutor;
  readonly binder: Binder;
  readonly pool: SourcePool;
  readonly names: NameScope;
}

export interface StatementQueries extends StatementContext {
  specOf(sql: string, output: OutputForm, dialect: Dialect): QuerySpec;
  /** Runs a query of the standard dialect that has a small result. */
  rows(sql: string): Promise<Row[]>;
}

/** Binds and runs the queries that one statement is made of. */
export function statementQueries({ settings, executor, binder, pool, names }: Parts): StatementQueries {
  async function rowsOf(spec: QuerySpec): Promise<Row[]> {
    const batches: Row[][] = [];
    for await (const item of executor.run(spec, false)) if ('batch' in item) batches.push(batchToRows(item.batch));
    return batches.flat();
  }

  const firstColumnOf: Catalog['firstColumnOf'] = async (sql, scope) => {
    const { workingDirectory, snapshot } = scope.context;
    // The values become part of the query that asks for them, so both read one state.
    const within = (context: PlanContext): PlanContext => ({
      ...context,
      workingDirectory,
      snapshot: snapshot ?? context.snapshot,
    });
    const rows = await rowsOf({
      output: 'text',
      bind: (context) => bindUserQuery(sql, 'standard', queryEnvironmentOf({ ...scope, context: within(context) })),
    });
    return rows.map((row) => Object.values(row)[0] as string | null);
  };

  const queryEnvironment = (context: PlanContext): QueryEnvironment =>
    queryEnvironmentOf({
      ...names,
      binder,
      pool,
      context,
      query: context.snapshot && context,
      firstColumnOf,
      expandedViews: new Map(),
    });

  const specOf = (sql: string, output: OutputForm, dialect: Dialect): QuerySpec => ({
    output,
    convert: output === 'text' && dialect === 'impala' ? impalaText : undefined,
    bind: (context) => bindUserQuery(sql, dialect, queryEnvironment(context)),
  });

  async function findWriteTarget(path: readonly string[], context: PlanContext): Promise<WriteTarget> {
    const place = await locate(path, names);
    if (place.kind === 'source') {
      return {
        kind: 'source',
        sourceName: place.source,
        source: await pool.named(names.sourceUrls, place.source),
        path: place.path,
      };
    }
    const relation = await relationAt(place, names);
    if (!relation) throw await noSuchTable(place, path.join('.'), queryEnvironment(context).catalog);
    if (relation.kind === 'view')
      throw new SpringbokError('INVALID_QUERY', `${showPlace(place)} is a view, not a table`);
    return { kind: 'files', ...targetOf({ place, relation }, names, context) };
  }

  return {
    settings,
    executor,
    queryEnvironment,
    findWriteTarget,
    specOf,
    rows: (sql) => rowsOf(specOf(sql, 'arrow', 'standard')),
  };
}
