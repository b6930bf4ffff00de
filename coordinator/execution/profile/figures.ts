import { addScanMetrics, type ByteCounts, emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';
import type { FragmentWork, QueryReport } from '../../../impalad/index.ts';
import type { QueryPicture } from '../../query-trace.ts';

export interface DaemonProfile {
  readonly name: string;
  readonly dataNode?: string | undefined;
  readonly cpuMs: number;
  readonly rowsScanned: number;
  readonly bytesRead: ByteCounts;
  /** From other daemons. */
  readonly rowsReceived: number;
  readonly bytesReceived: number;
}

export interface FragmentProfile extends FragmentWork {
  readonly id: number;
  readonly daemons: ReadonlyArray<FragmentWork & { readonly name: string }>;
}

export interface QueryProfile extends QueryPicture {
  readonly engine: 'mpp' | 'mapreduce';
  readonly elapsedMs: number;
  readonly rows: number;
  /** How often a task, or the whole query, was run again. */
  readonly retries: number;
  /** The part of `elapsedMs` spent waiting for admission. */
  readonly queuedMs: number;
  /** Arrow bytes that fragments took from other processes. The result is not counted. */
  readonly bytesShuffled: number;
  /** From daemons: the result, the inputs of the coordinator's own fragments, and samples for planning. */
  readonly rowsToCoordinator: number;
  readonly bytesRead: ByteCounts;
  readonly bytesReadByStorage: Readonly<Record<string, ByteCounts>>;
  readonly rowsFetched: Readonly<Record<string, number>>;
  /** Without a cluster, the one daemon is the coordinator's own. */
  readonly daemons: readonly DaemonProfile[];
  readonly coordinator: DaemonProfile;
  readonly fragments: readonly FragmentProfile[];
  /** The lines of EXPLAIN ANALYZE. */
  readonly plan: readonly string[];
}

export type ProfileFigures = Omit<QueryProfile, 'plan' | keyof QueryPicture>;

export interface NamedReport {
  readonly name: string;
  readonly dataNode?: string | undefined;
  readonly report: QueryReport;
}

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
