import { SpringbokError } from '../base/index.ts';
import type { PlanContext } from '../connectors/contracts/context.ts';
import { clientSourceUrl, isDatabaseFile } from '../connectors/sources/registry.ts';
import { absoluteLocation } from '../connectors/storage/index.ts';
import { type AllowList, checkMayAttach } from './access/allow-list.ts';
import { hideSecrets } from './access/secrets.ts';
import { keepResult } from './analyzer/last-result.ts';
import type { NameScope } from './catalog/locate.ts';
import type { SessionCatalog } from './catalog/session-catalog.ts';
import { checkSource, findSourceName, type SourcePool, type SourceUrls } from './catalog/sources.ts';
import type { QueryProfile } from './execution/profile.ts';
import type { QueryExecutor } from './execution/query-executor.ts';
import type { OtherQueries } from './execution/running-queries.ts';
import type { ResultItem, SessionState, StatementRequest } from './request.ts';
import { listSettings, withSetting } from './settings.ts';
import type { Binder } from './sql/binder.ts';
import { parseStatement, type Statement } from './sql/parser/statement.ts';
import { rowsAsQuery } from './sql/rows-as-query.ts';
import { textColumns } from './sql/text-columns.ts';
import { type StatementQueries, statementQueries } from './statement-queries.ts';

export interface StatementEnvironment {
  readonly binder: Binder;
  readonly pool: SourcePool;
  /** The engine's own sources, which every session has. */
  readonly configuredSources: SourceUrls;
  readonly tables: SessionCatalog;
  readonly executor: QueryExecutor;
  readonly otherQueries: OtherQueries;
  /** Set on a server. */
  readonly allowList: AllowList | undefined;
}

/** Runs one statement. */
export class StatementRunner {
  readonly #request: StatementRequest;
  readonly #environment: StatementEnvironment;
  readonly #names: NameScope;
  readonly #queries: StatementQueries;

  constructor(request: StatementRequest, environment: StatementEnvironment) {
    const { settings, sources } = request.state;
    this.#request = request;
    this.#environment = environment;
    const attached = Object.entries(sources).map(([name, url]) => [name, this.#urlToOpen(name, url)]);
    this.#names = {
      tables: environment.tables,
      sourceUrls: { ...environment.configuredSources, ...Object.fromEntries(attached) },
      database: settings.database,
    };
    this.#queries = statementQueries({ ...environment, settings, names: this.#names });
  }

  async *run(): AsyncGenerator<ResultItem> {
    const { otherQueries } = this.#environment;
    const { state, keepsResult } = this.#request;
    for (const [name, url] of Object.entries(state.sources)) this.#checkAllowed(name, url);
    const statement = parseStatement(this.#request.sql, state.settings.dialect);
    switch (statement.kind) {
      case 'query':
        return yield* keepsResult ? this.#keep(this.#query(statement.sql)) : this.#query(statement.sql);
      case 'write': {
        const { runWrite } = await import('./statements/writes/index.ts');
        yield { message: { kind: 'profile', profile: await runWrite(statement.sql, this.#queries) } };
        return;
      }
      case 'ddl':
        return yield* this.#ddl(statement.sql);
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
        return yield* this.#show(otherQueries.listing());
      case 'showSettings':
        return yield* this.#show(rowsAsQuery(textColumns('name', 'value'), listSettings(state.settings)));
    }
  }

  /** A client that shares the server's configuration file brings the server's own sources. */
  #isClients(name: string, url: string): boolean {
    const { allowList, configuredSources } = this.#environment;
    return allowList !== undefined && configuredSources[name] !== url;
  }

  #urlToOpen(name: string, url: string): string {
    return this.#isClients(name, url) ? clientSourceUrl(url) : url;
  }

  #checkAllowed(name: string, url: string): void {
    const { allowList } = this.#environment;
    if (allowList && this.#isClients(name, url)) checkMayAttach(name, url, allowList);
  }

  async *#query(sql: string): AsyncGenerator<ResultItem> {
    const { output, state, onBound } = this.#request;
    const spec = this.#queries.specOf(sql, output, state.settings.dialect);
    const bind: typeof spec.bind = async (context) => {
      const query = await spec.bind(context);
      onBound?.(query.columns);
      return query;
    };
    yield { message: { kind: 'profile', profile: yield* this.#environment.executor.run({ ...spec, bind }, false) } };
  }

  /** For a query of our own making. */
  async *#show(sql: string, isPlan = false): AsyncGenerator<ResultItem> {
    yield* this.#environment.executor.run(this.#queries.specOf(sql, this.#request.output, 'standard'), isPlan);
  }

  async *#keep(items: AsyncGenerator<ResultItem>): AsyncGenerator<ResultItem> {
    const { tables, executor } = this.#environment;
    const { state, output } = this.#request;
    await tables.keepTemporary();
    if (state.id === undefined) yield { message: { kind: 'state', state: tables.noteIn(state) } };
    // The context must stay open while the caller takes the items.
    let close = (): void => undefined;
    let closed: Promise<void> | undefined;
    const context = await new Promise<PlanContext>((resolve, reject) => {
      closed = executor
        .withContext(
          (opened) =>
            new Promise<void>((done) => {
              close = done;
              resolve(opened);
            }),
        )
        .catch(reject);
    });
    try {
      yield* keepResult(items, output, tables.temporary, context);
    } finally {
      close();
      await closed;
    }
  }

  async *#ddl(sql: string): AsyncGenerator<ResultItem> {
    const { tables, executor } = this.#environment;
    const { state } = this.#request;
    const { runDdl } = await import('./statements/ddl/index.ts');
    const outcome = await executor.withContext((context) => runDdl(sql, { ...this.#queries, ...this.#names, context }));
    const { query, info, profile, database = state.settings.database } = outcome;
    if (query !== undefined) return yield* this.#show(query);
    yield { message: { kind: 'state', state: tables.noteIn({ ...state, settings: { ...state.settings, database } }) } };
    if (info) yield { message: { kind: 'info', text: info } };
    if (profile) yield { message: { kind: 'profile', profile } };
  }

  async *#explain(sql: string, analyze: boolean): AsyncGenerator<ResultItem> {
    const { executor } = this.#environment;
    const spec = this.#queries.specOf(sql, 'arrow', this.#request.state.settings.dialect);
    let profile: QueryProfile | undefined;
    if (analyze) {
      const results = executor.run(spec, false);
      let next = await results.next();
      while (!next.done) next = await results.next();
      profile = next.value;
    }
    const rows = (profile?.plan ?? (await executor.explain(spec))).map((line) => [hideSecrets(line)]);
    yield* this.#show(rowsAsQuery(textColumns('plan'), rows), true);
    if (profile) yield { message: { kind: 'profile', profile } };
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
      if (findSourceName(this.#names.sourceUrls, name)) {
        throw new SpringbokError('INVALID_QUERY', `There is already a source named '${name}'`);
      }
      // A wrong address or password should fail now.
      return executor.withContext(async (context) => {
        const url = isDatabaseFile(statement.url)
          ? absoluteLocation(statement.url, context.workingDirectory)
          : statement.url;
        await (await pool.open(name, this.#urlToOpen(name, url))).listTables([], context);
        return { ...state, sources: { ...state.sources, [name]: url } };
      });
    }
    const attached = findSourceName(state.sources, name);
    if (!attached) throw new SpringbokError('NOT_FOUND', `This session has attached no source named '${name}'`);
    return { ...state, sources: Object.fromEntries(Object.entries(state.sources).filter(([key]) => key !== attached)) };
  }
}
