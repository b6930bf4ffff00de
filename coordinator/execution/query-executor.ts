import { endingOnAbort, KernelError, SpringbokError } from '../../base/index.ts';
import { emptyScanMetrics, type PlanContext, QuerySnapshot, type WrittenFile } from '../../connectors/index.ts';
import { explainFragments } from '../planner/explain.ts';
import { planQuery } from '../planner/plan-query.ts';
import type { QueryProfile } from '../query-profile.ts';
import type { ResultItem } from '../request.ts';
import type { Binder } from '../sql/binder.ts';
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
  readonly binder: Binder;
  readonly activity: Activity;
  readonly admission: Admission | undefined;
  /** The engine takes daemons, so having none is a fault and not the way it was meant to run. */
  readonly expectsDaemons: boolean;
}

export type { QuerySpec };

const MAX_RESTARTS = 3;
/** How often a query starts on a newer state because a commit did not keep its files. */
const MAX_SNAPSHOTS = 10;

function valuesIn({ places }: BoundQuery): number {
  return places.reduce((sum, { table }) => sum + table.estimatedRows * table.columns.length, 0);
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

  readonly tell = (text: string): void => this.#options.tell(text);

  /** Runs a query into a destination, which is asked for anew for each attempt. */
  async write(
    bind: QuerySpec['bind'],
    destinationOf: WriteSpec['destinationOf'],
  ): Promise<{ profile: QueryProfile; files: readonly WrittenFile[] }> {
    const spec: WriteSpec = { output: 'arrow', bind, destinationOf, files: [] };
    // It yields nothing.
    const { value } = await this.run(spec, false).next();
    return { profile: value as QueryProfile, files: spec.files };
  }

  /** The caller closes it. */
  openScope(snapshot?: QuerySnapshot): QueryScope {
    const scope = new QueryScope(this.#options, snapshot);
    this.#options.activity.add(scope);
    return scope;
  }

  async withContext<T>(use: (context: PlanContext) => Promise<T>): Promise<T> {
    return this.#inScope((scope) => use(scope.planContext));
  }

  /** Binds a query, and runs nothing. */
  describe(bind: QuerySpec['bind']): Promise<BoundQuery['columns']> {
    return this.#inSnapshot(async (scope) => (await bind(scope.planContext)).columns);
  }

  /** Plans with estimated sizes, and runs nothing. */
  explain(spec: QuerySpec): Promise<string[]> {
    return this.#inSnapshot(async (scope) => {
      const query = await spec.bind(scope.planContext);
      const execution = await this.#startExecution(scope, query, {
        onlyExplains: true,
        fallsBack: false,
        resumes: false,
      });
      const shape = { types: [], withRowHash: false };
      await planQuery(query, shape, execution, this.#options.binder).finally(() => execution.finish());
      return explainFragments(execution.fragments, () => []);
    });
  }

  run(spec: QuerySpec, isPlan: boolean): AsyncGenerator<ResultItem, QueryProfile> {
    return endingOnAbort(this.#run(spec, isPlan), this.#options.signal);
  }

  async *#run(spec: QuerySpec, isPlan: boolean): AsyncGenerator<ResultItem, QueryProfile> {
    const { coordinator, tell } = this.#options;
    const delivered = new DeliveredRows(coordinator.worker.scratchDirectory);
    const progress: QueryRun = {
      startedAt: performance.now(),
      delivered,
      queuedMs: 0,
      retries: 0,
      rows: 0,
      fallsBack: false,
    };
    const snapshot = new QuerySnapshot();
    try {
      for (let restarts = 0; ; ) {
        try {
          return yield* this.#attempt(spec, isPlan, progress, snapshot);
        } catch (error) {
          if ((await this.#getsMemory(error, progress)) || (await this.#outlivesCommits(snapshot, progress))) {
            progress.retries++;
            continue;
          }
          if (progress.fallsBack || !(error instanceof RestartNeeded || error instanceof RetriesUsedUp)) throw error;
          const restartsAgain = error instanceof RestartNeeded && restarts++ < MAX_RESTARTS;
          progress.fallsBack = !restartsAgain && progress.rows === 0 && (await this.#mayFallBack(spec, progress));
          if (!restartsAgain && !progress.fallsBack) throw error;
          tell(`${error.message}. ${restartsAgain ? 'The query starts again' : 'Falling back to MapReduce'}`);
          progress.retries++;
          if (progress.rows === 0) await snapshot.release();
        }
      }
    } finally {
      // Not at the abort, as the next query needs the memory that this one had.
      progress.endTurn?.();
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
  async #outlivesCommits(snapshot: QuerySnapshot, progress?: QueryRun): Promise<boolean> {
    const { signal, access, tell } = this.#options;
    const context = { signal, access, metrics: emptyScanMetrics(), pinDirectory: pinDirectory() };
    const outcome = signal.aborted ? 'unchanged' : await snapshot.followCommits(context).catch(() => 'unchanged');
    if (outcome === 'unchanged') return false;
    const rows = progress?.rows ?? 0;
    if (outcome === 'retired' && rows === (progress?.delivered.count ?? 0)) return true;
    const problem = 'A write has removed files that the query was reading';
    if (rows > 0 || snapshot.generation >= MAX_SNAPSHOTS)
      throw new SpringbokError(
        'UNAVAILABLE',
        `${problem}. ${rows > 0 ? 'Discard the rows so far, and run' : 'Run'} it again`,
      );
    tell(`${problem}. The query starts again`);
    await snapshot.release();
    return true;
  }

  async *#attempt(
    spec: QuerySpec,
    isPlan: boolean,
    progress: QueryRun,
    snapshot: QuerySnapshot,
  ): AsyncGenerator<ResultItem, QueryProfile> {
    const scope = this.openScope(snapshot);
    let execution: Execution | undefined;
    let totals: ExecutionTotals | undefined;
    let reports: NamedReport[];
    try {
      const query = await spec.bind(progress.fallsBack ? withoutDaemons(scope) : scope.planContext);
      progress.query = query;
      await this.#awaitTurn(query, progress);
      const resumes = progress.rows > 0;
      execution = await this.#startExecution(scope, query, {
        onlyExplains: false,
        fallsBack: progress.fallsBack,
        resumes,
      });
      scope.fragments = execution.fragments;
      const planned = { query, execution, binder: this.#options.binder, progress };
      if ('destinationOf' in spec) await writeRows(spec as WriteSpec, planned);
      else yield* streamRows(spec, isPlan, planned);
    } finally {
      totals = await execution?.finish();
      progress.retries += totals?.retries ?? 0;
      reports = await scope.close();
    }
    return finishProfile(scope, execution, { ...progress, totals, reports }, this.#options.activity);
  }

  async #awaitTurn(query: BoundQuery, progress: QueryRun): Promise<void> {
    const { admission, signal, tell } = this.#options;
    const queuedAt = performance.now();
    progress.endTurn ??= await admission?.enter(valuesIn(query), signal, tell);
    progress.queuedMs += performance.now() - queuedAt;
  }

  async #startExecution(
    scope: QueryScope,
    query: BoundQuery,
    { onlyExplains, fallsBack, resumes }: { onlyExplains: boolean; fallsBack: boolean; resumes: boolean },
  ): Promise<Execution> {
    const { settings, tell } = this.#options;
    const lacksDaemons = !scope.hasCluster && !fallsBack && !resumes && readsHdfs(query) && (await this.#hasFallback());
    if (lacksDaemons) tell('No daemon is alive. Falling back to MapReduce');
    if (query.places.length > 0 && (settings.engine === 'mapreduce' || fallsBack || lacksDaemons)) {
      return startMapReduce(scope, query, onlyExplains);
    }
    // A query resumes when a daemon is lost, or a commit retires its files. One that reads no table runs here.
    const mayResume = (scope.hasCluster && query.places.length > 0) || scope.planContext.snapshot?.isPinned === true;
    return new MppExecution(scope, { onlyExplains, needsRowHashes: mayResume || resumes });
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
