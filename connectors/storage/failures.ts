import { type ErrorCode, messageOf, SpringbokError } from '../../base/errors.ts';
import { displayLocation } from './locations.ts';
import type { ByteRange, FileInfo } from './storage.ts';

export function cannotRead(code: ErrorCode, location: string, reason: string): SpringbokError {
  return new SpringbokError(code, `Cannot read '${displayLocation(location)}': ${reason}`);
}

export function cannotWrite(code: ErrorCode, location: string, reason: string): SpringbokError {
  return new SpringbokError(code, `Cannot write '${displayLocation(location)}': ${reason}`);
}

/** For the failures of code that reads and writes share. */
export function asWriteFailure(error: unknown): never {
  if (!(error instanceof SpringbokError && error.message.startsWith('Cannot read'))) throw error;
  throw new SpringbokError(error.code, error.message.replace('read', 'write'));
}

export function stickyBitForbids(location: string): SpringbokError {
  return cannotWrite('ACCESS_DENIED', location, 'it belongs to another user, and its folder has the sticky bit');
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

const NETWORK_REASONS: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'the connection was cut',
  ENOTFOUND: 'unknown host',
  EAI_AGAIN: 'unknown host',
};

/** One line. When a host has several addresses, Node's error has a code and no message. */
export function reasonOf(error: unknown): string {
  const code = (error as NodeJS.ErrnoException | undefined)?.code ?? '';
  return NETWORK_REASONS[code] ?? (messageOf(error).split('\n')[0] || code);
}

export function codeForStatus(status: number): ErrorCode {
  if (status === 401 || status === 403) return 'ACCESS_DENIED';
  if (status === 404 || status === 410) return 'NOT_FOUND';
  return status >= 500 || status === 408 || status === 429 ? 'UNAVAILABLE' : 'INVALID_QUERY';
}
