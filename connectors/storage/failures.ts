import { type ErrorCode, messageOf, SpringbokError } from '../../base/errors.ts';
import { displayLocation } from './locations.ts';
import type { ByteRange, FileInfo } from './storage.ts';

/** A failure to read or write one location. */
export class StorageError extends SpringbokError {
  readonly location: string;
  readonly reason: string;

  constructor(code: ErrorCode, action: 'read' | 'write', location: string, reason: string, options?: ErrorOptions) {
    super(code, `Cannot ${action} '${displayLocation(location)}': ${reason}`, options);
    this.location = displayLocation(location);
    this.reason = reason;
  }
}

/** The file is no longer the version that was listed. */
export class FileChanged extends StorageError {
  constructor(location: string) {
    super('BAD_DATA', 'read', location, 'it changed while the query was reading it. Run the query again');
  }
}

export function cannotRead(code: ErrorCode, location: string, reason: string, options?: ErrorOptions): SpringbokError {
  return new StorageError(code, 'read', location, reason, options);
}

export function cannotWrite(code: ErrorCode, location: string, reason: string): SpringbokError {
  return new StorageError(code, 'write', location, reason);
}

/** Rethrows a failure of code that reads and writes share as the failure of a write. */
export function asWriteFailure(error: unknown): never {
  if (!(error instanceof StorageError)) throw error;
  throw new StorageError(error.code, 'write', error.location, error.reason, { cause: error.cause });
}

export function stickyBitForbids(location: string): SpringbokError {
  return cannotWrite('ACCESS_DENIED', location, 'it belongs to another user, and its folder has the sticky bit');
}

export function notFound(location: string): SpringbokError {
  return cannotRead('NOT_FOUND', location, 'it does not exist');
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
