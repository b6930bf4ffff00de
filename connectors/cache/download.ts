import { open } from 'node:fs/promises';
import { type Semaphore, throwIfCancelled } from '../../kernel/index.ts';
import { cannotRead } from '../storage/failures.ts';
import { storageFor } from '../storage/index.ts';
import type { ByteRange, FileInfo, StorageContext } from '../storage/storage.ts';

export interface DownloadJob {
  readonly file: FileInfo;
  readonly range: ByteRange;
  /** An existing file, which takes the bytes at their original offsets. */
  readonly path: string;
  readonly slots: Semaphore;
  /** Its signal is not used: a download belongs to no one query. */
  readonly context: StorageContext;
  /** Called before `finished` settles. */
  onEnd(complete: boolean): void;
}

/** One range on its way into a sparse file. It goes on for as long as some query wants it. */
export class Download {
  readonly range: ByteRange;
  readonly finished: Promise<void>;
  readonly #controller = new AbortController();
  #takers = 0;

  constructor(job: DownloadJob) {
    this.range = job.range;
    this.finished = job.slots
      .run(() => copyRange(job, this.#controller.signal))
      .then(
        () => job.onEnd(true),
        (error: unknown) => {
          job.onEnd(false);
          throw error;
        },
      );
    this.finished.catch(() => undefined);
  }

  get abandoned(): boolean {
    return this.#controller.signal.aborted;
  }

  join(): void {
    this.#takers++;
  }

  leave(): void {
    if (--this.#takers === 0) this.abandon();
  }

  abandon(): void {
    this.#controller.abort();
  }
}

async function copyRange({ file, range, path, context }: DownloadJob, signal: AbortSignal): Promise<void> {
  throwIfCancelled(signal);
  const storage = await storageFor(file.location);
  const handle = await open(path, 'r+');
  try {
    let position = range.start;
    for await (const bytes of storage.read(file, range, { ...context, signal })) {
      for (let done = 0; done < bytes.length; ) {
        throwIfCancelled(signal);
        done += (await handle.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
      }
      position += bytes.length;
    }
    if (position !== range.end) throw cannotRead('UNAVAILABLE', file.location, 'the storage sent too few bytes');
  } finally {
    await handle.close();
  }
}

/** Waits for all downloads, or for the first failure or the signal, and then gives up those that nobody else wants. */
export async function awaitDownloads(downloads: readonly Download[], signal: AbortSignal): Promise<void> {
  const { promise: aborted, stop } = whenAborted(signal);
  for (const download of downloads) download.join();
  try {
    await Promise.race([Promise.all(downloads.map(({ finished }) => finished)), aborted]);
    throwIfCancelled(signal);
  } finally {
    stop();
    for (const download of downloads) download.leave();
  }
}

function whenAborted(signal: AbortSignal): { promise: Promise<void>; stop(): void } {
  let wake = (): void => undefined;
  const promise = new Promise<void>((resolve) => {
    wake = resolve;
  });
  if (signal.aborted) wake();
  signal.addEventListener('abort', wake);
  return { promise, stop: () => signal.removeEventListener('abort', wake) };
}
