import type { Progress } from '../../../query-trace.ts';
import { statementsOf } from '../../../sql/split-statements.ts';
import type { ApiError, Column, SessionView, TextRow } from '../../api.ts';
import { cancelQuery, eventsOf, failureOf, queryIdOf, request } from './client.ts';

/** More would not be read on a page. A download has them all. */
const MAX_SHOWN_ROWS = 10_000;

export interface Result {
  readonly columns: readonly Column[];
  readonly rows: readonly TextRow[];
  readonly isPlan: boolean;
  readonly onlyReads: boolean;
  /** The statement has more rows than these. */
  readonly isCut: boolean;
}

/** One statement of a script. */
export interface Run {
  readonly sql: string;
  /** The session before the statement. */
  readonly session: SessionView;
  /** From 1. */
  readonly position: number;
  readonly isLast: boolean;
  readonly startedAt: number;
  readonly notes: readonly string[];
  readonly id?: string;
  readonly progress?: Progress;
  /** Set once the statement has ended. */
  readonly elapsedMs?: number;
  /** Set only after a success, so that the rows of a failed query never show. */
  readonly result?: Result | undefined;
  readonly error?: ApiError;
}

export interface RunListener {
  readonly signal: AbortSignal;
  onChange(run: Run): void;
  /** After a statement that may have changed the settings or the tables. */
  onSession(session: SessionView): void;
}

/** Gives the session after the statement, or nothing if it failed. */
async function runStatement(
  start: Run,
  { signal, onChange, onSession }: RunListener,
): Promise<SessionView | undefined> {
  let run = start;
  let { session } = start;
  const update = (changes: Partial<Run>): void => {
    run = { ...run, ...changes };
    onChange(run);
  };
  const rows: TextRow[] = [];
  let result: Result | undefined;
  // The connection stays open, so that a write that was already done is not shown as cancelled.
  const cancel = (): void => void (run.id && cancelQuery(run.id).catch(() => undefined));
  update({});
  try {
    signal.throwIfAborted();
    const body = JSON.stringify({ sql: run.sql, state: session.state, maxRows: MAX_SHOWN_ROWS });
    const response = await request('query?format=events', { method: 'POST', body });
    update({ id: queryIdOf(response) });
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    for await (const event of eventsOf(response)) {
      if (event.kind === 'progress') update({ progress: event.progress });
      else if (event.kind === 'info') update({ notes: [...run.notes.slice(-4), event.text] });
      else if (event.kind === 'columns') result = { ...event, rows, isCut: false };
      else if (event.kind === 'rows') rows.push(...event.rows);
      else if (event.kind === 'cut') result &&= { ...result, isCut: true };
      else session = { state: event.state, dialect: event.dialect, database: event.database };
    }
  } catch (error) {
    update({ error: failureOf(error), elapsedMs: performance.now() - run.startedAt });
    return undefined;
  } finally {
    signal.removeEventListener('abort', cancel);
  }
  if (!result?.onlyReads) onSession(session);
  update({ result, elapsedMs: performance.now() - run.startedAt });
  return session;
}

/** Runs statements one after another, until one fails. */
export async function runScript(script: string, first: SessionView, listener: RunListener): Promise<void> {
  let [session, position] = [first, 0];
  for (const { sql, isLast } of statementsOf(script, () => session.dialect)) {
    const run = { sql, session, position: ++position, isLast, startedAt: performance.now(), notes: [] };
    const next = await runStatement(run, listener);
    if (!next) return;
    session = next;
  }
}
