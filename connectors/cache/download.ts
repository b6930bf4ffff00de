import { type FileHandle, open } from 'node:fs/promises';
import { runAll, type Semaphore, throwIfCancelled, untilAborted } from '../../base/index.ts';
import { cannotRead } from '../storage/failures.ts';
import { storageFor } from '../storage/index.ts';
import type { ByteRange, FileInfo, StorageContext } from '../storage/storage.ts';
import { SpareBuffers } from './spare-buffers.ts';

const buffers = new SpareBuffers(2 << 20);

/** Ranges on their way into a sparse file. A download goes on for as long as some query waits for it. */
export class Download {
  /** None if the download unpacks a whole file, of a size that is not known yet. */
  readonly ranges: readonly ByteRange[];
  readonly finished: Promise<void>;
  readonly #controller = new AbortController();
  #waiters = 0;

  /** `onEnd` is called before `finished` settles. */
  constructor(
    ranges: readonly ByteRange[],
    copy: (signal: AbortSignal) => Promise<void>,
    onEnd: (complete: boolean) => void,
  ) {
    this.ranges = ranges;
    this.finished = copy(this.#controller.signal).then(
      () => onEnd(true),
      (error: unknown) => {
        onEnd(false);
        throw error;
      },
    );
    this.finished.catch(() => undefined);
  }

  get abandoned(): boolean {
    return this.#controller.signal.aborted;
  }

  join(): void {
    this.#waiters++;
  }

  leave(): void {
    if (--this.#waiters === 0) this.abandon();
  }

  abandon(): void {
    this.#controller.abort();
  }
}

async function copyRange(file: FileInfo, range: ByteRange, handle: FileHandle, context: StorageContext): Promise<void> {
  const storage = await storageFor(file.location);
  const room = buffers.take();
  try {
    let position = range.start;
    for await (const bytes of storage.read(file, range, { ...context, room })) {
      for (let done = 0; done < bytes.length; ) {
        throwIfCancelled(context.signal);
        done += (await handle.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
      }
      position += bytes.length;
    }
    if (position !== range.end) throw cannotRead('UNAVAILABLE', file.location, 'the storage sent too few bytes');
  } finally {
    buffers.giveBack(room);
  }
}

/** Writes ranges into the existing file `path`, at their original offsets. */
export async function copyRanges(
  file: FileInfo,
  ranges: readonly ByteRange[],
  path: string,
  slots: Semaphore,
  context: StorageContext,
): Promise<void> {
  // The file is not opened before its turn, as thousands may be waiting.
  let opening: Promise<FileHandle> | undefined;
  await runAll(ranges, context.signal, (range, own) =>
    slots.run(async () => {
      throwIfCancelled(own);
      opening ??= open(path, 'r+');
      await copyRange(file, range, await opening, { ...context, signal: own });
    }),
  ).finally(async () => (await opening)?.close());
  await (await storageFor(file.location)).confirm?.(file, context);
}

/** Waits for all downloads, a failure or the signal, and then gives up the downloads that nobody else wants. */
export async function awaitDownloads(downloads: readonly Download[], signal: AbortSignal): Promise<void> {
  for (const download of downloads) download.join();
  try {
    await untilAborted(Promise.all(downloads.map(({ finished }) => finished)), signal);
  } finally {
    for (const download of downloads) download.leave();
    throwIfCancelled(signal);
  }
}
