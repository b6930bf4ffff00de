import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { throwIfCancelled } from '../../base/errors.ts';
import { invalid, untilAborted } from '../../base/index.ts';

export const CONNECT_TIMEOUT_MS = 3000;
/** An upload may take this many times the usual silence: a DataNode may be replacing a dead one in its pipeline. */
export const UPLOAD_TIMEOUT_FACTOR = 6;
const CLEAN_UP_MS = 30_000;
const DEFAULT_IDLE_SECONDS = 20;
const MAX_IDLE_SECONDS = 86_400;

/** How long a server may stay silent. */
export function idleTimeoutMs(): number {
  const seconds = Number(process.env.SPRINGBOK_STORAGE_TIMEOUT || DEFAULT_IDLE_SECONDS);
  if (seconds > 0 && seconds <= MAX_IDLE_SECONDS) return seconds * 1000;
  return invalid(`SPRINGBOK_STORAGE_TIMEOUT must be a number of seconds, above 0 and at most ${MAX_IDLE_SECONDS}`);
}

/** For removing what a failed or cancelled write has left. */
export function cleanUpSignal(): AbortSignal {
  return AbortSignal.timeout(CLEAN_UP_MS);
}

export class TimeoutError extends Error {
  constructor(what: string, milliseconds: number) {
    super(`no ${what} within ${milliseconds / 1000} s`);
  }
}

/** Returns the function that calls the action off. Waiting input is handled first, so a busy event loop blames no server. */
export function afterSilence(milliseconds: number, action: () => void): () => void {
  let immediate: NodeJS.Immediate | undefined;
  const timer = setTimeout(() => {
    immediate = setImmediate(action);
  }, milliseconds);
  return () => {
    clearTimeout(timer);
    clearImmediate(immediate);
  };
}

/** Returns the function that stops listening. */
export function onAbort(signal: AbortSignal, action: () => void): () => void {
  // All reads of a query share its signal, and Node warns past ten listeners.
  setMaxListeners(0, signal);
  signal.addEventListener('abort', action);
  return () => signal.removeEventListener('abort', action);
}

/** Fails as soon as the signal fires or the time is up, even if the work ignores the signal that it is given. */
export async function waitFor<T>(
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
  milliseconds: number = idleTimeoutMs(),
): Promise<T> {
  throwIfCancelled(signal);
  const controller = new AbortController();
  const callOff = afterSilence(milliseconds, () => controller.abort(new TimeoutError('answer', milliseconds)));
  const stopListening = onAbort(signal, () => controller.abort());
  try {
    return await untilAborted(work(controller.signal), controller.signal);
  } catch (error) {
    throwIfCancelled(signal);
    throw error;
  } finally {
    callOff();
    stopListening();
  }
}

/** Waits about twice as long after each failure, up to two seconds. */
export async function backOff(failures: number, signal: AbortSignal): Promise<void> {
  const milliseconds = Math.min(50 * 2 ** failures, 2000) * (0.75 + Math.random() / 2);
  setMaxListeners(0, signal);
  await sleep(milliseconds, undefined, { signal }).catch(() => throwIfCancelled(signal));
}
