export interface ByteCounts {
  /** From this machine's disk, or from the daemon's own DataNode. */
  local: number;
  remote: number;
  /** From the daemon's file cache, or spared by its hot tier. */
  cached: number;
}

/** What reading has cost. It is plain JSON, which connectors add to. */
export interface ScanMetrics {
  /** By storage: `local`, `hdfs`, `s3` and so on. */
  readonly bytesRead: Record<string, ByteCounts>;
  /** Rows that a named source sent, by its name. */
  readonly rowsFetched: Record<string, number>;
  /** Rows in the splits that were opened, before the engine's filters. */
  rowsScanned: number;
  /** Those of them that came from the hot tier. */
  rowsHot: number;
}

export function emptyScanMetrics(): ScanMetrics {
  return { bytesRead: {}, rowsFetched: {}, rowsScanned: 0, rowsHot: 0 };
}

export function countBytes(metrics: ScanMetrics, storage: string, origin: keyof ByteCounts, bytes: number): void {
  metrics.bytesRead[storage] ??= { local: 0, remote: 0, cached: 0 };
  metrics.bytesRead[storage][origin] += bytes;
}

export function sumOfBytes({ bytesRead }: ScanMetrics): number {
  return Object.values(bytesRead).reduce((sum, { local, remote, cached }) => sum + local + remote + cached, 0);
}

/** Counts rows from a named source as both fetched and scanned. */
export function countFetchedRows(metrics: ScanMetrics, source: string, rows: number): void {
  metrics.rowsFetched[source] = (metrics.rowsFetched[source] ?? 0) + rows;
  metrics.rowsScanned += rows;
}

export function addScanMetrics(total: ScanMetrics, more: ScanMetrics): void {
  for (const [storage, counts] of Object.entries(more.bytesRead)) {
    for (const origin of ['local', 'remote', 'cached'] as const) countBytes(total, storage, origin, counts[origin]);
  }
  for (const [source, rows] of Object.entries(more.rowsFetched)) {
    total.rowsFetched[source] = (total.rowsFetched[source] ?? 0) + rows;
  }
  total.rowsScanned += more.rowsScanned;
  total.rowsHot += more.rowsHot;
}
