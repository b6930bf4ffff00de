import type { FragmentProfile } from '../../query-profile.ts';
import type { ProfileFigures } from './figures.ts';

// `toLocaleString` would load its locale data, which slows every start.
const count = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ',');

function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return power === 0 ? `${bytes} B` : `${(bytes / 1000 ** power).toFixed(1)} ${'kMGT'[power - 1]}B`;
}

export function fragmentNotes(fragment: FragmentProfile | undefined): string[] {
  return (fragment?.daemons ?? []).map(
    ({ name, rows, bytesSent, elapsedMs }) => `${name}: ${count(rows)} rows, ${size(bytesSent)} sent, ${elapsedMs} ms`,
  );
}

export function summaryLines(profile: ProfileFigures): string[] {
  const { rows, elapsedMs, bytesShuffled, rowsToCoordinator, daemons, rowsFetched } = profile;
  return [
    `Total: ${count(rows)} rows in ${elapsedMs} ms, ${size(bytesShuffled)} shuffled, ${count(rowsToCoordinator)} rows to the coordinator`,
    ...daemons.map(({ name, cpuMs, rowsScanned, bytesRead: { local, remote, cached } }) => {
      const bytes = `${size(local)} local, ${size(remote)} remote, ${size(cached)} cached`;
      return `  ${name}: ${cpuMs} ms CPU, ${count(rowsScanned)} rows scanned, read ${bytes}`;
    }),
    ...Object.entries(rowsFetched).map(([source, fetched]) => `  source ${source}: ${count(fetched)} rows fetched`),
  ];
}
