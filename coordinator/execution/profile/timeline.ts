import type { TimelineSpan } from '../../query-trace.ts';
import type { QueryScope } from '../query-scope.ts';
import { type NamedRun, runsOnLostDaemons } from '../sent-tasks.ts';
import { tenths } from './figures.ts';

/** An ordered scan may have a task for each split. */
const MAX_SPANS = 1000;

const hasFailed = ({ outcome }: Pick<NamedRun, 'outcome'>): boolean => outcome === 'failed' || outcome === 'lost';

/** A lost daemon cannot report, so its runs are as the coordinator saw them. */
function runsOf({ reports, dispatcher }: QueryScope): NamedRun[] {
  const lost = runsOnLostDaemons(dispatcher.requests);
  const lostNames = new Set(lost.map(({ daemon }) => daemon));
  const reported = reports.flatMap(({ name, report }) =>
    lostNames.has(name) ? [] : report.runs.map((run) => ({ ...run, daemon: name })),
  );
  return [...lost, ...reported].sort((a, b) => a.startedAt - b.startedAt);
}

/** The runs of a query's last attempt, after those of the `earlier` scopes in which a task failed. */
export function timelineOf(earlier: readonly QueryScope[], last: QueryScope, origin: number): TimelineSpan[] {
  const attempts = [...earlier.map(runsOf).filter((runs) => runs.some(hasFailed)), runsOf(last)];
  const spans = attempts.flatMap((runs, restarts) => {
    const seen = new Set<string>();
    return runs.map(({ daemon, fragment, partition, startedAt, elapsedMs, rows, outcome }) => {
      const key = `${fragment}/${partition}`;
      const isRetry = restarts > 0 || seen.has(key);
      seen.add(key);
      const startMs = tenths(Math.max(0, startedAt - origin));
      return { daemon, fragment, startMs, elapsedMs: tenths(elapsedMs), rows, outcome, isRetry };
    });
  });
  if (spans.length <= MAX_SPANS) return spans;
  return spans
    .sort((a, b) => Number(hasFailed(b)) - Number(hasFailed(a)) || b.elapsedMs - a.elapsedMs)
    .slice(0, MAX_SPANS)
    .sort((a, b) => a.startMs - b.startMs);
}
