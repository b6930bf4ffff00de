import { batchToArrays, noteKernelTypes, SpringbokError } from '../kernel/index.ts';
import { bindQuery } from './catalog/bind-query.ts';
import { filesQuery, sourcesQuery, tablesQuery, textColumns } from './catalog/show.ts';
import { checkSource, findSourceName, type SourcePool, type SourceUrls } from './catalog/sources.ts';
import { planQuery } from './planner/plan-query.ts';
import type { OutputForm, ResultItem, SessionState, StatementRequest } from './request.ts';
import { resultTypesOf } from './result-types.ts';
import type { QueryProfile } from './scheduler/profile.ts';
import type { QueryRun } from './scheduler/query-run.ts';
import { listSettings, withSetting } from './settings.ts';
import type { Binder } from './sql/binder.ts';
import { withPivotValues } from './sql/pivot-values.ts';
import { rowsAsQuery } from './sql/rows-as-query.ts';
import { withKernelSpellings } from './sql/spellings.ts';
import { parseStatement, type Statement } from './sql/statement.ts';

export interface StatementEnvironment {
  readonly binder: Binder;
  readonly pool: SourcePool;
  /** The engine's own sources, which every session has. */
  readonly configuredSources: SourceUrls;
  startRun(onlyExplains: boolean): QueryRun;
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
    const { pool } = this.#environment;
    const { output, state } = this.#request;
    const statement = parseStatement(this.#request.sql);
    switch (statement.kind) {
      case 'query':
        yield { message: { kind: 'profile', profile: yield* this.#query(statement.sql, output) } };
        return;
      case 'explain':
        return yield* this.#explain(statement.sql, statement.analyze);
      case 'set':
      case 'attach':
      case 'detach':
        yield { message: { kind: 'state', state: await this.#stateAfter(statement) } };
        return;
      case 'showSettings':
        return yield* this.#show(async () => rowsAsQuery(textColumns('name', 'value'), listSettings(state.settings)));
      case 'showSources':
        return yield* this.#show(() => sourcesQuery(pool, this.#sourceUrls));
      case 'showTables':
        return yield* this.#show((run) => tablesQuery(statement.prefix, pool, this.#sourceUrls, run.planContext));
      case 'showFiles':
        return yield* this.#show((run) => filesQuery(statement.location, run.planContext));
    }
  }

  async #plan(text: string, output: OutputForm, run: QueryRun) {
    const { binder, pool } = this.#environment;
    const sql = await withPivotValues(withKernelSpellings(text), (query) => this.#firstColumnOf(query));
    const query = await bindQuery(sql, { binder, pool, sourceUrls: this.#sourceUrls, context: run.planContext });
    return {
      columns: query.columns,
      fragment: await planQuery(query, resultTypesOf(query.columns, output), run, binder),
    };
  }

  async *#query(sql: string, output: OutputForm, isPlan = false): AsyncGenerator<ResultItem, QueryProfile> {
    const run = this.#environment.startRun(false);
    let profile: QueryProfile;
    try {
      const { columns, fragment } = await this.#plan(sql, output, run);
      let batches = 0;
      for await (const batch of run.results(fragment)) {
        // A query that fails at once shows no header.
        if (batches++ === 0) yield { message: { kind: 'columns', columns, isPlan } };
        else if (batch.numRows === 0) continue;
        noteKernelTypes(batch, columns);
        yield { batch };
      }
    } finally {
      profile = await run.finish();
    }
    return profile;
  }

  async *#explain(sql: string, analyze: boolean): AsyncGenerator<ResultItem> {
    let profile: QueryProfile | undefined;
    let lines: readonly string[];
    if (analyze) {
      const results = this.#query(sql, 'arrow');
      let next = await results.next();
      while (!next.done) next = await results.next();
      profile = next.value;
      lines = profile.plan;
    } else {
      lines = await this.#withRun(true, (run) => this.#plan(sql, 'arrow', run).then(() => run.explain()));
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

  async *#show(queryOf: (run: QueryRun) => Promise<string>): AsyncGenerator<ResultItem> {
    yield* this.#query(await this.#withRun(false, queryOf), this.#request.output);
  }

  async #firstColumnOf(sql: string): Promise<Array<string | null>> {
    const values: Array<string | null> = [];
    for await (const item of this.#query(sql, 'text')) {
      if ('batch' in item) for (const [value] of batchToArrays(item.batch)) values.push(value as string | null);
    }
    return values;
  }

  async #withRun<T>(onlyExplains: boolean, use: (run: QueryRun) => Promise<T>): Promise<T> {
    const run = this.#environment.startRun(onlyExplains);
    return use(run).finally(() => run.finish());
  }

  async #stateAfter(statement: Extract<Statement, { name: string }>): Promise<SessionState> {
    const { state } = this.#request;
    const { binder, pool } = this.#environment;
    const { name } = statement;
    if (statement.kind === 'set') {
      const settings = withSetting(state.settings, name, statement.value);
      if (settings.timeZone !== undefined) await binder.evaluate('1', { settings: { TimeZone: settings.timeZone } });
      return { ...state, settings };
    }
    if (statement.kind === 'attach') {
      checkSource(name, statement.url);
      if (findSourceName(this.#sourceUrls, name)) {
        throw new SpringbokError('INVALID_QUERY', `There is already a source named '${name}'`);
      }
      // A wrong address or password should fail now.
      await this.#withRun(false, async (run) => (await pool.open(name, statement.url)).listTables([], run.planContext));
      return { ...state, sources: { ...state.sources, [name]: statement.url } };
    }
    const attached = findSourceName(state.sources, name);
    if (!attached) throw new SpringbokError('NOT_FOUND', `This session has attached no source named '${name}'`);
    return { ...state, sources: Object.fromEntries(Object.entries(state.sources).filter(([key]) => key !== attached)) };
  }
}
