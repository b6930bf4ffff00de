import type { Readable } from 'node:stream';
import { SpringbokError, throwIfCancelled } from '../../base/errors.ts';
import { cannotRead, checkRange, reasonOf } from './failures.ts';
import type { ByteRange, FileInfo } from './storage.ts';
import { afterSilence, backOff, idleTimeoutMs, onAbort, TimeoutError } from './timeouts.ts';

const ATTEMPTS_WITHOUT_PROGRESS = 3;

/** Only the server's silence counts towards the time-out, not the consumer's. */
export async function* chunksOf(body: Readable, signal: AbortSignal): AsyncIterable<Buffer> {
  const milliseconds = idleTimeoutMs();
  const giveUp = (): unknown => body.destroy(new TimeoutError('answer', milliseconds));
  const stopListening = onAbort(signal, () => body.destroy());
  let callOff = afterSilence(milliseconds, giveUp);
  try {
    throwIfCancelled(signal);
    for await (const chunk of body) {
      callOff();
      yield chunk;
      callOff = afterSilence(milliseconds, giveUp);
    }
  } catch (error) {
    throwIfCancelled(signal);
    throw error;
  } finally {
    callOff();
    stopListening();
    body.destroy();
  }
}

/** Fails unless the body has exactly this length. */
export async function* exactChunksOf(body: Readable, length: number, signal: AbortSignal): AsyncIterable<Buffer> {
  let received = 0;
  for await (const chunk of chunksOf(body, signal)) {
    received += chunk.length;
    if (received > length) throw new Error(`the reply is longer than the ${length} bytes asked for`);
    yield chunk;
  }
  if (received < length) throw new Error(`the reply ended after ${received} of ${length} bytes`);
}

/**
 * Reads a range, and asks again for the rest whenever a body is cut. `open` must check that a body is of this version
 * and starts at the right byte. A `SpringbokError` is final.
 */
export async function* readResuming(
  file: FileInfo,
  range: ByteRange,
  signal: AbortSignal,
  open: (rest: ByteRange) => Promise<Readable>,
): AsyncIterable<Uint8Array> {
  checkRange(file, range);
  let { start } = range;
  for (let failures = 0; start < range.end; ) {
    try {
      const body = await open({ start, end: range.end });
      for await (const chunk of exactChunksOf(body, range.end - start, signal)) {
        start += chunk.length;
        failures = 0;
        yield chunk;
      }
    } catch (error) {
      if (error instanceof SpringbokError) throw error;
      if (start === range.end) return;
      if (++failures === ATTEMPTS_WITHOUT_PROGRESS) throw cannotRead('UNAVAILABLE', file.location, reasonOf(error));
      await backOff(failures, signal);
    }
  }
}

export function rangeHeader({ start, end }: ByteRange): string {
  return `bytes=${start}-${end - 1}`;
}
