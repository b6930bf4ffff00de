import { setMaxListeners } from 'node:events';
import { throwIfCancelled } from './errors.ts';

export interface AbortScope {
  readonly signal: AbortSignal;
  abort(reason?: unknown): void;
  /** Stops following the parents, which may live much longer. */
  detach(): void;
}

/** Most scopes end without a fault, and a new exception for each would record a stack. */
const ENDED = new DOMException('This operation was aborted', 'AbortError');

/** A signal that is aborted with any of its parents, or by itself. */
export function abortScope(...parents: ReadonlyArray<AbortSignal | undefined>): AbortScope {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const follow = (event: Event): void => controller.abort((event.target as AbortSignal).reason);
  for (const parent of parents) {
    if (parent?.aborted) controller.abort(parent.reason);
    parent?.addEventListener('abort', follow, { once: true });
  }
  return {
    signal: controller.signal,
    abort: (reason) => controller.abort(reason ?? ENDED),
    detach(): void {
      for (const parent of parents) parent?.removeEventListener('abort', follow);
    },
  };
}

/** Stops waiting for work that cannot be cancelled, and fails with the signal's reason. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Whether the work ends without a failure. The failure itself is dropped. */
export async function succeeds(work: Promise<unknown>): Promise<boolean> {
  return (await Promise.allSettled([work]))[0].status === 'fulfilled';
}

/** Calls `close` if the work fails, for a resource that the caller would otherwise never get. */
export function closeOnFailure<T>(work: Promise<T>, close: () => Promise<void>): Promise<T> {
  return work.catch(async (error: unknown) => {
    await close();
    throw error;
  });
}

/** A promise with its resolver. Node 20 lacks `Promise.withResolvers`. */
export function deferred(): { readonly promise: Promise<void>; resolve(): void } {
  let resolve = (): void => undefined;
  const promise = new Promise<void>((resolver) => {
    resolve = resolver;
  });
  return { promise, resolve };
}

/** Runs all jobs at once. The first failure cancels the others, and is thrown when all have stopped. */
export async function runAll<Item, Result>(
  items: readonly Item[],
  signal: AbortSignal,
  job: (item: Item, signal: AbortSignal, index: number) => Promise<Result>,
): Promise<Result[]> {
  const scope = abortScope(signal);
  const failures: unknown[] = [];
  const results = await Promise.all(
    items.map((item, index) =>
      job(item, scope.signal, index).catch((error: unknown) => {
        failures.push(error);
        scope.abort(error);
      }),
    ),
  );
  scope.detach();
  if (failures.length > 0) throw failures[0];
  return results as Result[];
}

/**
 * A generator that waits at a `yield` cannot see its signal, and keeps all that it holds for as long as its reader
 * stays away. This wrapper ends the generator at the abort, and throws the cause if the reader comes back.
 */
export async function* endingOnAbort<Item, Result>(
  items: AsyncGenerator<Item, Result>,
  signal: AbortSignal,
): AsyncGenerator<Item, Result> {
  const end = (): Promise<unknown> => items.return(undefined as Result);
  const onAbort = (): void => void end().catch(() => undefined);
  try {
    for (;;) {
      const next = await items.next();
      if (next.done) return next.value;
      throwIfCancelled(signal);
      signal.addEventListener('abort', onAbort);
      yield next.value;
      signal.removeEventListener('abort', onAbort);
      throwIfCancelled(signal);
    }
  } finally {
    signal.removeEventListener('abort', onAbort);
    await end();
  }
}

/**
 * Gives one stream after another, while the next ones already compute their first items. `inFlight` says how many may
 * be open, from the number that have ended.
 */
export async function* concatenate<Item>(
  streams: ReadonlyArray<(signal: AbortSignal) => AsyncIterable<Item>>,
  inFlight: (ended: number) => number,
  signal: AbortSignal,
): AsyncGenerator<Item> {
  const scope = abortScope(signal);
  const open: Array<{ iterator: AsyncIterator<Item>; first: Promise<IteratorResult<Item>> }> = [];
  try {
    for (let ended = 0; ended < streams.length; ended++) {
      for (const stream of streams.slice(ended + open.length, ended + inFlight(ended))) {
        const iterator = stream(scope.signal)[Symbol.asyncIterator]();
        const first = iterator.next();
        // A stream's failure is thrown when its turn comes.
        first.catch(() => undefined);
        open.push({ iterator, first });
      }
      const { iterator, first } = open[0] as (typeof open)[number];
      for (let next = await first; !next.done; next = await iterator.next()) yield next.value;
      open.shift();
    }
  } finally {
    scope.abort();
    scope.detach();
    await Promise.allSettled(open.map(({ iterator }) => iterator.return?.()));
  }
}

/** Maps with at most `limit` jobs running. After a failure it starts no more, and throws once the others have ended. */
export async function mapBounded<T, R>(
  items: readonly T[],
  limit: number,
  job: (item: T, index: number) => Promise<R>,
): Promise<R[]> {
  const results = new Array<R>(items.length);
  let failure: { readonly index: number; readonly error: unknown } | undefined;
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < items.length && !failure) {
      const index = next++;
      try {
        results[index] = await job(items[index] as T, index);
      } catch (error) {
        // The earliest item's failure is reported, so that the message is the same in every run.
        if (!failure || index < (failure as { index: number }).index) failure = { index, error };
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, work));
  if (failure) throw failure.error;
  return results;
}
