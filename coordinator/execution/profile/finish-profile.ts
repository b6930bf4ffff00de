import { hideSecrets } from '../../access/secrets.ts';
import { explainFragments } from '../../planner/explain.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { Execution, ExecutionTotals } from '../execution.ts';
import type { QueryScope } from '../query-scope.ts';
import type { NamedReport } from '../scope-options.ts';
import type { Activity } from './activity.ts';
import { buildProfile } from './figures.ts';
import { fragmentNotes, summaryLines } from './profile-text.ts';

export interface QueryOutcome {
  readonly startedAt: number;
  readonly queuedMs: number;
  readonly retries: number;
  readonly rows: number;
  readonly totals: ExecutionTotals | undefined;
  /** The coordinator's, then each daemon's. */
  readonly reports: readonly NamedReport[];
}

/** The profile of a query whose last attempt has ended. */
export function finishProfile(
  scope: QueryScope,
  execution: Execution,
  outcome: QueryOutcome,
  activity: Activity,
): QueryProfile {
  const { totals, reports, startedAt, queuedMs, retries, rows } = outcome;
  const [own, ...daemons] = reports;
  const profile = buildProfile(own as NamedReport, totals?.reports ?? daemons, {
    queuedMs,
    retries,
    rows,
    engine: execution.engine,
    elapsedMs: performance.now() - startedAt,
    rowsPulled: totals?.rowsPulled ?? 0,
    fragmentIds: execution.fragments.map(({ id }) => id),
  });
  const plan = explainFragments(execution.fragments, ({ id }) => fragmentNotes(profile.fragments[id - 1]));
  scope.fragments = execution.fragments;
  scope.addReports(totals?.reports ?? []);
  return {
    ...profile,
    ...activity.trace(scope),
    plan: [...plan.map(hideSecrets), '', ...summaryLines(profile)],
  };
}
