import { countText, sizeText, sumBy } from '../../../base/index.ts';
import { addScanMetrics, emptyScanMetrics } from '../../../connectors/index.ts';
import { hideSecrets } from '../../access/secrets.ts';
import { explainFragments } from '../../planner/explain.ts';
import type { FragmentProfile, QueryProfile } from '../../query-profile.ts';
import type { GraphOperator } from '../../query-trace.ts';
import type { QueryRun } from '../attempt.ts';
import type { Execution, ExecutionTotals } from '../execution.ts';
import type { NamedReport } from '../scope-options.ts';
import type { Activity } from './activity.ts';
import { daemonProfile, fragmentProfile, tenths, totalBytes } from './figures.ts';

export interface QueryOutcome extends QueryRun {
  readonly totals: ExecutionTotals | undefined;
  /** The coordinator's, then each daemon's. */
  readonly reports: readonly NamedReport[];
}

function fragmentNotes(fragment: FragmentProfile | undefined): string[] {
  return (fragment?.daemons ?? []).map(
    ({ name, rows, bytesSent, elapsedMs }) =>
      `${name}: ${countText(rows)} rows, ${sizeText(bytesSent)} sent, ${elapsedMs} ms`,
  );
}

function operatorNotes(operator: GraphOperator | undefined): string[] {
  const { rows = 0, rowsHot } = operator?.scanned ?? {};
  return rowsHot ? [`hot: ${countText(rowsHot)} of ${countText(rows)} rows`] : [];
}

function summaryLines(profile: Omit<QueryProfile, 'plan'>): string[] {
  const { rows, elapsedMs, bytesShuffled, rowsToCoordinator, daemons, rowsFetched } = profile;
  return [
    `Total: ${countText(rows)} rows in ${elapsedMs} ms, ${sizeText(bytesShuffled)} shuffled, ${countText(rowsToCoordinator)} rows to the coordinator`,
    ...daemons.map(({ name, cpuMs, rowsScanned, rowsHot, bytesRead: { local, remote, cached } }) => {
      const bytes = `${sizeText(local)} local, ${sizeText(remote)} remote, ${sizeText(cached)} cached`;
      const hot = rowsHot > 0 ? ` (${countText(rowsHot)} hot)` : '';
      return `  ${name}: ${cpuMs} ms CPU, ${countText(rowsScanned)} rows scanned${hot}, read ${bytes}`;
    }),
    ...Object.entries(rowsFetched).map(([source, fetched]) => `  source ${source}: ${countText(fetched)} rows fetched`),
  ];
}

/** The profile of a query whose last attempt has ended. */
export function finishProfile(execution: Execution, outcome: QueryOutcome, activity: Activity): QueryProfile {
  const { engine, scope, fragments } = execution;
  const { totals, reports, startedAt, queuedMs, retries, rows } = outcome;
  const coordinator = reports[0] as NamedReport;
  const daemons = totals?.reports ?? reports.slice(1);
  const all = [...daemons, coordinator];
  const scan = emptyScanMetrics();
  for (const { report } of all) addScanMetrics(scan, report.scan);
  scope.addReports(totals?.reports ?? []);
  const profile = {
    engine,
    elapsedMs: tenths(performance.now() - startedAt),
    rows,
    retries,
    queuedMs: tenths(queuedMs),
    bytesShuffled: sumBy(all, ({ report }) => report.bytesReceived),
    rowsToCoordinator: (totals?.rowsPulled ?? 0) + coordinator.report.rowsReceived,
    bytesRead: totalBytes(scan.bytesRead),
    rowsHot: scan.rowsHot,
    bytesReadByStorage: scan.bytesRead,
    rowsFetched: scan.rowsFetched,
    daemons: (daemons.length > 0 ? daemons : [coordinator]).map(daemonProfile),
    coordinator: daemonProfile(coordinator),
    fragments: fragments.map(({ id }) => fragmentProfile(id, all)),
    ...activity.trace(scope),
  };
  const plan = explainFragments(
    fragments,
    ({ id }) => fragmentNotes(profile.fragments[id - 1]),
    ({ id }, position) => operatorNotes(profile.graph[id - 1]?.operators[position]),
  );
  return { ...profile, plan: [...plan.map(hideSecrets), '', ...summaryLines(profile)] };
}
