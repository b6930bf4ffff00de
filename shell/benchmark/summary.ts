import { counted, sumBy } from '../../base/index.ts';
import { printOwnTable } from '../output/formats.ts';
import { print } from '../output/standard-output.ts';
import type { QueryRecord } from './workload.ts';

export interface QuerySummary {
  readonly name: string;
  readonly rows: number | null;
  readonly firstMs: number | null;
  readonly medianMs: number | null;
  readonly runsMs: readonly number[];
  readonly failure: string | null;
}

export interface Summary {
  readonly runs: number;
  readonly clients: number;
  /** `completed`, `elapsedMs` and `queriesPerSecond` leave out the first run. */
  readonly completed: number;
  readonly elapsedMs: number;
  readonly queriesPerSecond: number;
  readonly queries: readonly QuerySummary[];
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? Number.NaN) + (sorted[sorted.length >> 1] ?? Number.NaN)) / 2;
}

const hundredths = (value: number): number => Math.round(value * 100) / 100;

export function summarize(records: readonly QueryRecord[], runs: number, clients: number, elapsedMs: number): Summary {
  const completed = sumBy(records, ({ runsMs }) => runsMs.length);
  return {
    runs,
    clients,
    completed,
    elapsedMs: hundredths(elapsedMs),
    queriesPerSecond: Number(((completed * 1000) / elapsedMs).toPrecision(4)),
    queries: records.map(({ name, first, runsMs, failure }) => ({
      name,
      rows: first?.answer.rows ?? null,
      firstMs: first ? hundredths(first.ms) : null,
      medianMs: failure ? null : hundredths(median(runsMs)),
      runsMs: runsMs.map(hundredths),
      failure: failure ?? null,
    })),
  };
}

export async function printSummary(summary: Summary, signal: AbortSignal): Promise<void> {
  const { queries, completed, clients, elapsedMs, queriesPerSecond } = summary;
  const rows = queries.map(({ name, rows, firstMs, medianMs, runsMs }) => {
    const sorted = runsMs.toSorted((a, b) => a - b);
    const later = medianMs === null ? ['failed', '', ''] : [medianMs, sorted[0], sorted.at(-1)];
    const times = [firstMs ?? '', ...later].map((ms) => (typeof ms === 'number' ? ms.toFixed(1) : (ms ?? '')));
    return [name, String(rows ?? ''), ...times];
  });
  await printOwnTable(['query', 'rows', 'first run ms', 'median ms', 'min ms', 'max ms'], rows, signal);
  if (completed === 0) return;
  const totalMs = sumBy(queries, ({ medianMs }) => medianMs ?? 0);
  const work = `${counted(completed, 'query', 'queries')} from ${counted(clients, 'client')}`;
  const throughput = `${queriesPerSecond} queries/s (${work} in ${(elapsedMs / 1000).toFixed(2)} s)`;
  await print([`Sum of medians: ${totalMs.toFixed(1)} ms\nThroughput after the first run: ${throughput}\n`], signal);
}
