import { writeFile } from 'node:fs/promises';
import { abortScope, counted } from '../base/index.ts';
import { isWord, type QueryProfile, type ResultEvent, tokenize } from '../coordinator/index.ts';
import { causeOf, remark, say } from './messages.ts';
import { type Destination, PagerClosed } from './output/destination.ts';
import { ProgressBar } from './progress-bar.ts';
import type { Shell } from './shell.ts';
import { movesCursor } from './terminal/terminal.ts';

/** When the reader has seen enough, the query gets this long to end, so that it has a row count and becomes `_`. */
const GRACE_MS = 1000;
/** The engine's other notices are news, such as a fallback, which even `--quiet` shows. */
const ROW_COUNT = /^Wrote /;

async function saveProfile(profile: QueryProfile, file: string): Promise<void> {
  await writeFile(file, `${JSON.stringify(profile, null, 2)}\n`).catch((error: unknown) => {
    throw new Error(`Cannot write the profile to ${file}: ${causeOf(error)}`);
  });
}

/** Takes one statement's events to their destination. */
class ResultReader {
  /** Unless the statement has no result, or that is a plan. */
  rows: number | undefined;
  hasResult = false;
  profile: QueryProfile | undefined;
  /** Aborts when the grace is over. */
  readonly graceOver = new AbortController();
  readonly #destination: Destination;
  readonly #bar: ProgressBar | undefined;
  readonly #isQuiet: boolean;
  #grace: NodeJS.Timeout | undefined;

  constructor(destination: Destination, bar: ProgressBar | undefined, isQuiet: boolean) {
    this.#isQuiet = isQuiet;
    this.#destination = destination;
    this.#bar = bar;
    destination.onShow = () => bar?.stop();
  }

  async read(events: AsyncIterable<ResultEvent>): Promise<void> {
    try {
      for await (const event of events) await this.#take(event);
      if (this.hasResult) await this.#show(() => this.#destination.end());
    } finally {
      clearTimeout(this.#grace);
      this.#bar?.stop();
      await this.#destination.leaveScreen();
    }
  }

  async #take(event: ResultEvent): Promise<void> {
    if (event.kind === 'columns') {
      this.hasResult = true;
      this.rows = event.isPlan ? undefined : 0;
      this.#destination.begin(event.columns, event.isPlan);
    } else if (event.kind === 'batch') {
      if (this.rows !== undefined) this.rows += event.batch.numRows;
      if (this.#bar) this.#bar.rowsReceived = this.rows ?? 0;
      await this.#show(() => this.#destination.add(event.batch));
    } else if (event.kind === 'progress') {
      if (this.#bar) this.#bar.progress = event.progress;
    } else if (event.kind === 'info') {
      if (!this.#isQuiet || !ROW_COUNT.test(event.text)) say(event.text);
    } else if (event.kind === 'profile') {
      this.profile = event.profile;
    }
  }

  async #show(write: () => Promise<void>): Promise<void> {
    try {
      if (!this.#grace) await write();
    } catch (error) {
      if (!(error instanceof PagerClosed)) throw error;
      this.#grace = setTimeout(() => this.graceOver.abort(), GRACE_MS);
    }
  }
}

/** Runs one statement on the engine, writes its result, and tells how it went. */
export async function runStatement(
  shell: Shell,
  sql: string,
  destination: Destination,
  signal: AbortSignal,
): Promise<void> {
  const { session, options, keepsResults } = shell;
  // The engine may answer DESCRIBE as a query, but a look at some columns must not cost the last result.
  const isDescription = isWord(tokenize(sql, session.settings.dialect)[0], 'DESCRIBE', 'DESC');
  const wantsProgress = movesCursor(process.stderr) && !options.quiet && !options.disable_live_progress;
  const startedAt = performance.now() - destination.readingMs;
  const reader = new ResultReader(destination, wantsProgress ? new ProgressBar() : undefined, !!options.quiet);
  const scope = abortScope(signal, reader.graceOver.signal);
  try {
    await reader.read(
      session.execute(sql, {
        output: destination.values,
        signal: scope.signal,
        wantsProgress,
        keepsResult: keepsResults && !isDescription,
      }),
    );
  } catch (error) {
    if (!reader.graceOver.signal.aborted || signal.aborted) throw error;
    return say(`Stopped after ${counted(reader.rows ?? 0, 'row')}. The query did not end, so _ is not its result`);
  } finally {
    scope.detach();
  }
  const { rows, profile, hasResult } = reader;
  const seconds = `${((performance.now() - destination.readingMs - startedAt) / 1000).toFixed(2)} s`;
  if (rows !== undefined && !options.quiet) remark(`Fetched ${counted(rows, 'row')} in ${seconds}`);
  if (!hasResult && shell.prompt && !options.quiet) remark(`Done in ${seconds}`);
  if (hasResult) shell.lastListing = profile && rows !== undefined && !isDescription ? undefined : sql;
  if (!profile) return;
  shell.lastProfile = profile;
  if (options.show_profiles) say(profile.plan.join('\n'));
  if (options.profile_output) await saveProfile(profile, options.profile_output);
}
