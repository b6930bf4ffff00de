import { abortScope } from '../../base/concurrency.ts';
import { deferred, sumBy, throwIfCancelled } from '../../base/index.ts';
import { addScanMetrics, emptyScanMetrics, sumOfBytes } from '../../connectors/index.ts';
import { type FragmentWork, type QueryReport, type ScanProgress, type Task, wallClock } from '../protocol.ts';
import { TaskRecord } from './work-record.ts';

export function emptyReport(): QueryReport {
  const progress = { splitsDone: 0, rowsScanned: 0, bytesRead: 0 };
  const scan = emptyScanMetrics();
  return { cpuMs: 0, rowsReceived: 0, bytesReceived: 0, scan, fragments: {}, progress, runs: [], madeAt: wallClock() };
}

/** One query's running tasks, stored outputs and costs on one daemon. */
export class QueryState {
  /** `costs.scan` is what was read outside any task's splits, as for inferring a schema. */
  readonly costs = emptyReport();
  statementId: string | undefined;
  readonly tables: string[] = [];
  readonly #cpuAtStart = process.cpuUsage();
  readonly #released = abortScope();
  readonly #tasks = new Set<Promise<void>>();
  readonly #records: TaskRecord[] = [];

  /** The task's signal is also aborted by the query's release, which waits for `end`. */
  beginTask(signal: AbortSignal): { readonly signal: AbortSignal; end(): void } {
    throwIfCancelled(this.#released.signal);
    const scope = abortScope(signal, this.#released.signal);
    const ended = deferred();
    this.#tasks.add(ended.promise);
    return {
      signal: scope.signal,
      end: (): void => {
        scope.detach();
        this.#tasks.delete(ended.promise);
        ended.resolve();
      },
    };
  }

  record(task: Task): TaskRecord {
    const record = new TaskRecord(task);
    if (!task.readsOutput) this.#records.push(record);
    return record;
  }

  workOf(fragment: number): FragmentWork {
    this.costs.fragments[fragment] ??= { rows: 0, bytesSent: 0, elapsedMs: 0 };
    return this.costs.fragments[fragment];
  }

  async stopTasks(): Promise<void> {
    this.#released.abort();
    await Promise.all(this.#tasks);
  }

  report(withRuns: boolean): QueryReport {
    const { user, system } = process.cpuUsage(this.#cpuAtStart);
    const scans = this.#records.flatMap(({ scans }) => scans.map(([, scanned]) => scanned));
    const scan = emptyScanMetrics();
    for (const metrics of [this.costs.scan, ...scans.map(({ metrics }) => metrics)]) addScanMetrics(scan, metrics);
    const parts = scans.map(({ progress }) => progress);
    const total = (key: keyof ScanProgress): number => sumBy(parts, (part) => part[key]);
    const progress = {
      splitsDone: total('splitsDone'),
      rowsScanned: total('rowsScanned'),
      bytesRead: total('bytesRead') + sumOfBytes(this.costs.scan),
    };
    const runs = withRuns ? this.#records.map(({ run }) => run) : [];
    return { ...this.costs, cpuMs: (user + system) / 1000, scan, progress, runs, madeAt: wallClock() };
  }
}
