import { setMaxListeners } from 'node:events';
import { messageOf, type Session } from '../../coordinator/index.ts';
import { readQueries, readStatements } from '../benchmark/query-files.ts';
import { printSummary, type Summary, summarize } from '../benchmark/summary.ts';
import { type QueryRecord, runClients, runOnce } from '../benchmark/workload.ts';
import { reportError } from '../messages.ts';
import { askedPassword, openSession } from '../open-session.ts';
import type { ShellOptions } from '../options.ts';
import { OutputClosed, print } from '../output/standard-output.ts';
import { untilStopped } from '../stop-signals.ts';
import { clearStatus, showStatus } from '../terminal/status-line.ts';

export interface BenchOptions extends ShellOptions {
  readonly runs: number;
  readonly clients: number;
  readonly setup?: string;
  readonly json?: boolean;
}

async function runSetup(session: Session, file: string, signal: AbortSignal): Promise<void> {
  for (const sql of await readStatements(file, session.settings.dialect)) {
    await session.textRows(sql, { signal }).catch((error: unknown) => {
      throw new Error(`The set-up in ${file} failed: ${messageOf(error)}`);
    });
  }
}

async function measure(session: Session, path: string, options: BenchOptions, signal: AbortSignal): Promise<Summary> {
  const { runs, clients, setup, quiet } = options;
  if (setup) await runSetup(session, setup, signal);
  const queries = await readQueries(path, session.settings.dialect);
  const records = queries.map((query): QueryRecord => ({ ...query, runsMs: [] }));
  let done = 0;
  const advance = (): void => {
    if (!quiet && process.stderr.isTTY) showStatus(`${++done} of ${records.length * (1 + runs * clients)} runs`);
  };
  try {
    for (const record of records) await runOnce(session, record, signal).then(advance);
    return summarize(records, runs, clients, await runClients(session, records, options, signal, advance));
  } finally {
    clearStatus();
  }
}

export async function runBench(path: string, options: BenchOptions): Promise<void> {
  const password = await askedPassword(options);
  await untilStopped(async (stopping) => {
    // Each client's running statement listens to the signal.
    setMaxListeners(0, stopping);
    const session = await openSession(options, password, stopping);
    const summary = await measure(session, path, options, stopping).finally(() => session.close());
    try {
      if (options.json) await print([`${JSON.stringify(summary, null, 2)}\n`], stopping);
      else await printSummary(summary, stopping);
    } catch (error) {
      if (!(error instanceof OutputClosed)) throw error;
    }
    for (const { name, failure } of summary.queries) {
      if (failure === null) continue;
      reportError(`${name}: ${failure}`);
      process.exitCode = 1;
    }
  });
}
