import type { RecordBatch } from 'apache-arrow';
import { type AbortScope, abortScope, Semaphore, sumBy } from '../../../base/index.ts';
import type { ScanPlan, SinkReport } from '../../../connectors/index.ts';
import { type Pull, readRowsFile, type StoredOutput, type Task } from '../../../impalad/index.ts';
import { pullsOf } from '../../planner/fragments/exchanges.ts';
import type { Fragment, ScanTask, StoreNeed } from '../../planner/fragments/relation.ts';
import { isRepeatable } from '../../planner/fragments/repeatable.ts';
import type { Site } from '../../planner/plan.ts';
import { outputsOf } from '../../planner/plan-tree.ts';
import type { Settings } from '../../settings.ts';
import type { BoundQuery } from '../../sql/bound-query.ts';
import { Execution, type ExecutionTotals, rowsOf } from '../execution.ts';
import type { QueryScope } from '../query-scope.ts';
import type { HadoopSettings } from './hadoop/settings.ts';
import { JobRunner } from './job-runner.ts';
import { dealSplits, sitesFor } from './sites.ts';
import { Stages } from './stages.ts';
import { buildWork } from './work-builder.ts';

const GUESSED_VALUE_BYTES = 8;

/** Runs fragments as Hadoop jobs, with files on HDFS between them. A job takes seconds to start, so it makes few. */
export class MapReduceExecution extends Execution {
  readonly engine = 'mapreduce';
  readonly needsRowHashes = false;
  readonly settings: Settings;
  readonly daemons: readonly Site[];
  readonly #smallBytes: number;
  readonly #abort: AbortScope;
  readonly #jobs: JobRunner;
  readonly #stages: Stages;
  /** The planner may ask for two things at once that need the same job. */
  readonly #turns = new Semaphore(1);

  constructor(scope: QueryScope, query: BoundQuery, hadoop: HadoopSettings, onlyExplains: boolean) {
    super(scope, onlyExplains);
    const { coordinator, settings } = scope.options;
    this.daemons = sitesFor(query, hadoop.minTasks);
    // Two tasks read a shuffled side whole anyway, and a broadcast spares the other side its job.
    const copies = this.daemons.length === 2 && settings.joinDistribution === 'auto';
    this.settings = { ...settings, runtimeFilters: false, ...(copies && { joinDistribution: 'broadcast' }) };
    this.#smallBytes = hadoop.smallBytes;
    this.#abort = abortScope(scope.signal);
    this.#jobs = new JobRunner(scope, hadoop);
    this.#stages = new Stages(this.fragments, coordinator.address, this.#jobs, hadoop.smallBytes, this.#abort.signal);
  }

  async placeSplits({ splits, staysOnCoordinator }: ScanPlan): Promise<ScanTask[]> {
    const isLocal = staysOnCoordinator || splits.some(({ localFile }) => localFile);
    return dealSplits(splits, isLocal ? [this.coordinator] : this.daemons);
  }

  async store(fragment: Fragment, estimatedRows: number, needs?: StoreNeed): Promise<StoredOutput[] | undefined> {
    if (this.onlyExplains) return undefined;
    return this.#turns.run(async () => {
      if (await this.#mayPutOff(fragment, estimatedRows, needs)) return this.#estimate(fragment, estimatedRows);
      return (await this.#stages.write(fragment.id)).flatMap(({ stored }) => stored ?? []);
    });
  }

  /** The planner's samples hold only hashes, counts and sort keys, so no time zone bears on them. */
  async fetchRows<Row>(pulls: readonly Pull[]): Promise<Row[]> {
    return this.onlyExplains ? [] : rowsOf(this.#batchesOf(pulls));
  }

  write(pulls: readonly Pull[]): Promise<SinkReport[]> {
    return this.fetchRows(pulls);
  }

  results(fragment: Fragment): AsyncIterable<RecordBatch> {
    return this.#batchesOf(pullsOf(fragment));
  }

  async finish(): Promise<ExecutionTotals> {
    this.#abort.abort();
    this.#abort.detach();
    await this.#turns.run(() => this.#jobs.close());
    return { retries: this.#jobs.retries, rowsPulled: this.rowsPulled, reports: this.#jobs.reports };
  }

  /** A fragment that is put off is computed by each task that reads it. */
  async #mayPutOff(fragment: Fragment, estimatedRows: number, needs?: StoreNeed): Promise<boolean> {
    if (needs === 'counts' || fragment.sites.includes(this.coordinator)) return false;
    const works = await this.#stages.prepare(pullsOf(fragment), 'stored');
    // A query with collations has one last task that reads all that was stored, so the fragment runs only once.
    if (needs === 'collations') return true;
    const inputBytes = sumBy(works, (work) => work.inputBytes);
    const outputBytes = estimatedRows * outputsOf(fragment.plan).length * GUESSED_VALUE_BYTES;
    const isSmall = Math.max(inputBytes, outputBytes) < this.#smallBytes;
    return isSmall && works.some(({ scans }) => scans) && isRepeatable(fragment);
  }

  async #estimate(fragment: Fragment, estimatedRows: number): Promise<StoredOutput[]> {
    const { tables, outputs } = buildWork([(pullsOf(fragment)[0] as Pull).task], 'stored', this.#stages, true);
    const empty = (await this.#storeHere([...tables, ...outputs])) as StoredOutput;
    const rows = Math.ceil(estimatedRows / fragment.sites.length) || 1;
    return fragment.sites.map(() => ({ ...empty, rows, isEstimated: true }));
  }

  /** Gives the last task's output. */
  async #storeHere(tasks: readonly Task[]): Promise<StoredOutput | undefined> {
    let output: StoredOutput | undefined;
    for (const task of tasks) output = await this.coordinator.worker.store(this.scope.header, task, this.#abort.signal);
    return output;
  }

  async *#batchesOf(pulls: readonly Pull[]): AsyncGenerator<RecordBatch> {
    const { signal } = this.#abort;
    const works = await this.#turns.run(() => this.#stages.prepare(pulls, 'result'));
    if (this.#stages.staysHere(pulls, works).every(Boolean)) {
      for (const { tables, outputs } of works) {
        await this.#storeHere(tables);
        for (const task of outputs) yield* this.coordinator.worker.stream(this.scope.header, task, false, signal);
      }
      return;
    }
    for (const { file } of await this.#turns.run(() => this.#stages.runPrepared(pulls, works))) {
      for await (const batch of readRowsFile(file, signal)) {
        this.rowsPulled += batch.numRows;
        yield batch;
      }
    }
  }
}
