// The web page's code takes these too, so this file imports nothing.

interface Amount {
  readonly rows: number;
  readonly bytes: number;
  /** Of a scan's rows, those from the hot tier. */
  readonly rowsHot?: number;
}

export interface GraphOperator {
  readonly title: string;
  readonly details: readonly string[];
  /** The operator's inputs, as positions in the fragment's list. */
  readonly inputs: readonly number[];
  /** The fragments whose rows it takes. */
  readonly reads: readonly number[];
  /** What a scan has opened, before its filters. */
  readonly scanned?: Amount | undefined;
  /** What an exchange took from other processes. */
  readonly received?: Amount | undefined;
}

export interface GraphFragment {
  readonly id: number;
  /** Each comes after its inputs. */
  readonly operators: readonly GraphOperator[];
  readonly tasks: number;
  readonly rows: number;
  readonly bytesSent: number;
  /** On the fragment's slowest daemon. */
  readonly elapsedMs: number;
}

export const fragmentName = (id: number): string => `F${String(id).padStart(2, '0')}`;

/** Each fragment comes after those that it reads. */
export type PlanGraph = readonly GraphFragment[];

/** One run of one task. */
export interface TimelineSpan {
  readonly daemon: string;
  readonly fragment: number;
  /** From the start of the statement. */
  readonly startMs: number;
  readonly elapsedMs: number;
  readonly rows: number;
  /** `stopped`: its rows were no longer wanted. `lost`: its daemon was given up while it ran. */
  readonly outcome: 'running' | 'done' | 'stopped' | 'failed' | 'lost';
  /** The task had run before, or the whole query had. */
  readonly isRetry: boolean;
}

/** What a running statement has done so far. The totals grow as more of its scans are planned. */
export interface Progress {
  readonly splitsDone: number;
  readonly splitsTotal: number;
  readonly rowsScanned: number;
  readonly bytesRead: number;
}

/** How a query has run so far. */
export interface QueryTrace {
  readonly graph: PlanGraph;
  readonly timeline: readonly TimelineSpan[];
}

/** How long at least one of the spans was running. The spans must be in the order of their starts. */
export function busyMs(spans: ReadonlyArray<Pick<TimelineSpan, 'startMs' | 'elapsedMs'>>): number {
  let [total, reached] = [0, -Infinity];
  for (const { startMs, elapsedMs } of spans) {
    total += Math.max(0, Math.min(elapsedMs, startMs + elapsedMs - reached));
    reached = Math.max(reached, startMs + elapsedMs);
  }
  return total;
}
