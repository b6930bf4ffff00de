import type { PlanContext } from '../connectors/context.ts';
import { batchToArrays, SpringbokError } from '../kernel/index.ts';
import { type AllowList, checkMayAttach } from './access/allow-list.ts';
import type { OtherQueries } from './access/running-queries.ts';
import { filesQuery, sourcesQuery, tablesQuery, textColumns } from './catalog/show.ts';
import { checkSource, findSourceName, type SourcePool, type SourceUrls } from './catalog/sources.ts';
import type { OutputForm, ResultItem, SessionState, StatementRequest } from './request.ts';
import type { QueryProfile } from './scheduler/profile.ts';
import type { QueryExecutor, QuerySpec } from './scheduler/query-executor.ts';
import { type Dialect, listSettings, withSetting } from './settings.ts';
import { bindUserQuery } from './sql/bind-user-query.ts';
import type { Binder } from './sql/binder.ts';
import { rowsAsQuery } from './sql/rows-as-query.ts';
import { parseStatement, type Statement } from './sql/statement.ts';
import type { StatementContext } from './statement-context.ts';
import { runWrite } from './writes/index.ts';

export interface StatementEnvironment {
  readonly binder: Binder;
  readonly pool: SourcePool;
  /** The engine's own sources, which every session has. */
  readonly configuredSources: SourceUrls;
  readonly executor: QueryExecutor;
  readonly otherQueries: OtherQueries;
  /** Set on a server. */
  readonly allowList: AllowList | undefined;
}

/** Runs one statement. */
export class StatementRunner {
  readonly #request: StatementRequest;
  readonly #environment: StatementEnvironment;
  readonly #sourceUrls: SourceUrls;

  constructor(request: StatementRequest, environment: StatementEnvironment) {
    this.#request = request;
    this.#environment = environment;
    this.#sourceUrls = { ...environment.configuredSources, ...request.state.sources };
  }

  async *run(): AsyncGenerator<ResultItem> {
    const { pool, otherQueries } = this.#environment;
    const { output, state } = this.#request;
    for (const [name, url] of Object.entries(state.sources)) this.#checkAllowed(name, url);
    const statement = parseStatement(this.#request.sql, state.settings.dialect);
    switch (statement.kind) {
      case 'query':
        yield {
          message: {
            kind: 'profile',
            profile: yield* this.#query(statement.sql, output, false, state.settings.dialect),
          },
        };
        return;
      case 'write':
        yield { message: { kind: 'profile', profile: await runWrite(statement.sql, this.#statementContext()) } };
        return;
      case 'explain':
        return yield* this.#explain(statement.sql, statement.analyze);
      case 'set':
      case 'attach':
      case 'detach':
        yield { message: { kind: 'state', state: await this.#stateAfter(statement) } };
        return;
      case 'kill':
        return otherQueries.kill(statement.id);
      case 'showQueries':
        return yield* this.#show(async () => otherQueries.listing());
      case 'showSettings':
        return yield* this.#show(async () => rowsAsQuery(textColumns('name', 'value'), listSettings(state.settings)));
      case 'showSources':
        return yield* this.#show(() => sourcesQuery(pool, this.#sourceUrls));
      case 'showTables':
        return yield* this.#show((context) => tablesQuery(statement.prefix, pool, this.#sourceUrls, context));
      case 'showFiles':
        return yield* this.#show((context) => filesQuery(statement.location, context));
    }
  }

  /** A client that shares the server's configuration file brings the server's own sources. */
  #checkAllowed(name: string, url: string): void {
    const { allowList, configuredSources } = this.#environment;
    if (allowList && configuredSources[name] !== url) checkMayAttach(name, url, allowList);
  }

  #statementContext(): StatementContext {
    const { binder, pool, executor } = this.#environment;
    return {
      settings: this.#request.state.settings,
      executor,
      queryEnvironment: (context) => ({
        catalog: { binder, pool, sourceUrls: this.#sourceUrls, context },
        firstColumnOf: (query) => this.#firstColumnOf(query),
      }),
      findWriteTarget: async ([sourceName = '', ...path]) => ({
        kind: 'source',
        sourceName,
        source: await pool.named(this.#sourceUrls, sourceName),
        path,
      }),
    };
  }

  #prepare(text: string, output: OutputForm, dialect: Dialect): QuerySpec {
    const { queryEnvironment } = this.#statementContext();
    return { output, bind: (context) => bindUserQuery(text, dialect, queryEnvironment(context)) };
  }

  #query(
    sql: string,
    output: OutputForm,
    isPlan = false,
    dialect: Dialect = 'standard',
  ): AsyncGenerator<ResultItem, QueryProfile> {
    return this.#environment.executor.run(this.#prepare(sql, output, dialect), isPlan);
  }

  async *#explain(sql: string, analyze: boolean): AsyncGenerator<ResultItem> {
    let profile: QueryProfile | undefined;
    let lines: readonly string[];
    if (analyze) {
      const results = this.#query(sql, 'arrow', false, this.#request.state.settings.dialect);
      let next = await results.next();
      while (!next.done) next = await results.next();
      profile = next.value;
      lines = profile.plan;
    } else {
      lines = await this.#environment.executor.explain(
        this.#prepare(sql, 'arrow', this.#request.state.settings.dialect),
      );
    }
    yield* this.#query(
      rowsAsQuery(
        textColumns('plan'),
        lines.map((line) => [line]),
      ),
      this.#request.output,
      true,
    );
    if (profile) yield { message: { kind: 'profile', profile } };
  }

  async *#show(queryOf: (context: PlanContext) => Promise<string>): AsyncGenerator<ResultItem> {
    yield* this.#query(await this.#environment.executor.withContext(queryOf), this.#request.output);
  }

  async #firstColumnOf(sql: string): Promise<Array<string | null>> {
    const values: Array<string | null> = [];
    for await (const item of this.#query(sql, 'text')) {
      if ('batch' in item) for (const [value] of batchToArrays(item.batch)) values.push(value as string | null);
    }
    return values;
  }

  async #stateAfter(statement: Extract<Statement, { name: string }>): Promise<SessionState> {
    const { state } = this.#request;
    const { binder, pool, executor } = this.#environment;
    const { name } = statement;
    if (statement.kind === 'set') {
      const settings = withSetting(state.settings, name, statement.value);
      if (settings.timeZone !== undefined) await binder.evaluate('1', { settings: { TimeZone: settings.timeZone } });
      return { ...state, settings };
    }
    if (statement.kind === 'attach') {
      checkSource(name, statement.url);
      this.#checkAllowed(name, statement.url);
      if (findSourceName(this.#sourceUrls, name)) {
        throw new SpringbokError('INVALID_QUERY', `There is already a source named '${name}'`);
      }
      // A wrong address or password should fail now.
      await executor.withContext(async (context) => (await pool.open(name, statement.url)).listTables([], context));
      return { ...state, sources: { ...state.sources, [name]: statement.url } };
    }
    const attached = findSourceName(state.sources, name);
    if (!attached) throw new SpringbokError('NOT_FOUND', `This session has attached no source named '${name}'`);
    return { ...state, sources: Object.fromEntries(Object.entries(state.sources).filter(([key]) => key !== attached)) };
  }
}
