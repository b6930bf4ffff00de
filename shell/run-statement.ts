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

async function saveProfile(profile: QueryProfile, file: string): Promise<void> {
  await writeFile(file, `${JSON.stringify(profile, null, 2)}\n`).catch((error: unknown) => {
    throw new Error(`Cannot write the profile to ${file}: ${causeOf(error)}`);
  });
}

interface Outcome {
  /** Unless the statement has no result, or its result is a plan. */
  rows?: number | undefined;
  hasResult?: boolean;
  profile?: QueryProfile;
}

/** Takes a statement's events to their destination, and fills in `outcome`. `stop` ends a query that nobody reads. */
async function readResult(
  events: AsyncIterable<ResultEvent>,
  destination: Destination,
  outcome: Outcome,
  { bar, isQuiet, stop }: { bar: ProgressBar | undefined; isQuiet: boolean; stop(): void },
): Promise<void> {
  let grace: NodeJS.Timeout | undefined;
  const show = async (write: () => Promise<void>): Promise<void> => {
    try {
      if (!grace) await write();
    } catch (error) {
      if (!(error instanceof PagerClosed)) throw error;
      grace = setTimeout(stop, GRACE_MS);
    }
  };
  destination.onShow = () => bar?.stop();
  try {
    for await (const event of events) {
      if (event.kind === 'columns') {
        outcome.hasResult = true;
        outcome.rows = event.isPlan ? undefined : 0;
        destination.begin(event.columns, event.isPlan);
      } else if (event.kind === 'batch') {
        if (outcome.rows !== undefined) outcome.rows += event.batch.numRows;
        if (bar) bar.rowsReceived = outcome.rows ?? 0;
        await show(() => destination.add(event.batch));
      } else if (event.kind === 'progress' && bar) bar.progress = event.progress;
      // Other notices are news, such as a fallback, which even `--quiet` shows.
      else if (event.kind === 'info' && !(isQuiet && event.topic === 'written')) say(event.text);
      else if (event.kind === 'profile') outcome.profile = event.profile;
    }
    if (outcome.hasResult) await show(() => destination.end());
  } finally {
    clearTimeout(grace);
    bar?.stop();
    await destination.leaveScreen();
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
  const keepsResult = keepsResults && !isDescription;
  const bar = wantsProgress ? new ProgressBar() : undefined;
  const scope = abortScope(signal);
  const outcome: Outcome = {};
  try {
    const events = session.execute(sql, {
      output: destination.values,
      signal: scope.signal,
      wantsProgress,
      keepsResult,
    });
    await readResult(events, destination, outcome, { bar, isQuiet: !!options.quiet, stop: scope.abort });
  } catch (error) {
    if (!scope.signal.aborted || signal.aborted) throw error;
    return say(`Stopped after ${counted(outcome.rows ?? 0, 'row')}. The query did not end, so _ is not its result`);
  } finally {
    scope.detach();
  }
  const { rows, profile, hasResult } = outcome;
  const seconds = `${((performance.now() - destination.readingMs - startedAt) / 1000).toFixed(2)} s`;
  if (rows !== undefined && !options.quiet) remark(`Fetched ${counted(rows, 'row')} in ${seconds}`);
  if (!hasResult && shell.prompt && !options.quiet) remark(`Done in ${seconds}`);
  if (hasResult) shell.lastListing = profile && rows !== undefined && !isDescription ? undefined : sql;
  if (!profile) return;
  shell.lastProfile = profile;
  if (options.show_profiles) say(profile.plan.join('\n'));
  if (options.profile_output) await saveProfile(profile, options.profile_output);
}
