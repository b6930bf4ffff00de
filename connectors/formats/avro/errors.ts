import { messageOf, SpringbokError } from '../../../base/index.ts';

export const MAX_HEADER_BYTES = 16 << 20;
/** Packed or unpacked. Writers usually end a block at 64 KB. */
export const MAX_BLOCK_BYTES = 256 << 20;
export const MAX_SCHEMA_DEPTH = 100;
/** Counted with every use of a named type spelled out. */
export const MAX_SCHEMA_TYPES = 100_000;
export const MAX_VALUE_DEPTH = 1000;

export class LimitError extends Error {}

export function blockTooLarge(): LimitError {
  return new LimitError(`a block is larger than ${MAX_BLOCK_BYTES >> 20} MiB, or its size is damaged`);
}

/** Names the file in an error from decoding it. Errors of storage and cancellations stay as they are. */
export function fileError(location: string, error: unknown): Error {
  if (error instanceof SpringbokError || (error instanceof Error && error.name === 'AbortError')) return error;
  const start = `Cannot read the Avro file '${location}'`;
  return error instanceof LimitError
    ? new SpringbokError('LIMIT_EXCEEDED', `${start}: ${error.message}`)
    : new SpringbokError('BAD_DATA', `${start}: ${messageOf(error)}`, { cause: error });
}
