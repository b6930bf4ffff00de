import type { DaemonStatus } from '../protocol.ts';
import type { Family, Sample } from './metrics.ts';

type Reader = (status: DaemonStatus) => number | Sample[];

const by = (label: string, values: Readonly<Record<string, number>>): Sample[] =>
  Object.entries(values).map(([name, value]) => [{ [label]: name }, value]);

const bytesRead: Reader = ({ scan }) =>
  Object.entries(scan.bytesRead).flatMap(([storage, counts]) =>
    by('origin', { ...counts }).map(([labels, bytes]): Sample => [{ storage, ...labels }, bytes]),
  );

const METRICS: ReadonlyArray<readonly [name: string, help: string, read: Reader]> = [
  ['memory_limit_bytes', 'The memory that the daemon may use', ({ memory }) => memory.limit],
  ['resident_memory_bytes', 'The memory of the whole process', ({ memory }) => memory.resident],
  ['kernel_memory_bytes', 'The memory that the kernel holds', ({ memory }) => memory.kernel],
  ['spilled_bytes', 'What the kernel has on disk now', ({ memory }) => memory.spilled],
  ['cache_capacity_bytes', 'The size of the file cache', ({ cache }) => cache.capacity],
  ['cache_used_bytes', 'What the file cache holds', ({ cache }) => cache.used],
  ['hot_capacity_bytes', 'The memory that the hot tier may take', ({ hot }) => hot.capacity],
  ['hot_used_bytes', 'What the hot tier holds', ({ hot }) => hot.used],
  ['hot_loads', 'Loads that the hot tier has yet to finish', ({ hot }) => hot.loads],
  ['queries', 'Queries that the daemon holds anything of', ({ queries }) => queries],
  ['running_tasks', 'Tasks that run now', ({ runningTasks }) => runningTasks],
  ['tasks_total', 'Tasks that have ended', ({ endedTasks }) => by('outcome', endedTasks)],
  ['scanned_rows_total', 'Rows in the splits that were opened', ({ scan }) => scan.rowsScanned],
  ['hot_rows_total', 'Scanned rows that came from the hot tier', ({ scan }) => scan.rowsHot],
  ['read_bytes_total', 'Bytes read from storage or from the cache', bytesRead],
  ['received_bytes_total', 'Arrow bytes taken from other daemons', ({ bytesReceived }) => bytesReceived],
];

/** By the daemons' names. */
export function daemonFamilies(statuses: ReadonlyMap<string, DaemonStatus>): Family[] {
  return METRICS.map(([name, help, read]) => ({
    name: `daemon_${name}`,
    help,
    samples: [...statuses].flatMap(([daemon, status]) => {
      const found = read(status);
      const samples: Sample[] = typeof found === 'number' ? [[{}, found]] : found;
      return samples.map(([labels, value]): Sample => [{ daemon, ...labels }, value]);
    }),
  }));
}
