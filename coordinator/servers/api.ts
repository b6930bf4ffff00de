import type { Column } from '../../base/sql-text.ts';
import type { Progress, QueryTrace } from '../query-trace.ts';
import type { TextRow } from '../results/csv.ts';

// What the HTTP API answers. The page is compiled against these too, so nothing here may lead to Node's types.

export type { Column, TextRow };

export interface ApiError {
  readonly code: string;
  readonly message: string;
}

export interface SessionView {
  /** To be sent with the next statement as it is. */
  readonly state: unknown;
  readonly dialect: 'standard' | 'impala';
  readonly database: string;
}

/** A line of the format `events`. The last is an `end`, a `cut` or an `error`. */
export type QueryEvent =
  | { readonly kind: 'progress'; readonly progress: Progress }
  | { readonly kind: 'info'; readonly text: string }
  /** `onlyReads`: running the statement again would change nothing. */
  | {
      readonly kind: 'columns';
      readonly columns: readonly Column[];
      readonly isPlan: boolean;
      readonly onlyReads: boolean;
    }
  | { readonly kind: 'rows'; readonly rows: readonly TextRow[] }
  | ({ readonly kind: 'end'; readonly rowCount: number } & SessionView)
  /** The result has more rows than were asked for, and the query has been stopped. */
  | { readonly kind: 'cut'; readonly rowCount: number }
  | ({ readonly kind: 'error' } & ApiError);

/** `stopped`: the client left off reading rows. */
export type QueryOutcome = 'finished' | 'failed' | 'cancelled' | 'stopped';

export interface QuerySummary {
  readonly id: string;
  /** Null for the operator. */
  readonly user: string | null;
  readonly sql: string;
  readonly state: 'queued' | 'running' | QueryOutcome;
  readonly started: string;
  readonly elapsedMs: number;
  /** The rows sent to the client. */
  readonly rows: number;
  readonly progress: Progress;
  readonly error?: ApiError | undefined;
}

export interface QueryDetail extends QuerySummary, QueryTrace {
  readonly isSqlCut: boolean;
  /** What the client was told on the way, such as that a daemon was lost. */
  readonly notes: readonly string[];
  /** Only a finished query has costs. */
  readonly costs?:
    | {
        readonly engine: string;
        readonly queuedMs: number;
        readonly retries: number;
        readonly bytesShuffled: number;
        readonly rowsHot: number;
        readonly bytesRead: BytesByOrigin;
      }
    | undefined;
}

export interface BytesByOrigin {
  readonly local: number;
  readonly remote: number;
  readonly cached: number;
}

export interface DaemonUsage {
  readonly memory: Readonly<Record<'limit' | 'resident' | 'kernel' | 'spilled', number>>;
  readonly hot: Readonly<Record<'capacity' | 'used' | 'loads', number>>;
  readonly cache: Readonly<Record<'capacity' | 'used', number>>;
  readonly threads: number;
  readonly runningTasks: number;
  readonly rowsScanned: number;
  readonly bytesRead: BytesByOrigin;
}

export interface DaemonView {
  readonly name: string;
  readonly role: 'daemon' | 'coordinator';
  readonly state: 'ready' | 'draining' | 'silent';
  readonly dataNode?: string | undefined;
  /** A silent daemon has none. */
  readonly usage?: DaemonUsage | undefined;
}

export interface LoginView {
  readonly user: string | null;
  /** A bearer token that stands for the login for some hours. */
  readonly ticket: string;
  readonly version: string;
  readonly needsLogin: boolean;
  /** Where a browser of files can start. Empty text is the server's current folder. */
  readonly folders: readonly string[];
  readonly session: SessionView;
}
