import type { RecordBatch } from 'apache-arrow';
import { type AbortScope, abortScope, Semaphore } from '../../../base/index.ts';
import type { PlanContext, ScanPlan, SinkReport } from '../../../connectors/index.ts';
import { type Pull, readRowsFile, type StoredOutput, type Task } from '../../../impalad/index.ts';
import { batchToRows } from '../../../kernel/index.ts';
import { pullsOf } from '../../planner/fragments/exchanges.ts';
import type { Fragment, ScanTask, StoreRequest } from '../../planner/fragments/relation.ts';
import { isRepeatable } from '../../planner/fragments/repeatable.ts';
import type { Site } from '../../planner/plan.ts';
import { outputsOf } from '../../planner/plan-tree.ts';
import type { Settings } from '../../settings.ts';
import type { BoundQuery } from '../../sql/bound-query.ts';
import type { Execution, ExecutionTotals } from '../execution.ts';
import type { QueryScope } from '../query-scope.ts';
import type { OwnMember } from '../scope-options.ts';
import type { HadoopSettings } from './hadoop/settings.ts';
import { JobRunner } from './job-runner.ts';
import { dealSplits, sitesFor } from './sites.ts';
import { Stages } from './stages.ts';
import { buildWork } from './work-builder.ts';

const GUESSED_VALUE_BYTES = 8;

/** Runs fragments as Hadoop jobs, with files on HDFS between them. A job takes seconds to start, so it makes few. */
export class MapReduceExecution implements Execution {
  readonly engine = 'mapreduce';
  readonly needsRowHashes = false;
  readonly fragments: Fragment[] = [];
  readonly settings: Settings;
  readonly daemons: readonly Site[];
  readonly coordinator: OwnMember;
  readonly planContext: PlanContext;
  readonly #scope: QueryScope;
  readonly #smallBytes: number;
  readonly #onlyExplains: boolean;
  readonly #abort: AbortScope;
  readonly #jobs: JobRunner;
  readonly #stages: Stages;
  /** The planner may ask for two things at once that need the same job. */
  readonly #turns = new Semaphore(1);
  #rowsPulled = 0;

  constructor(scope: QueryScope, query: BoundQuery, hadoop: HadoopSettings, onlyExplains: boolean) {
    const { coordinator, settings } = scope.options;
    this.daemons = sitesFor(query, hadoop.minTasks);
    // Two tasks read a shuffled side whole anyway, and a broadcast spares the other side its job.
    const copies = this.daemons.length === 2 && settings.joinDistribution === 'auto';
    this.settings = { ...settings, runtimeFilters: false, ...(copies && { joinDistribution: 'broadcast' }) };
    this.coordinator = coordinator;
    this.planContext = scope.planContext;
    this.#scope = scope;
    this.#smallBytes = hadoop.smallBytes;
    this.#onlyExplains = onlyExplains;
    this.#abort = abortScope(scope.signal);
    this.#jobs = new JobRunner(scope, hadoop);
    this.#stages = new Stages(this.fragments, coordinator.address, this.#jobs, hadoop.smallBytes, this.#abort.signal);
  }

  addFragment(draft: Omit<Fragment, 'id'>): Fragment {
    return this.fragments[this.fragments.push({ ...draft, id: this.fragments.length + 1 }) - 1] as Fragment;
  }

  async placeSplits({ splits, staysOnCoordinator }: ScanPlan): Promise<ScanTask[]> {
    const isLocal = staysOnCoordinator || splits.some(({ localFile }) => localFile);
    return dealSplits(splits, isLocal ? [this.coordinator] : this.daemons);
  }

  async store(fragment: Fragment, request: StoreRequest): Promise<StoredOutput[] | undefined> {
    if (this.#onlyExplains) return undefined;
    return this.#turns.run(async () => {
      if (await this.#mayPutOff(fragment, request)) return this.#estimate(fragment, request);
      return (await this.#stages.write(fragment.id)).flatMap(({ stored }) => stored ?? []);
    });
  }

  /** The planner's samples hold only hashes, counts and sort keys, so no time zone bears on them. */
  async fetchRows<Row>(pulls: readonly Pull[]): Promise<Row[]> {
    if (this.#onlyExplains) return [];
    const rows = [];
    for await (const batch of this.#rowsOf(pulls)) rows.push(batchToRows(batch));
    return rows.flat() as Row[];
  }

  write(pulls: readonly Pull[]): Promise<SinkReport[]> {
    return this.fetchRows(pulls);
  }

  results(fragment: Fragment): AsyncIterable<RecordBatch> {
    return this.#rowsOf(pullsOf(fragment));
  }

  async finish(): Promise<ExecutionTotals> {
    this.#abort.abort();
    this.#abort.detach();
    await this.#turns.run(() => this.#jobs.close());
    return { retries: this.#jobs.retries, rowsPulled: this.#rowsPulled, reports: this.#jobs.reports };
  }

  /** A fragment that is put off is computed by each task that reads it. */
  async #mayPutOff(fragment: Fragment, { estimatedRows, needs }: StoreRequest): Promise<boolean> {
    if (needs === 'counts' || fragment.sites.includes(this.coordinator)) return false;
    const works = await this.#stages.prepare(pullsOf(fragment), 'stored');
    // Such a query has one last task that reads all it has stored, so this runs once whatever it holds.
    if (needs === 'collations') return true;
    const inputBytes = works.reduce((sum, work) => sum + work.inputBytes, 0);
    const outputBytes = estimatedRows * outputsOf(fragment.plan).length * GUESSED_VALUE_BYTES;
    const isSmall = Math.max(inputBytes, outputBytes) < this.#smallBytes;
    return isSmall && works.some(({ scans }) => scans) && isRepeatable(fragment);
  }

  async #estimate(fragment: Fragment, { estimatedRows }: StoreRequest): Promise<StoredOutput[]> {
    const { tables, outputs } = buildWork([(pullsOf(fragment)[0] as Pull).task], 'stored', this.#stages, true);
    const empty = (await this.#storeHere([...tables, ...outputs])) as StoredOutput;
    return fragment.sites.map(() => ({
      ...empty,
      rows: Math.ceil(estimatedRows / fragment.sites.length) || 1,
      isEstimated: true,
    }));
  }

  /** Gives the last one's output. */
  async #storeHere(tasks: readonly Task[]): Promise<StoredOutput | undefined> {
    let output: StoredOutput | undefined;
    for (const task of tasks)
      output = await this.coordinator.worker.store(this.#scope.header, task, this.#abort.signal);
    return output;
  }

  async *#rowsOf(pulls: readonly Pull[]): AsyncGenerator<RecordBatch> {
    const { signal } = this.#abort;
    const works = await this.#turns.run(() => this.#stages.prepare(pulls, 'result'));
    if (this.#stages.staysHere(pulls, works).every(Boolean)) {
      for (const { tables, outputs } of works) {
        await this.#storeHere(tables);
        for (const task of outputs) yield* this.coordinator.worker.stream(this.#scope.header, task, false, signal);
      }
      return;
    }
    for (const { file } of await this.#turns.run(() => this.#stages.runPrepared(pulls, works))) {
      for await (const batch of readRowsFile(file, signal)) {
        this.#rowsPulled += batch.numRows;
        yield batch;
      }
    }
  }
}
