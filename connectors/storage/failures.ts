import { type ErrorCode, SpringbokError } from '../../kernel/errors.ts';
import { displayLocation } from './locations.ts';
import type { ByteRange, FileInfo } from './storage.ts';

export function cannotRead(code: ErrorCode, location: string, reason: string): SpringbokError {
  return new SpringbokError(code, `Cannot read '${displayLocation(location)}': ${reason}`);
}

export function notFound(location: string): SpringbokError {
  return cannotRead('NOT_FOUND', location, 'it does not exist');
}

export function fileChanged(location: string): SpringbokError {
  return cannotRead('BAD_DATA', location, 'it changed while the query was reading it. Run the query again');
}

/** A damaged footer can point anywhere. */
export function checkRange(file: FileInfo, { start, end }: ByteRange): void {
  if (Number.isInteger(start) && Number.isInteger(end) && start >= 0 && start <= end && end <= file.size) return;
  throw cannotRead('BAD_DATA', file.location, `bytes ${start} to ${end} are not within its ${file.size} bytes`);
}
