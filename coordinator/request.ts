import type { Column } from '../base/index.ts';
import type { StreamItem } from '../impalad/index.ts';
import type { QueryProfile } from './query-profile.ts';
import type { Progress } from './query-trace.ts';
import type { Settings } from './settings.ts';
import type { ParameterValue } from './sql/parameters/constants.ts';
import type { Statement } from './sql/parser/statement.ts';

/** URLs by source name. */
export type SourceUrls = Readonly<Record<string, string>>;

/** What SET, USE and ATTACH change. The client keeps it and sends it with each statement. */
export interface SessionState {
  /** A random key to the session's temporary tables, which are all that the engine keeps of a session. */
  readonly id?: string | undefined;
  /** So that a temporary table that the engine has lost is an error, and not the stored table of the same name. */
  readonly temporaryNames?: readonly string[] | undefined;
  readonly settings: Settings;
  readonly sources: SourceUrls;
}

/** `arrow` gives plain Arrow types. `text` has the kernel print every value. A function names each type's cast. */
export type OutputForm = 'arrow' | 'text' | ((kernelType: string) => string);

export interface StatementRequest {
  readonly sql: string;
  /** One for each parameter in the text, in its order. */
  readonly parameters?: readonly ParameterValue[] | undefined;
  readonly state: SessionState;
  readonly output: OutputForm;
  readonly wantsProgress?: boolean | undefined;
  /** A query's rows become the session's table `_`. */
  readonly keepsResult?: boolean | undefined;
  /** In the engine's process: `sql` as the caller has parsed it already, if it has no parameters. */
  readonly statement?: Statement | undefined;
  /** In the engine's process: a program asks, as for a listing, so the history leaves the statement out. */
  readonly isBackground?: boolean | undefined;
  /** In the engine's process: hears the statement once it is parsed. */
  readonly onParsed?: ((statement: Statement) => void) | undefined;
  /** In the engine's process: hears a query's columns once it is bound, which may be long before its first rows. */
  readonly onBound?: ((columns: readonly Column[]) => void) | undefined;
}

/** Marks a routine message, which some clients leave out: how many rows were written, or that a query is queued. */
export type Topic = 'written' | 'queued';

/** Shows the user a line while a statement runs. */
export type Tell = (text: string, topic?: Topic) => void;

export type Notice =
  /** Comes before the batches. A plan is one column of lines, to be shown as they are. */
  | { readonly kind: 'columns'; readonly columns: readonly Column[]; readonly isPlan: boolean }
  /** Comes after the batches. */
  | { readonly kind: 'profile'; readonly profile: QueryProfile }
  /** For the user, at any time: that the query waits, has fallen back, or how far a job is. */
  | { readonly kind: 'info'; readonly text: string; readonly topic?: Topic | undefined }
  /** At any time, a few times a second, if the request asks for it. */
  | { readonly kind: 'progress'; readonly progress: Progress }
  | { readonly kind: 'state'; readonly state: SessionState };

export type ResultItem = StreamItem<Notice>;

/** An engine, in this process or behind a coordinator's port. */
export interface Backend {
  readonly isRemote?: boolean;
  execute(request: StatementRequest, signal: AbortSignal): AsyncGenerator<ResultItem>;
  close(): Promise<void>;
}
