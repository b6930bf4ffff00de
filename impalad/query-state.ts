import { emptyScanMetrics } from '../connectors/scan-metrics.ts';
import { throwIfCancelled } from '../kernel/index.ts';
import { abortScope } from './concurrency.ts';
import type { FragmentWork, QueryReport } from './protocol.ts';

export function emptyReport(): QueryReport {
  return { cpuMs: 0, rowsReceived: 0, bytesReceived: 0, scan: emptyScanMetrics(), fragments: {} };
}

/** One query's running tasks, stored outputs and costs on one daemon. */
export class QueryState {
  readonly report = emptyReport();
  readonly tables: string[] = [];
  readonly #cpuAtStart = process.cpuUsage();
  readonly #released = abortScope();
  readonly #tasks = new Set<Promise<void>>();

  /** The task's signal is also aborted by the query's release, which waits for `end`. */
  beginTask(signal: AbortSignal): { readonly signal: AbortSignal; end(): void } {
    throwIfCancelled(this.#released.signal);
    const scope = abortScope(signal, this.#released.signal);
    let markEnded = (): void => undefined;
    const ended = new Promise<void>((resolve) => {
      markEnded = resolve;
    });
    this.#tasks.add(ended);
    return {
      signal: scope.signal,
      end: (): void => {
        scope.detach();
        this.#tasks.delete(ended);
        markEnded();
      },
    };
  }

  workOf(fragment: number): FragmentWork {
    this.report.fragments[fragment] ??= { rows: 0, bytesSent: 0, elapsedMs: 0 };
    return this.report.fragments[fragment];
  }

  async stopTasks(): Promise<void> {
    this.#released.abort();
    await Promise.all(this.#tasks);
    const { user, system } = process.cpuUsage(this.#cpuAtStart);
    this.report.cpuMs = (user + system) / 1000;
  }
}
