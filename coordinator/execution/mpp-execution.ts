import type { RecordBatch } from 'apache-arrow';
import { concatenate, runAll } from '../../base/index.ts';
import type { ScanPlan, SinkReport } from '../../connectors/index.ts';
import type { Pull, QueryHeader, StoredOutput } from '../../impalad/index.ts';
import { pullsOf } from '../planner/fragments/exchanges.ts';
import type { Fragment, HotScans, ScanTask } from '../planner/fragments/relation.ts';
import { rerunsAlike } from '../planner/fragments/repeatable.ts';
import type { Settings } from '../settings.ts';
import type { Member } from './cluster.ts';
import type { DeliveredRows } from './delivered-rows.ts';
import { TaskAttempt } from './dispatcher.ts';
import { Execution, type ExecutionTotals, rowsOf } from './execution.ts';
import type { QueryScope } from './query-scope.ts';
import { resumeResult } from './resume-result.ts';

type Batches = AsyncGenerator<RecordBatch>;
/** An item without a batch marks the end of the task at that position. */
type TaggedBatch = { readonly position: number; readonly batch?: RecordBatch };

/** Runs fragments on the daemons. */
export class MppExecution extends Execution {
  readonly engine = 'mpp';
  readonly settings: Settings;
  readonly daemons: readonly Member[];
  readonly isBusy: boolean;
  readonly home: Member | undefined;
  readonly needsRowHashes: boolean;
  readonly hot: HotScans | undefined;

  constructor(scope: QueryScope, onlyExplains: boolean, needsRowHashes: boolean) {
    super(scope, onlyExplains);
    this.needsRowHashes = needsRowHashes;
    this.settings = scope.options.settings;
    this.daemons = scope.daemons;
    if (this.settings.hotTier) this.hot = onlyExplains ? scope.hotOrders.unnoted() : scope.hotOrders;
    const { cluster } = scope.options;
    this.isBusy = cluster.runningQueries > scope.daemons.length;
    this.home = this.isBusy ? cluster.takeTurn(scope.daemons) : scope.daemons[0];
  }

  async store(fragment: Fragment): Promise<StoredOutput[] | undefined> {
    if (this.onlyExplains) return undefined;
    const isRepeatable = rerunsAlike(fragment);
    return runAll(pullsOf(fragment), this.scope.signal, ({ from, task }, signal) =>
      this.scope.dispatcher.store({ from, task: { ...task, isRepeatable } }, signal),
    );
  }

  async fetchRows<Row>(pulls: readonly Pull[]): Promise<Row[]> {
    if (this.onlyExplains) return [];
    // Other zones print old instants with an offset that has lost its seconds.
    return this.#fetch(pulls, { ...this.scope.header, settings: { TimeZone: 'UTC' } });
  }

  write(pulls: readonly Pull[]): Promise<SinkReport[]> {
    return this.#fetch(pulls, this.scope.header);
  }

  async #fetch<Row>(pulls: readonly Pull[], header: QueryHeader): Promise<Row[]> {
    const { dispatcher } = this.scope;
    const rows = await runAll(pulls, this.scope.signal, (pull, signal) =>
      dispatcher.retrying(signal, (attempt) => rowsOf<Row>(this.#stream(pull, attempt, signal, header))),
    );
    return rows.flat();
  }

  placeSplits(scan: ScanPlan, keepsOrder: boolean): Promise<ScanTask[]> {
    return this.scope.placement.placeSplits(scan, keepsOrder);
  }

  /** The rows go from their daemons to the client without entering the kernel here, unless a task has to resume. */
  async *results(fragment: Fragment, delivered: DeliveredRows): Batches {
    const { dispatcher, signal } = this.scope;
    const pulls = pullsOf(fragment);
    if (delivered.count > 0) return yield* this.#deliver(resumeResult(this.scope, pulls, delivered, 0), delivered);

    let current = { position: 0, start: 0, hasRows: false };
    const attempts = pulls.map(() => new TaskAttempt());
    const attemptAt = (position: number): TaskAttempt => attempts[position] as TaskAttempt;
    while (current.position < pulls.length) {
      const streams = pulls
        .slice(current.position)
        .map((pull) => (pullSignal: AbortSignal) => this.#tagged(pull, attemptAt(pull.task.partition), pullSignal));
      try {
        for await (const { position, batch } of concatenate(streams, () => new Set(fragment.sites).size, signal)) {
          if (!batch) current = { position: position + 1, start: delivered.count, hasRows: false };
          else yield this.needsRowHashes ? await delivered.add(batch) : batch;
          if (batch?.numRows) current.hasRows = true;
        }
      } catch (error) {
        if (current.hasRows && !this.needsRowHashes) throw error;
        await dispatcher.recover(error, attemptAt(current.position), signal);
        if (!current.hasRows) continue;
        const broken = pulls.slice(current.position, current.position + 1);
        yield* this.#deliver(resumeResult(this.scope, broken, delivered, current.start), delivered);
        current = { position: current.position + 1, start: delivered.count, hasRows: false };
      }
    }
  }

  async finish(): Promise<ExecutionTotals> {
    await this.scope.hotOrders.finish();
    return { retries: this.scope.dispatcher.retries, rowsPulled: this.rowsPulled };
  }

  async *#tagged(pull: Pull, attempt: TaskAttempt, signal: AbortSignal): AsyncGenerator<TaggedBatch> {
    const position = pull.task.partition;
    const isOnlyTask = this.fragments.length === 1 && this.fragments[0]?.sites.length === 1;
    for await (const batch of this.#stream(pull, attempt, signal, undefined, isOnlyTask)) yield { position, batch };
    yield { position };
  }

  async *#stream(
    pull: Pull,
    attempt: TaskAttempt,
    signal: AbortSignal,
    header?: QueryHeader,
    isOnlyTask = false,
  ): Batches {
    for await (const batch of this.scope.dispatcher.stream(pull, attempt, signal, header, isOnlyTask)) {
      if (pull.from !== this.coordinator.address) this.rowsPulled += batch.numRows;
      yield batch;
    }
  }

  async *#deliver(batches: AsyncIterable<RecordBatch>, delivered: DeliveredRows): Batches {
    for await (const batch of batches) yield await delivered.add(batch);
  }
}
