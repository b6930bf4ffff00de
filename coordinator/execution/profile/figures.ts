import { sumBy } from '../../../base/index.ts';
import type { ByteCounts } from '../../../connectors/index.ts';
import type { DaemonProfile, FragmentProfile } from '../../query-profile.ts';
import type { NamedReport } from '../scope-options.ts';

export const tenths = (value: number): number => Math.round(value * 10) / 10;

export function totalBytes(byStorage: Readonly<Record<string, ByteCounts>>): ByteCounts {
  const of = (origin: keyof ByteCounts): number => sumBy(Object.values(byStorage), (counts) => counts[origin]);
  return { local: of('local'), remote: of('remote'), cached: of('cached') };
}

export function daemonProfile({ name, dataNode, report }: NamedReport): DaemonProfile {
  const { cpuMs, scan, rowsReceived, bytesReceived } = report;
  return {
    name,
    dataNode,
    cpuMs: tenths(cpuMs),
    rowsScanned: scan.rowsScanned,
    rowsHot: scan.rowsHot,
    bytesRead: totalBytes(scan.bytesRead),
    rowsReceived,
    bytesReceived,
  };
}

export function fragmentProfile(id: number, reports: readonly NamedReport[]): FragmentProfile {
  const daemons = reports.flatMap(({ name, report }) => {
    const work = report.fragments[id];
    return work ? [{ name, ...work, elapsedMs: tenths(work.elapsedMs) }] : [];
  });
  const elapsedMs = Math.max(0, ...daemons.map((work) => work.elapsedMs));
  return {
    id,
    rows: sumBy(daemons, (work) => work.rows),
    bytesSent: sumBy(daemons, (work) => work.bytesSent),
    elapsedMs,
    daemons,
  };
}
