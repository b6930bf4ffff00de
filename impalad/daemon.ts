import { rm } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import type { RecordBatch } from 'apache-arrow';
import { endingOnAbort, runAll } from '../base/concurrency.ts';
import { cancelled, Semaphore, TtlCache } from '../base/index.ts';
import { machineMemory, parseSize } from '../base/sizes.ts';
import {
  type Access,
  addScanMetrics,
  type ClientAccess,
  createReadContext,
  emptyScanMetrics,
  type FileCache,
  type FileInfo,
  type Inspection,
  inspectFile,
  isRestricted,
  openFileCache,
  type ReadContext,
  type ScanMetrics,
  storageContext,
  storageFor,
  UNRESTRICTED,
} from '../connectors/index.ts';
import { Kernel } from '../kernel/index.ts';
import { confineKernel } from './confine-kernel.ts';
import { disabledOptimizers, type Role } from './disabled-optimizers.ts';
import { privateFolders, springbokHome } from './home.ts';
import { HotTier } from './hot/hot-tier.ts';
import type { MemoryLimits } from './hot/store.ts';
import { logQueryEnd, logTaskEnd } from './operations/daemon-log.ts';
import { type Log, NO_LOG } from './operations/log.ts';
import {
  type DaemonStatus,
  HEARTBEAT_TIMEOUT_MS,
  type HotOrder,
  type HotReply,
  type QueryHeader,
  type QueryReport,
  type ScanInput,
  type StoredOutput,
  type Task,
  type Worker,
} from './protocol.ts';
import { createScratchDirectory } from './scratch-directory.ts';
import { blameDamagedSplit } from './tasks/damaged-split.ts';
import { emptyReport, QueryState } from './tasks/query-state.ts';
import type { OpenContext, ScanItem } from './tasks/select-splits.ts';
import { measureOutput, outputTable } from './tasks/stored-output.ts';
import { type RunningTask, selectOf, watchedBy } from './tasks/task-inputs.ts';

/** The kernel's own number. Fewer rows make smaller row groups. */
const MAX_PARTITIONED_ROWS = 524_288;
const BYTES_PER_PARTITIONED_ROW = 4000;

/** How many rows the kernel gathers before it deals them to partitions. With too many for its memory, it fails. */
function partitionedRowsIn(memoryBytes: number): number {
  return Math.min(MAX_PARTITIONED_ROWS, Math.ceil(memoryBytes / BYTES_PER_PARTITIONED_ROW));
}

export interface DaemonOptions {
  readonly threads?: number | undefined;
  /** A size such as `4GB`. Rows beyond it are spilled to disk. */
  readonly memory?: string | undefined;
  /** The size of the cache of remote files. */
  readonly cacheSize?: string | undefined;
  /** The part of `memory` that decoded columns may take. `0` turns the hot tier off. */
  readonly hotMemory?: string | undefined;
  /** Files that no client may read, even in an allowed folder. */
  readonly secretFiles?: readonly string[] | undefined;
}

type TaskOutcome = keyof DaemonStatus['endedTasks'];

const DEFAULT_MEMORY_SHARE = 0.8;
/** The rest is for Arrow batches on their way, and for what the kernel allocates without counting it. */
const KERNEL_MEMORY_SHARE = 0.75;
/** With less than this for each thread, the kernel fails where it should spill. */
const BYTES_PER_THREAD = 125e6;
/** Of the kernel's memory. */
const DEFAULT_HOT_SHARE = 0.5;
const DEFAULT_CACHE_SIZE = '10GB';
const PARALLEL_INSPECTIONS = 4;
/** A request that was on its way when its query was released must not bring it back. A heartbeat frees a later one. */
const RELEASE_REMEMBERED_MS = HEARTBEAT_TIMEOUT_MS;
const REMEMBERED_RELEASES = 10_000;

function hotBytesOf(size: string | undefined, kernelBytes: number): number {
  if (size === undefined) return Math.floor(DEFAULT_HOT_SHARE * kernelBytes);
  return Number.parseFloat(size) === 0 ? 0 : Math.min(kernelBytes, parseSize(size));
}

type KernelUsage = Pick<DaemonStatus['memory'], 'kernel' | 'spilled'> & Pick<DaemonStatus, 'threads'>;

const KERNEL_USAGE = `SELECT sum(memory_usage_bytes)::DOUBLE AS kernel, sum(temporary_storage_bytes)::DOUBLE AS spilled,
  current_setting('threads')::INTEGER AS threads FROM duckdb_memory()`;

/** Runs tasks: scans splits, pulls other daemons' rows, and has the kernel run each fragment over them. */
export class Daemon implements Worker {
  /** The name by which tasks refer to this daemon. */
  name = 'coordinator';
  log: Log = NO_LOG;
  readonly memoryBytes: number;
  /** Private, and removed when the daemon ends. */
  readonly scratchDirectory: string;
  /** This process's own files, which no client may read. */
  readonly closedPaths: readonly string[];
  /** The coordinator's own daemon is told of each query beforehand, and its outputs are never made again. */
  readonly #isCoordinators: boolean;
  readonly #kernel: Kernel;
  readonly #cache: FileCache;
  readonly #hot: HotTier;
  readonly #queries = new Map<string, QueryState>();
  readonly #released = new TtlCache<true>(RELEASE_REMEMBERED_MS, REMEMBERED_RELEASES);
  readonly #totals = {
    runningTasks: 0,
    endedTasks: { done: 0, stopped: 0, failed: 0 },
    scan: emptyScanMetrics(),
    bytesReceived: 0,
  };
  #confinedTo: Access = UNRESTRICTED;

  private constructor(
    kernel: Kernel,
    cache: FileCache,
    scratchDirectory: string,
    { memoryBytes, ...limits }: MemoryLimits & { readonly memoryBytes: number },
    isCoordinators: boolean,
    secretFiles: readonly string[] = [],
  ) {
    this.closedPaths = [...privateFolders(), scratchDirectory, ...secretFiles].map((path) => resolve(path));
    this.#isCoordinators = isCoordinators;
    this.memoryBytes = memoryBytes;
    this.#kernel = kernel;
    this.#cache = cache;
    this.scratchDirectory = scratchDirectory;
    this.#hot = new HotTier(limits, {
      kernel,
      log: (message, entry) => this.log(message, entry),
      openContext: (query, signal, dataNode) => this.#readContext(query, signal, dataNode),
    });
  }

  /** `cacheName` picks one of this user's caches, so that a restarted daemon finds its own again. */
  static async start(cacheName: string, options: DaemonOptions, role: Role = 'member'): Promise<Daemon> {
    const capacityBytes = parseSize(options.cacheSize ?? DEFAULT_CACHE_SIZE);
    const memoryBytes = options.memory ? parseSize(options.memory) : Math.floor(DEFAULT_MEMORY_SHARE * machineMemory());
    const kernelBytes = Math.floor(KERNEL_MEMORY_SHARE * memoryBytes);
    const hotBytes = hotBytesOf(options.hotMemory, kernelBytes);
    const scratchDirectory = await createScratchDirectory(springbokHome());
    const kernel = await Kernel.open({
      threads:
        options.threads ?? Math.max(1, Math.min(availableParallelism(), Math.floor(memoryBytes / BYTES_PER_THREAD))),
      memoryLimit: `${kernelBytes}B`,
      spillDirectory: join(scratchDirectory, 'spill'),
      settings: {
        disabled_optimizers: disabledOptimizers(role).join(),
        partitioned_write_flush_threshold: String(partitionedRowsIn(memoryBytes)),
      },
    });
    const cache = openFileCache({ directory: join(springbokHome(), 'cache', cacheName), capacityBytes });
    return new Daemon(
      kernel,
      cache,
      scratchDirectory,
      { memoryBytes, kernelBytes, hotBytes },
      role === 'coordinator',
      options.secretFiles,
    );
  }

  /** Closes the files outside `access` to the kernel and to `sees`, for good. */
  async confine(access: ClientAccess): Promise<void> {
    if (isRestricted(this.#confinedTo)) return;
    this.#confinedTo = access;
    await confineKernel(this.#kernel, [...access.allow, this.scratchDirectory, join(springbokHome(), 'cache')]);
  }

  /** The coordinator's own daemon works only between this call and `release`. Others begin at a query's first request. */
  beginQuery(queryId: string): QueryState {
    const state = new QueryState();
    this.#queries.set(queryId, state);
    this.#hot.setBusy(true);
    return state;
  }

  /** Lends the kernel and the cache for one piece of a query's work. `cleanUp` must be called. */
  openContext(query: QueryHeader, signal: AbortSignal, dataNode?: string, metrics?: ScanMetrics): OpenContext {
    const state = this.#stateOf(query.id);
    state.statementId = query.statementId;
    const task = state.beginTask(signal);
    const { context, cleanUp } = this.#readContext(query, task.signal, dataNode, metrics ?? state.costs.scan);
    return { context, cleanUp: () => cleanUp().finally(task.end) };
  }

  lendHot(query: QueryHeader, input: ScanInput, context: ReadContext): readonly ScanItem[] {
    return this.#hot.lend(query, input, context);
  }

  keep(query: QueryHeader, order: HotOrder): Promise<HotReply> {
    return this.#hot.keep(query, order);
  }

  async store(query: QueryHeader, task: Task, signal: AbortSignal): Promise<StoredOutput> {
    const state = this.#stateOf(query.id);
    const startedAt = performance.now();
    const table = outputTable(query.id, task);
    const running = this.#beginTask(query, task, signal);
    let outcome: TaskOutcome = 'done';
    let failure: unknown;
    try {
      const { statement } = running.open.context;
      const select = await selectOf(running);
      state.tables.push(table);
      const rows = await this.#kernel.run(`CREATE TABLE ${table} AS ${select}`, statement);
      const work = state.workOf(task.fragment);
      work.rows += rows;
      work.elapsedMs += performance.now() - startedAt;
      running.record.rows = rows;
      const doubt = this.#isCoordinators ? 'nothing' : task.isRepeatable ? 'floats' : 'anything';
      return await measureOutput(this.#kernel, table, rows, doubt, { ...statement, watch: undefined });
    } catch (error) {
      [outcome, failure] = ['failed', error];
      throw await blameDamagedSplit(error, task, () => this.openContext(query, signal));
    } finally {
      await this.#endTask(running, outcome, failure);
    }
  }

  async *stream(query: QueryHeader, task: Task, lossless: boolean, signal: AbortSignal): AsyncGenerator<RecordBatch> {
    const running = this.#beginTask(query, task, signal);
    // The query's release waits for this task, whose reader may be frozen.
    yield* endingOnAbort(this.#batchesOf(running, lossless, signal), running.open.context.signal);
  }

  async *#batchesOf(running: RunningTask, lossless: boolean, signal: AbortSignal): AsyncGenerator<RecordBatch> {
    const { query, task } = running;
    const work = this.#stateOf(query.id).workOf(task.fragment);
    const startedAt = performance.now();
    let outcome: TaskOutcome = 'stopped';
    let failure: unknown;
    try {
      const select = await selectOf(running);
      for await (const batch of this.#kernel.stream(select, { ...running.open.context.statement, lossless })) {
        if (!task.readsOutput) work.rows += batch.numRows;
        work.bytesSent += batch.data.byteLength;
        running.record.rows += batch.numRows;
        yield batch;
      }
      outcome = 'done';
    } catch (error) {
      [outcome, failure] = ['failed', error];
      throw await blameDamagedSplit(error, task, () => this.openContext(query, signal));
    } finally {
      if (!task.readsOutput) work.elapsedMs += performance.now() - startedAt;
      await this.#endTask(running, outcome, failure);
    }
  }

  inspect(query: QueryHeader, inspections: readonly Inspection[], signal: AbortSignal): Promise<unknown[]> {
    const slots = new Semaphore(PARALLEL_INSPECTIONS);
    return runAll(inspections, signal, (inspection, jobSignal) =>
      slots.run(async () => {
        const { context, cleanUp } = this.openContext(query, jobSignal);
        return inspectFile(inspection, context).finally(cleanUp);
      }),
    );
  }

  async sees(files: readonly FileInfo[], signal: AbortSignal): Promise<boolean> {
    const context = storageContext(signal, this.#confinedTo);
    const matches = files.map(async ({ location, identity }) => {
      const entry = await (await storageFor(location)).stat(location, context).catch(() => undefined);
      return entry?.identity === identity;
    });
    return (await Promise.all(matches)).every(Boolean);
  }

  async release(queryId: string, _signal?: AbortSignal, mayReturn = false): Promise<QueryReport> {
    if (!this.#isCoordinators && !mayReturn) this.#released.set(queryId, true);
    const state = this.#queries.get(queryId);
    if (!state) return emptyReport();
    await state.stopTasks();
    for (const table of state.tables.splice(0)) await this.#kernel.run(`DROP TABLE IF EXISTS ${table}`);
    const report = state.report(true);
    if (this.#queries.delete(queryId)) {
      this.#hot.setBusy(this.#queries.size > 0);
      addScanMetrics(this.#totals.scan, report.scan);
      this.#totals.bytesReceived += report.bytesReceived;
      logQueryEnd(this.log, state.statementId, report);
    }
    return report;
  }

  async peek(queryId: string, withRuns: boolean): Promise<QueryReport> {
    return this.#queries.get(queryId)?.report(withRuns) ?? emptyReport();
  }

  async status(): Promise<DaemonStatus> {
    const [{ threads, ...kernel }] = (await this.#kernel.rows<KernelUsage>(KERNEL_USAGE)) as [KernelUsage];
    return {
      ...structuredClone(this.#totals),
      memory: { limit: this.memoryBytes, resident: process.memoryUsage.rss(), ...kernel },
      cache: { capacity: this.#cache.capacityBytes, used: this.#cache.usedBytes },
      hot: await this.#hot.status(),
      threads,
      queries: this.#queries.size,
    };
  }

  get queryIds(): string[] {
    return [...this.#queries.keys()];
  }

  async releaseAll(): Promise<void> {
    await Promise.all(this.queryIds.map((id) => this.release(id)));
  }

  async close(): Promise<void> {
    await this.releaseAll();
    await this.#hot.close();
    await Promise.all([this.#cache.close(), this.#kernel.close()]);
    await rm(this.scratchDirectory, { recursive: true, force: true });
  }

  #readContext(
    { settings, access }: QueryHeader,
    signal: AbortSignal,
    dataNode?: string,
    metrics?: ScanMetrics,
  ): OpenContext {
    const [kernel, cache, scratchDirectory] = [this.#kernel, this.#cache, this.scratchDirectory];
    return createReadContext({ kernel, cache, scratchDirectory, signal, settings, access, dataNode, metrics });
  }

  #stateOf(queryId: string): QueryState {
    const state = this.#queries.get(queryId);
    if (state) return state;
    if (this.#isCoordinators || this.#released.get(queryId)) throw cancelled();
    return this.beginQuery(queryId);
  }

  /** The caller must call `#endTask`. */
  #beginTask(query: QueryHeader, task: Task, signal: AbortSignal): RunningTask {
    const state = this.#stateOf(query.id);
    const { context, cleanUp } = this.openContext(query, signal);
    const record = state.record(task);
    const statement = watchedBy(record.gauge, query, context.statement);
    this.#totals.runningTasks++;
    const open = { context: { ...context, statement }, cleanUp };
    return { host: this, query, task, costs: state.costs, record, open };
  }

  #endTask({ query, record, open }: RunningTask, outcome: TaskOutcome, failure: unknown): Promise<void> {
    const ending = outcome === 'failed' && open.context.signal.aborted ? 'stopped' : outcome;
    record.end(ending);
    logTaskEnd(this.log, query.statementId, record.run, failure);
    this.#totals.runningTasks--;
    this.#totals.endedTasks[ending]++;
    return open.cleanUp();
  }
}
