import { KernelError, messageOf, SpringbokError } from '../../base/index.ts';
import { cannotRead } from '../storage/failures.ts';

/** Stops the reading of a file that may be sound. */
export class Refusal extends Error {
  readonly code: 'LIMIT_EXCEEDED' | 'UNSUPPORTED' | 'BAD_DATA';

  constructor(code: Refusal['code'], message: string) {
    super(message);
    this.code = code;
  }
}

/** Names the file in an error from decoding it. Errors of storage and cancellations stay as they are. */
export function fileError(location: string, kind: string, error: unknown): Error {
  if (error instanceof SpringbokError) return error;
  if (error instanceof Refusal) return cannotRead(error.code, location, error.message);
  const reason = error instanceof RangeError ? 'an offset points outside its data' : messageOf(error);
  return cannotRead('BAD_DATA', location, `the ${kind} is cut off or damaged (${reason})`);
}

/** As `fileError`, for an error from sending a batch too. The kernel's complaints about values do not name the file. */
export function batchError(location: string, kind: string, error: unknown): Error {
  const isOfValues = error instanceof KernelError && error.code !== 'LIMIT_EXCEEDED' && error.code !== 'UNSUPPORTED';
  return fileError(location, kind, isOfValues ? new Error(error.message) : error);
}
