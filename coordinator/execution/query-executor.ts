import { setTimeout as sleep } from 'node:timers/promises';
import { endingOnAbort, KernelError, SpringbokError, sumBy } from '../../base/index.ts';
import {
  emptyScanMetrics,
  type PlanContext,
  QuerySnapshot,
  type Table,
  type WrittenFile,
} from '../../connectors/index.ts';
import type { HotReply } from '../../impalad/index.ts';
import { explainFragments } from '../planner/explain.ts';
import { planQuery } from '../planner/plan-query.ts';
import type { QueryProfile } from '../query-profile.ts';
import type { ResultItem, Tell } from '../request.ts';
import type { BoundQuery } from '../sql/bound-query.ts';
import type { Admission } from './admission.ts';
import { type QueryRun, type QuerySpec, streamRows, type WriteSpec, writeRows } from './attempt.ts';
import { DeliveredRows } from './delivered-rows.ts';
import { RestartNeeded, RetriesUsedUp } from './dispatcher.ts';
import type { Execution, ExecutionTotals } from './execution.ts';
import { hasYarn, startMapReduce } from './mapreduce/index.ts';
import { MppExecution } from './mpp-execution.ts';
import type { Activity } from './profile/activity.ts';
import { finishProfile } from './profile/finish-profile.ts';
import { pinDirectory, QueryScope } from './query-scope.ts';
import type { NamedReport, ScopeOptions } from './scope-options.ts';

export interface ExecutorOptions extends ScopeOptions {
  readonly activity: Activity;
  readonly admission: Admission | undefined;
  /** The engine takes daemons, so having none is a fault and not the way it was meant to run. */
  readonly expectsDaemons: boolean;
}

const CACHE_WAIT_MS = 3000;
const MAX_RESTARTS = 3;
/** How often a query starts on a newer state because a commit did not keep its files. */
const MAX_SNAPSHOTS = 10;

function valuesIn({ places }: BoundQuery): number {
  return sumBy(places, ({ table }) => table.estimatedRows * table.columns.length);
}

function isOutOfMemory(error: unknown): boolean {
  return error instanceof KernelError && error.kind === 'Out of Memory';
}

function readsHdfs({ places }: BoundQuery): boolean {
  return places.some(({ table }) => table.isOnHdfs);
}

/** Has the coordinator inspect files itself. */
function withoutDaemons({ planContext, options, header, signal }: QueryScope): PlanContext {
  return { ...planContext, inspectOnDaemons: (all) => options.coordinator.worker.inspect(header, all, signal) };
}

/** Takes one statement's queries through admission, onto an engine, and through restarts and the fallback. */
export class QueryExecutor {
  readonly #options: ExecutorOptions;

  constructor(options: ExecutorOptions) {
    this.#options = options;
  }

  readonly tell: Tell = (text, topic) => this.#options.tell(text, topic);

  /** Runs a query into a destination, which is asked for anew for each attempt. */
  async write(
    bind: QuerySpec['bind'],
    destinationOf: WriteSpec['destinationOf'],
  ): Promise<{ profile: QueryProfile; files: readonly WrittenFile[] }> {
    const spec: WriteSpec = { output: 'arrow', bind, destinationOf, files: [] };
    const profile = await this.consume(spec);
    return { profile, files: spec.files };
  }

  /** Runs a query to its end, and hands each of its items to `take`. */
  async consume(spec: QuerySpec, take?: (item: ResultItem) => unknown): Promise<QueryProfile> {
    const results = this.run(spec);
    try {
      for (let next = await results.next(); ; next = await results.next()) {
        if (next.done) return next.value;
        await take?.(next.value);
      }
    } finally {
      await results.return(undefined as never);
    }
  }

  /** The caller closes the scope. */
  openScope(snapshot?: QuerySnapshot): QueryScope {
    const scope = new QueryScope(this.#options, snapshot);
    this.#options.activity.add(scope);
    return scope;
  }

  async withContext<T>(use: (context: PlanContext) => Promise<T>): Promise<T> {
    return this.#inScope((scope) => use(scope.planContext));
  }

  /** Has the daemons keep what is cached of a table, and waits a little for that. */
  cache(resolve: (context: PlanContext) => Promise<Table>): Promise<HotReply> {
    return this.#inSnapshot(async ({ planContext, hotOrders, signal }) => {
      const [table, deadline] = [await resolve(planContext), performance.now() + CACHE_WAIT_MS];
      for (let delay = 10; ; delay *= 1.5) {
        const reply = await hotOrders.pin(table);
        if (reply !== 'loading' || performance.now() > deadline) return reply;
        await sleep(delay, undefined, { signal });
      }
    });
  }

  /** Binds a query, and runs nothing. */
  describe(bind: QuerySpec['bind']): Promise<BoundQuery['columns']> {
    return this.#inSnapshot(async (scope) => (await bind(scope.planContext)).columns);
  }

  /** Plans with estimated sizes, and runs nothing. */
  explain(spec: QuerySpec): Promise<string[]> {
    return this.#inSnapshot(async (scope) => {
      const query = await spec.bind(scope.planContext);
      const execution = await this.#startExecution(scope, query);
      await planQuery(query, { types: [], withRowHash: false }, execution).finally(() => execution.finish());
      return explainFragments(execution.fragments, () => []);
    });
  }

  run(spec: QuerySpec): AsyncGenerator<ResultItem, QueryProfile> {
    return endingOnAbort(this.#run(spec), this.#options.signal);
  }

  async *#run(spec: QuerySpec): AsyncGenerator<ResultItem, QueryProfile> {
    const { coordinator, tell } = this.#options;
    const delivered = new DeliveredRows(coordinator.worker.scratchDirectory);
    const startedAt = performance.now();
    const run: QueryRun = { startedAt, delivered, queuedMs: 0, retries: 0, rows: 0, fallsBack: false };
    const snapshot = new QuerySnapshot();
    try {
      for (let restarts = 0; ; ) {
        try {
          return yield* this.#attempt(spec, run, snapshot);
        } catch (error) {
          if ((await this.#getsMemory(error, run)) || (await this.#outlivesCommits(snapshot, run))) {
            run.retries++;
            continue;
          }
          if (run.fallsBack || !(error instanceof RestartNeeded || error instanceof RetriesUsedUp)) throw error;
          const restartsAgain = error instanceof RestartNeeded && restarts++ < MAX_RESTARTS;
          run.fallsBack = !restartsAgain && run.rows === 0 && (await this.#mayFallBack(spec, run));
          if (!restartsAgain && !run.fallsBack) throw error;
          tell(`${error.message}. ${restartsAgain ? 'The query starts again' : 'Falling back to MapReduce'}`);
          run.retries++;
          if (run.rows === 0) await snapshot.release();
        }
      }
    } finally {
      // Not at the abort, as the next query needs the memory that this one had.
      run.endTurn?.();
      await Promise.all([delivered.close(), snapshot.release()]);
    }
  }

  /** After a failed attempt: whether it lacked memory that others have since given up, and another attempt can give the whole result. */
  async #getsMemory(error: unknown, { rows, delivered }: QueryRun): Promise<boolean> {
    const { admission, signal } = this.#options;
    if (!admission || signal.aborted || !isOutOfMemory(error) || rows !== delivered.count) return false;
    return admission.freeMemory(signal);
  }

  /** After a failed attempt: whether a commit took away files that it needed, and another attempt can give the whole result. */
  async #outlivesCommits(snapshot: QuerySnapshot, run?: QueryRun): Promise<boolean> {
    const { signal, access, tell } = this.#options;
    const context = { signal, access, metrics: emptyScanMetrics(), pinDirectory: pinDirectory() };
    const outcome = signal.aborted ? 'unchanged' : await snapshot.followCommits(context).catch(() => 'unchanged');
    if (outcome === 'unchanged') return false;
    const rows = run?.rows ?? 0;
    if (outcome === 'retired' && rows === (run?.delivered.count ?? 0)) return true;
    const problem = 'A write has removed files that the query was reading';
    const advice = rows > 0 ? 'Discard the rows so far, and run it again' : 'Run it again';
    if (rows > 0 || snapshot.generation >= MAX_SNAPSHOTS)
      throw new SpringbokError('UNAVAILABLE', `${problem}. ${advice}`);
    tell(`${problem}. The query starts again`);
    await snapshot.release();
    return true;
  }

  async *#attempt(spec: QuerySpec, run: QueryRun, snapshot: QuerySnapshot): AsyncGenerator<ResultItem, QueryProfile> {
    const scope = this.openScope(snapshot);
    let execution: Execution | undefined;
    let totals: ExecutionTotals | undefined;
    let reports: NamedReport[];
    try {
      const query = await spec.bind(run.fallsBack ? withoutDaemons(scope) : scope.planContext);
      run.query = query;
      await this.#awaitTurn(query, run);
      execution = await this.#startExecution(scope, query, run);
      scope.fragments = execution.fragments;
      if ('destinationOf' in spec) await writeRows(spec as WriteSpec, { query, execution, run });
      else yield* streamRows(spec, { query, execution, run });
    } finally {
      totals = await execution?.finish();
      run.retries += totals?.retries ?? 0;
      reports = await scope.close();
    }
    return finishProfile(execution, { ...run, totals, reports }, this.#options.activity);
  }

  async #awaitTurn(query: BoundQuery, run: QueryRun): Promise<void> {
    const { admission, signal, tell } = this.#options;
    const queuedAt = performance.now();
    run.endTurn ??= await admission?.enter(valuesIn(query), signal, tell);
    run.queuedMs += performance.now() - queuedAt;
  }

  /** Without a run, the execution only explains. */
  async #startExecution(scope: QueryScope, query: BoundQuery, run?: QueryRun): Promise<Execution> {
    const { settings, tell } = this.#options;
    const { fallsBack = false, rows = 0 } = run ?? {};
    const [onlyExplains, resumes] = [!run, rows > 0];
    const lacksDaemons = !scope.hasCluster && !fallsBack && !resumes && readsHdfs(query) && (await this.#hasFallback());
    if (lacksDaemons) tell('No daemon is alive. Falling back to MapReduce');
    if (query.places.length > 0 && (settings.engine === 'mapreduce' || fallsBack || lacksDaemons)) {
      return startMapReduce(scope, query, onlyExplains);
    }
    // A query resumes when a daemon is lost, or a commit retires its files. One that reads no table runs here.
    const mayResume = (scope.hasCluster && query.places.length > 0) || scope.planContext.snapshot?.isPinned === true;
    return new MppExecution(scope, onlyExplains, mayResume || resumes);
  }

  async #hasFallback(): Promise<boolean> {
    const { expectsDaemons, settings } = this.#options;
    return expectsDaemons && settings.engine === 'auto' && hasYarn();
  }

  async #mayFallBack(spec: QuerySpec, { query }: QueryRun): Promise<boolean> {
    if (!(await this.#hasFallback())) return false;
    // The daemons may have failed while they inspected its tables, so that what it reads is not yet known.
    return readsHdfs(query ?? (await this.#inScope((scope) => spec.bind(withoutDaemons(scope)))));
  }

  /** For work that changes nothing, and so may be done again. */
  async #inSnapshot<T>(use: (scope: QueryScope) => Promise<T>): Promise<T> {
    const snapshot = new QuerySnapshot();
    const attempt = (): Promise<T> =>
      this.#inScope(use, snapshot).catch(async (error: unknown) =>
        (await this.#outlivesCommits(snapshot)) ? attempt() : Promise.reject(error),
      );
    return attempt().finally(() => snapshot.release());
  }

  async #inScope<T>(use: (scope: QueryScope) => Promise<T>, snapshot?: QuerySnapshot): Promise<T> {
    const scope = this.openScope(snapshot);
    return use(scope).finally(() => scope.close());
  }
}
