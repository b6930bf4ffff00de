import { sumBy } from '../../base/index.ts';
import { emptyScanMetrics, type ReadContext, sumOfBytes } from '../../connectors/index.ts';
import { type InputWork, type ScanProgress, type Task, type TaskRun, wallClock } from '../protocol.ts';

/** How far the kernel is with some statements, from 0 to 1. It never goes back. */
export class Gauge {
  #readers: Array<() => number> = [];
  #most = 0;

  readonly watch = (shareDone: () => number): void => void this.#readers.push(shareDone);

  get share(): number {
    this.#most = Math.max(this.#most, ...this.#readers.map((read) => read()));
    return this.#most;
  }

  finish(): void {
    this.#readers = [];
    this.#most = 1;
  }
}

/** Splits that one kernel statement reads. */
export class ScanRecord {
  readonly metrics = emptyScanMetrics();
  splits: number;
  readonly #gauge: Gauge;
  readonly #buffers: Array<{ readonly rowCount: number }> = [];

  constructor(splits: number, gauge: Gauge) {
    this.splits = splits;
    this.#gauge = gauge;
  }

  /** The context for the scan's connector, which counts rows as they are decoded. */
  observe(context: ReadContext): ReadContext {
    const counted = <T extends { readonly rowCount: number }>(buffer: T): T => {
      this.#buffers.push(buffer);
      return buffer;
    };
    return {
      ...context,
      createRowBuffer: (columns) => counted(context.createRowBuffer(columns)),
      createBatchStream: (source) => counted(context.createBatchStream(source)),
    };
  }

  /** What the kernel reads from a file by itself is counted whole when it is opened, so only a share of it is done. */
  get progress(): ScanProgress {
    const { share } = this.#gauge;
    const { rowsScanned, bytesRead } = this.metrics;
    const decoded = sumBy(this.#buffers, ({ rowCount }) => rowCount);
    const inPlace = sumBy(Object.values(bytesRead), ({ cached }) => cached) + (bytesRead.local?.local ?? 0);
    return {
      splitsDone: Math.floor(share * this.splits),
      rowsScanned: Math.min(rowsScanned, Math.max(decoded, Math.floor(share * rowsScanned))),
      bytesRead: sumOfBytes(this.metrics) - Math.ceil((1 - share) * inPlace),
    };
  }
}

/** One run of a task on this daemon. Its inputs go by their positions in the task's SQL. */
export class TaskRecord {
  readonly gauge = new Gauge();
  readonly scans: Array<readonly [position: number, scanned: ScanRecord]> = [];
  rows = 0;
  readonly #task: Pick<Task, 'fragment' | 'partition'>;
  readonly #received = new Map<number, InputWork>();
  readonly #startedAt = wallClock();
  #end: { readonly at: number; readonly outcome: TaskRun['outcome'] } | undefined;

  constructor({ fragment, partition }: Task) {
    this.#task = { fragment, partition };
  }

  addScan(position: number, splits: number, gauge = this.gauge): ScanRecord {
    const scanned = new ScanRecord(splits, gauge);
    this.scans.push([position, scanned]);
    return scanned;
  }

  /** For counting what an exchange takes from other processes. */
  receivedAt(position: number): InputWork {
    const work = { rows: 0, bytes: 0 };
    this.#received.set(position, work);
    return work;
  }

  end(outcome: TaskRun['outcome']): void {
    if (outcome === 'done') this.gauge.finish();
    this.#end = { at: wallClock(), outcome };
  }

  get run(): TaskRun {
    const inputs: Record<number, InputWork> = Object.fromEntries(this.#received);
    for (const [position, { metrics }] of this.scans) {
      const { rows = 0, bytes = 0, rowsHot = 0 } = inputs[position] ?? {};
      inputs[position] = {
        rows: rows + metrics.rowsScanned,
        bytes: bytes + sumOfBytes(metrics),
        rowsHot: rowsHot + metrics.rowsHot,
      };
    }
    const { at = wallClock(), outcome = 'running' } = this.#end ?? {};
    const startedAt = this.#startedAt;
    return { ...this.#task, startedAt, elapsedMs: at - startedAt, rows: this.rows, outcome, inputs };
  }
}
