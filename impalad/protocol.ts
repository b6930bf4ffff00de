import type { RecordBatch } from 'apache-arrow';
import type { Column } from '../base/index.ts';
import type { Access, FileInfo, Inspection, ScanMetrics, Sink, Split } from '../connectors/index.ts';
import type { OutputPartition } from './output-partition.ts';

/** What every request of one query carries. */
export interface QueryHeader {
  readonly id: string;
  /** The id that users and logs know. A statement may take several attempts, each with an `id` of its own. */
  readonly statementId?: string | undefined;
  /** Kernel settings that all nodes must share, such as `TimeZone`. */
  readonly settings: Readonly<Record<string, string>>;
  /** What the query may read, and as whom. */
  readonly access: Access;
  /** Has the kernel tell how far each task is. Without it, a task's splits count only when it ends. */
  readonly tracksProgress?: boolean | undefined;
}

/** One fragment's work on one daemon, as plain JSON. */
export interface Task {
  readonly fragment: number;
  /** The task's position among the fragment's tasks. */
  readonly partition: number;
  /** Tells the stored outputs of a task's runs apart. */
  readonly attempt?: number;
  /** The pieces of a kernel SELECT. The daemon puts a SELECT of its rows in the place of each input. */
  readonly sql: readonly SqlPart[];
  /** The task only reads what the fragment has stored, so it counts as sending rather than as running. */
  readonly readsOutput?: boolean;
  /** A rerun gives the same rows but for floating-point rounding, so no checksum has to show that. */
  readonly isRepeatable?: boolean;
  /** If set, the rows go to this sink, and the task's own rows say what it wrote. */
  readonly sink?: Sink | undefined;
}

export type SqlPart = string | StoredInput | ScanInput | ExchangeInput;

/** The table that an earlier task stored on this daemon. In the SQL it stands for the table's name. */
export interface StoredInput {
  readonly kind: 'stored';
  readonly fragment: number;
  readonly partition: number;
  readonly attempt?: number;
  /** If set, the input is only this share of the table's rows. */
  readonly share?: OutputPartition | undefined;
}

export type InputSplit = Pick<Split, 'part' | 'label' | 'bytes' | 'rows' | 'cacheBytes' | 'identity'>;

export function inputSplitOf({ part, label, bytes, rows, cacheBytes, identity }: Split): InputSplit {
  return { part, label, bytes, rows, cacheBytes, identity };
}

export interface ScanInput {
  readonly kind: 'scan';
  readonly connector: string;
  readonly scan: unknown;
  readonly splits: readonly InputSplit[];
  /** The connector's columns, under the names that the fragment uses. */
  readonly columns: readonly Column[];
  readonly where?: string | undefined;
  /** No split need be opened once this many rows have passed `where`. */
  readonly limit?: number | undefined;
  /** The DataNode that the scheduler paired this daemon with. */
  readonly dataNode?: string | undefined;
  /** If set, the input is only one hash bucket of the rows, by the column at this position. */
  readonly bucket?: { readonly column: number; readonly bucket: number; readonly buckets: number } | undefined;
}

/** Asks a daemon to keep a scan's rows in its hot tier. */
export interface HotOrder {
  readonly table: string;
  /** With no condition and no limit. */
  readonly input: ScanInput;
  /** The table is cached, and the splits are all of it that this daemon is to keep for that reason. */
  readonly isPinned: boolean;
  /** The time since the splits' use before last. */
  readonly unusedMs: number;
  readonly isQuickToRepeat: boolean;
}

/** `full`: the daemon holds as much of the order as fits. */
export type HotReply = 'held' | 'loading' | 'full' | 'failed';

export interface HotStatus {
  readonly capacity: number;
  readonly used: number;
  /** The orders that are not yet carried out. */
  readonly loads: number;
}

export interface ExchangeInput {
  readonly kind: 'exchange';
  readonly columns: readonly string[];
  readonly pulls: readonly Pull[];
  /** Keeps the rows in the order of `pulls`. */
  readonly ordered: boolean;
  /** With `ordered`: no more need be pulled once this many rows have come. */
  readonly limit?: number | undefined;
}

/** A task whose rows the consumer streams from the daemon that runs it. */
export interface Pull {
  readonly from: DaemonAddress;
  readonly task: Task;
  /** The task has already run, in a MapReduce job, and this file holds its rows. */
  readonly file?: FileInfo;
}

export interface DaemonAddress {
  readonly name: string;
  readonly url: string;
  /** Every request to the daemon needs it, and only its coordinator is told it. */
  readonly token: string;
  /** The cluster has no secret, so all its processes are one user's. */
  readonly isSameUser?: boolean | undefined;
}

export interface StoredOutput {
  readonly rows: number;
  /** About what the rows would take on the wire, or 0 if they are too few to be worth measuring. */
  readonly bytes: number;
  readonly types: readonly string[];
  /** Shows whether a rerun gave the same rows, and the same order. It is left out where the rows cannot differ. */
  readonly checksum?: { readonly rows: string; readonly order: string } | undefined;
  /** The task has not run yet, so `rows` is a guess above 0. */
  readonly isEstimated?: boolean;
}

export interface FragmentWork {
  rows: number;
  bytesSent: number;
  elapsedMs: number;
}

/** What a scan read, or what an exchange took from other processes. */
export interface InputWork {
  rows: number;
  bytes: number;
  /** Of a scan's rows, those from the hot tier. */
  rowsHot?: number;
}

/** Milliseconds since 1970, with a fraction. It never jumps. */
export const wallClock = (): number => performance.timeOrigin + performance.now();

/** One run of a task, other than one that only sends stored rows. */
export interface TaskRun extends Pick<Task, 'fragment' | 'partition'> {
  readonly startedAt: number;
  readonly elapsedMs: number;
  readonly rows: number;
  /** `stopped`: its rows were no longer wanted. */
  readonly outcome: 'running' | 'done' | 'stopped' | 'failed';
  /** By their positions in the task's SQL. */
  readonly inputs: Readonly<Record<number, InputWork>>;
}

export interface ScanProgress {
  readonly splitsDone: number;
  readonly rowsScanned: number;
  readonly bytesRead: number;
}

/** What one query cost on one daemon. */
export interface QueryReport {
  /** The whole process's, from the query's first task to its end, so it includes queries that overlap it. */
  cpuMs: number;
  /** Taken from other processes as the input of a fragment. */
  rowsReceived: number;
  bytesReceived: number;
  readonly scan: ScanMetrics;
  readonly fragments: Record<number, FragmentWork>;
  readonly progress: ScanProgress;
  readonly runs: readonly TaskRun[];
  /** By the clock of `runs`. */
  readonly madeAt: number;
}

/** A daemon at this moment. The counts run from its start. */
export interface DaemonStatus {
  readonly memory: {
    readonly limit: number;
    /** Of the whole process. */
    readonly resident: number;
    readonly kernel: number;
    readonly spilled: number;
  };
  readonly cache: { readonly capacity: number; readonly used: number };
  readonly hot: HotStatus;
  readonly threads: number;
  readonly queries: number;
  readonly runningTasks: number;
  readonly endedTasks: Readonly<Record<Exclude<TaskRun['outcome'], 'running'>, number>>;
  /** Of the queries that have ended. */
  readonly scan: ScanMetrics;
  readonly bytesReceived: number;
}

/** A daemon, in this process or another. */
export interface Worker {
  /** Runs a task into a table of the query's, which later tasks read as a `StoredInput`. */
  store(query: QueryHeader, task: Task, signal: AbortSignal): Promise<StoredOutput>;
  /**
   * Runs a task as its rows are pulled. There is at least one batch. For a query's only task, `onReleased` spares a request:
   * a daemon in another process then releases the query after the last row.
   */
  stream(
    query: QueryHeader,
    task: Task,
    lossless: boolean,
    signal: AbortSignal,
    onReleased?: (report: QueryReport) => void,
  ): AsyncIterable<RecordBatch>;
  inspect(query: QueryHeader, inspections: readonly Inspection[], signal: AbortSignal): Promise<unknown[]>;
  /** Answers at once. The splits are loaded later, and outside the query. */
  keep(query: QueryHeader, order: HotOrder, signal: AbortSignal): Promise<HotReply>;
  /** Whether the daemon sees the same versions of these files. */
  sees(files: readonly FileInfo[], signal: AbortSignal): Promise<boolean>;
  /** The report of a query that goes on. */
  peek(queryId: string, withRuns: boolean, signal?: AbortSignal): Promise<QueryReport>;
  status(signal?: AbortSignal): Promise<DaemonStatus>;
  /** Stops the query's tasks and frees all that it holds. Later requests of the query are refused, unless it `mayReturn`. */
  release(queryId: string, signal?: AbortSignal, mayReturn?: boolean): Promise<QueryReport>;
}

/** What a daemon tells its coordinator, at first and then as its heartbeat. */
export interface Heartbeat {
  readonly address: DaemonAddress;
  readonly version: string;
  /** As `ip:transferPort`. Without it, the daemon's DataNode is one at `hostAddresses`. */
  readonly dataNode?: string | undefined;
  readonly hostAddresses: readonly string[];
  readonly memoryBytes: number;
  /** The daemon's configuration, key and state, which the coordinator closes to clients on every host. */
  readonly closedPaths?: readonly string[];
  /** The ids of the queries that the daemon holds anything of. */
  readonly queries: readonly string[];
  /** A draining daemon finishes its queries and gets no new ones. */
  readonly status: 'ready' | 'draining' | 'leaving';
}

export interface HeartbeatReply {
  /** Changes when the coordinator restarts. */
  readonly coordinatorId: string;
  /** The daemon's queries that have ended, or that the coordinator has never heard of. */
  readonly endedQueries: readonly string[];
  /** Some query counts on this daemon, even if it has given it no task yet. */
  readonly isNeeded: boolean;
  /** What the coordinator's clients may read. */
  readonly access: Access;
}

export const HEARTBEAT_INTERVAL_MS = 1000;
/** Each side gives the other up after this long without a heartbeat. */
export const HEARTBEAT_TIMEOUT_MS = 10_000;
