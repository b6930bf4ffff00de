import { addScanMetrics, type ByteCounts, emptyScanMetrics } from '../../../connectors/index.ts';
import type { DaemonProfile, FragmentProfile, QueryProfile } from '../../query-profile.ts';
import type { QueryTrace } from '../../query-trace.ts';
import type { NamedReport } from '../scope-options.ts';

export type ProfileFigures = Omit<QueryProfile, 'plan' | keyof QueryTrace>;

export interface RunTotals extends Pick<QueryProfile, 'engine' | 'elapsedMs' | 'queuedMs' | 'rows' | 'retries'> {
  /** The result's and the samples' rows that came from other processes. */
  readonly rowsPulled: number;
  readonly fragmentIds: readonly number[];
}

const sum = <T>(items: readonly T[], amountOf: (item: T) => number): number =>
  items.reduce((total, item) => total + amountOf(item), 0);
export const tenths = (value: number): number => Math.round(value * 10) / 10;

export function totalBytes(byStorage: Readonly<Record<string, ByteCounts>>): ByteCounts {
  const of = (origin: keyof ByteCounts): number => sum(Object.values(byStorage), (counts) => counts[origin]);
  return { local: of('local'), remote: of('remote'), cached: of('cached') };
}

function daemonProfile({ name, dataNode, report }: NamedReport): DaemonProfile {
  const { cpuMs, scan, rowsReceived, bytesReceived } = report;
  return {
    name,
    dataNode,
    cpuMs: tenths(cpuMs),
    rowsScanned: scan.rowsScanned,
    bytesRead: totalBytes(scan.bytesRead),
    rowsReceived,
    bytesReceived,
  };
}

function fragmentProfile(id: number, reports: readonly NamedReport[]): FragmentProfile {
  const daemons = reports.flatMap(({ name, report }) => {
    const work = report.fragments[id];
    return work ? [{ name, ...work, elapsedMs: tenths(work.elapsedMs) }] : [];
  });
  const elapsedMs = Math.max(0, ...daemons.map((work) => work.elapsedMs));
  return {
    id,
    rows: sum(daemons, (work) => work.rows),
    bytesSent: sum(daemons, (work) => work.bytesSent),
    elapsedMs,
    daemons,
  };
}

export function buildProfile(
  coordinator: NamedReport,
  daemons: readonly NamedReport[],
  totals: RunTotals,
): ProfileFigures {
  const all = [...daemons, coordinator];
  const scan = emptyScanMetrics();
  for (const { report } of all) addScanMetrics(scan, report.scan);
  return {
    engine: totals.engine,
    elapsedMs: tenths(totals.elapsedMs),
    rows: totals.rows,
    retries: totals.retries,
    queuedMs: tenths(totals.queuedMs),
    bytesShuffled: sum(all, ({ report }) => report.bytesReceived),
    rowsToCoordinator: totals.rowsPulled + coordinator.report.rowsReceived,
    bytesRead: totalBytes(scan.bytesRead),
    bytesReadByStorage: scan.bytesRead,
    rowsFetched: scan.rowsFetched,
    daemons: (daemons.length > 0 ? daemons : [coordinator]).map(daemonProfile),
    coordinator: daemonProfile(coordinator),
    fragments: totals.fragmentIds.map((id) => fragmentProfile(id, all)),
  };
}
