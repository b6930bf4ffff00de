import type { Column } from '../../base/index.ts';
import type { PlanContext, Table } from '../../connectors/index.ts';
import { batchToRows, type Row } from '../../kernel/index.ts';
import { bindUserQuery, toKernelSql } from '../analyzer/bind-user-query.ts';
import type { QueryEnvironment } from '../analyzer/environment.ts';
import type { QuerySpec } from '../execution/attempt.ts';
import type { QueryExecutor } from '../execution/query-executor.ts';
import { impalaText } from '../planner/result-types.ts';
import type { OutputForm, ResultItem } from '../request.ts';
import type { Dialect } from '../settings.ts';
import type { StatementContext } from './context.ts';

// The queries that a statement runs for itself.

export async function collectRows(spec: QuerySpec, executor: QueryExecutor): Promise<Row[]> {
  const batches: Row[][] = [];
  for await (const item of executor.run(spec)) if ('batch' in item) batches.push(batchToRows(item.batch));
  return batches.flat();
}

export function statementContext(parts: Omit<StatementContext, 'queryEnvironment'>): StatementContext {
  const { tables, sourceUrls, database, binder, pool, executor } = parts;
  const firstColumnOf: QueryEnvironment['firstColumnOf'] = async (sql, outer) => {
    // The values become part of the query that asks for them, so both read one state.
    const bind: QuerySpec['bind'] = (own) => {
      const { workingDirectory, snapshot = own.snapshot } = outer.context;
      return bindUserQuery(sql, 'standard', { ...outer, context: { ...own, workingDirectory, snapshot } });
    };
    return (await collectRows({ output: 'text', bind }, executor)).map((row) => Object.values(row)[0] as string | null);
  };
  const shared = { tables, sourceUrls, database, binder, pool, firstColumnOf, toKernelSql };
  function queryEnvironment(context: PlanContext): QueryEnvironment {
    return { ...shared, context, query: context.snapshot && context, expandedViews: new Map() };
  }
  return { ...parts, queryEnvironment };
}

export function specOf(sql: string, output: OutputForm, dialect: Dialect, session: StatementContext): QuerySpec {
  return {
    output,
    convert: output === 'text' && dialect === 'impala' ? impalaText : undefined,
    bind: (context) => bindUserQuery(sql, dialect, session.queryEnvironment(context)),
  };
}

/** For a query of our own, in the standard dialect, that reads these tables by their names. */
export function specOverTables(
  sql: string,
  tables: Readonly<Record<string, Table>>,
  session: StatementContext,
): QuerySpec {
  const given = new Map(Object.entries(tables).map(([name, table]) => [name, () => ({ table })]));
  return {
    output: 'arrow',
    bind: (context) => bindUserQuery(sql, 'standard', { ...session.queryEnvironment(context), given }),
  };
}

/** For a query of the standard dialect that has a small result. */
export function rowsOfQuery(sql: string, session: StatementContext): Promise<Row[]> {
  return collectRows(specOf(sql, 'arrow', 'standard', session), session.executor);
}

export async function columnsOfQuery(
  sql: string,
  session: StatementContext,
  dialect = session.settings.dialect,
): Promise<Column[]> {
  return [...(await session.executor.describe(specOf(sql, 'arrow', dialect, session).bind))];
}

/** Makes a query of our own the statement's result. */
export async function* showQuery(sql: string, session: StatementContext, isPlan = false): AsyncGenerator<ResultItem> {
  yield* session.executor.run({ ...specOf(sql, session.request.output, 'standard', session), isPlan });
}
