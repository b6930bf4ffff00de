import { SpringbokError } from '../../../base/index.ts';
import type { Version } from '../../contracts/connector.ts';

const shownTime = (time: number): string =>
  new Date(time).toJSON()?.replace('T', ' ').replace('Z', ' UTC') ?? String(time);

/** The version that was current at a moment. `history` has the oldest first. */
export function versionAt<Found extends Pick<Version, 'time'>>(
  history: readonly Found[],
  time: number,
  table: string,
): Found {
  const found = history.findLast((version) => version.time <= time);
  if (found) return found;
  const oldest = history[0] ? `Its oldest is of ${shownTime(history[0].time)}` : 'It has no history';
  throw new SpringbokError('INVALID_QUERY', `The table ${table} has no version as of ${shownTime(time)}. ${oldest}`);
}

export function noSuchVersion(version: string, table: string): SpringbokError {
  return new SpringbokError(
    'INVALID_QUERY',
    `The table ${table} has no version ${version}. DESCRIBE HISTORY lists those that it keeps`,
  );
}

export function unsupportedFeature(table: string, feature: string): SpringbokError {
  return new SpringbokError('UNSUPPORTED', `Cannot read the table ${table}: it has ${feature}, which is not supported`);
}
