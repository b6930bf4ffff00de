import { type Column, cancelled, SpringbokError, toSpringbokError } from '../../../base/index.ts';
import type { ResultEvent } from '../../client/session.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { Progress } from '../../query-trace.ts';
import { RowQueue, type Slice } from './row-queue.ts';

/** `finished` means that rows can be fetched, though the query may still be making more. */
export type OperationState = 'running' | 'finished' | 'failed' | 'cancelled' | 'timedOut';

export interface Work {
  /** The result's columns, if they are known beforehand. None means that there is no result. */
  readonly columns?: readonly Column[] | undefined;
  /** The work's profile counts the rows that it wrote. */
  readonly writes?: boolean;
  run(signal: AbortSignal, onBound: (columns: readonly Column[]) => void): AsyncIterable<ResultEvent>;
}

/** A page that has some rows waits this long for the rest. */
const FILL_PAGE_MS = 1000;
/** A query that waits for its client keeps others in the queue. */
const IDLE_MINUTES = 30;
const MAX_LOG_LINES = 1000;

/** Lets callers wait until a condition holds. Code that may have changed the condition calls `changed`. */
class Condition {
  readonly #checks = new Set<() => void>();

  changed(): void {
    for (const check of this.#checks) check();
  }

  /** Gives false if the time runs out first. */
  until(holds: () => boolean, limitMs?: number): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (result: boolean): void => {
        clearTimeout(timer);
        this.#checks.delete(check);
        resolve(result);
      };
      const check = (): void => {
        if (holds()) end(true);
      };
      const timer = limitMs === undefined ? undefined : setTimeout(end, limitMs, false);
      this.#checks.add(check);
      check();
    });
  }
}

/** One statement or catalog listing. It runs by itself until its rows fill the queue. */
export class Operation {
  readonly queue = new RowQueue();
  readonly log: Array<Extract<ResultEvent, { kind: 'info' }>> = [];
  /** The first line of the log that a fetch has not given. */
  logPosition = 0;
  columns: readonly Column[] | undefined;
  profile: QueryProfile | undefined;
  progress: Progress | undefined;
  failure: SpringbokError | undefined;
  state: OperationState = 'running';
  /** Resolves when the engine has let go of the statement. */
  readonly ended: Promise<void>;
  readonly #writes: boolean;
  readonly #abort = new AbortController();
  readonly #condition = new Condition();
  #isOver = false;
  #rowsWanted = 0;
  #stoppedAs: OperationState | undefined;

  constructor(work: Work) {
    this.columns = work.columns;
    this.#writes = work.writes ?? false;
    this.ended = this.#run(work);
  }

  get hasResultSet(): boolean {
    return (this.columns?.length ?? 0) > 0;
  }

  get hasMoreRows(): boolean {
    return !this.#isOver || this.queue.rows > 0;
  }

  get rowsWritten(): number | undefined {
    return this.#writes ? this.profile?.rows : undefined;
  }

  async #run(work: Work): Promise<void> {
    try {
      for await (const event of work.run(this.#abort.signal, (columns) => this.#learnColumns(columns))) {
        if (this.#isOver) break;
        this.#take(event);
        this.#condition.changed();
        const mayGoOn = (): boolean => this.#isOver || this.queue.hasRoom || !this.queue.fillsPage(this.#rowsWanted);
        while (!mayGoOn()) await this.#awaitFetch(mayGoOn);
      }
      if (!this.#isOver) this.state = 'finished';
      this.#isOver = true;
      this.#condition.changed();
    } catch (error) {
      this.#fail(this.#stoppedAs ?? 'failed', toSpringbokError(error));
    }
  }

  async #awaitFetch(mayGoOn: () => boolean): Promise<void> {
    const { rowsTaken } = this.queue;
    if (await this.#condition.until(() => mayGoOn() || this.queue.rowsTaken > rowsTaken, IDLE_MINUTES * 60_000)) return;
    throw new SpringbokError('CANCELLED', `The query was cancelled: no rows were fetched for ${IDLE_MINUTES} minutes`);
  }

  #learnColumns(columns: readonly Column[]): void {
    this.columns ??= columns;
    this.#condition.changed();
  }

  #take(event: ResultEvent): void {
    if (event.kind === 'profile') this.profile = event.profile;
    else if (event.kind === 'progress') this.progress = event.progress;
    else if (event.kind === 'info' && this.log.length < MAX_LOG_LINES) this.log.push(event);
    else if (event.kind === 'columns') {
      this.#learnColumns(event.columns);
      const typesOf = (columns: readonly Column[] = []): string => columns.map(({ type }) => type).join();
      if (this.hasResultSet && typesOf(event.columns) !== typesOf(this.columns)) {
        throw new SpringbokError('UNAVAILABLE', 'A table changed its columns while the query ran');
      }
    } else if (event.kind === 'batch' && this.hasResultSet) {
      this.queue.add(event.batch);
      if (this.queue.rows > 0) this.state = 'finished';
    }
  }

  /** A write may be past its commit, so there the engine's answer decides the state. */
  stop(state: 'cancelled' | 'timedOut' = 'cancelled', failure = cancelled()): void {
    this.#stoppedAs ??= state;
    this.#abort.abort(failure);
    if (this.columns?.length !== 0) this.#fail(state, failure);
  }

  /** Drops the rows that were not fetched. A statement that is over and has none keeps its state. */
  #fail(state: OperationState, failure: SpringbokError): void {
    if (!this.hasMoreRows) return;
    this.state = state;
    this.failure = failure;
    this.#isOver = true;
    this.queue.clear();
    this.#condition.changed();
  }

  /** Waits until it is known whether there is a result, and with which columns. */
  async untilDescribed(): Promise<void> {
    await this.#condition.until(() => this.columns !== undefined || this.#isOver);
  }

  /** Gives false if the operation still runs after that time. */
  untilReady(limitMs?: number): Promise<boolean> {
    return this.#condition.until(() => this.state !== 'running', limitMs);
  }

  /** A page is empty only at the end, because JDBC takes an empty one for the end. */
  async fetch(maxRows: number): Promise<Slice[]> {
    this.#rowsWanted = maxRows;
    this.#condition.changed();
    await this.#condition.until(() => this.#isOver || this.queue.fillsPage(maxRows), FILL_PAGE_MS);
    // Another connection may take the rows first.
    const canAnswer = (): boolean => this.#isOver || this.queue.rows > 0;
    while (!canAnswer()) await this.#condition.until(canAnswer);
    if (this.failure) throw this.failure;
    const page = this.queue.takePage(maxRows);
    this.#rowsWanted = 0;
    this.#condition.changed();
    return page;
  }
}
