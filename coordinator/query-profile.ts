import type { ByteCounts } from '../connectors/index.ts';
import type { FragmentWork } from '../impalad/index.ts';
import type { QueryTrace } from './query-trace.ts';

export interface DaemonProfile {
  readonly name: string;
  readonly dataNode?: string | undefined;
  readonly cpuMs: number;
  readonly rowsScanned: number;
  /** Those of them that came from the hot tier. */
  readonly rowsHot: number;
  readonly bytesRead: ByteCounts;
  /** From other daemons. */
  readonly rowsReceived: number;
  readonly bytesReceived: number;
}

export interface FragmentProfile extends FragmentWork {
  readonly id: number;
  readonly daemons: ReadonlyArray<FragmentWork & { readonly name: string }>;
}

export interface QueryProfile extends QueryTrace {
  readonly engine: 'mpp' | 'mapreduce';
  readonly elapsedMs: number;
  readonly rows: number;
  /** How often a task, or the whole query, was run again. */
  readonly retries: number;
  /** The part of `elapsedMs` spent waiting for admission. */
  readonly queuedMs: number;
  /** Arrow bytes that fragments took from other processes. The result is not counted. */
  readonly bytesShuffled: number;
  /** From daemons: the result, the inputs of the coordinator's own fragments, and samples for planning. */
  readonly rowsToCoordinator: number;
  readonly bytesRead: ByteCounts;
  /** Scanned rows that came from the hot tier. Their files' bytes count as cached. */
  readonly rowsHot: number;
  readonly bytesReadByStorage: Readonly<Record<string, ByteCounts>>;
  readonly rowsFetched: Readonly<Record<string, number>>;
  /** Without a cluster, the one daemon is the coordinator's own. */
  readonly daemons: readonly DaemonProfile[];
  readonly coordinator: DaemonProfile;
  readonly fragments: readonly FragmentProfile[];
  /** The lines of EXPLAIN ANALYZE. */
  readonly plan: readonly string[];
}
