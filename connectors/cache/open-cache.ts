import { messageOf, Semaphore, SpringbokError, throwIfCancelled } from '../../kernel/index.ts';
import type { ReadContext } from '../context.ts';
import { countBytes } from '../scan-metrics.ts';
import { isOwnFile } from '../storage/commit/record.ts';
import { checkRange, fileChanged, notFound } from '../storage/failures.ts';
import { isLocal, storageFor } from '../storage/index.ts';
import type { ByteRange, FileInfo } from '../storage/storage.ts';
import { awaitDownloads, Download } from './download.ts';
import type { FileCache } from './file-cache.ts';
import { bridgeGaps, inBatches, normalize, subtract, totalBytes } from './ranges.ts';
import type { SparseFile } from './sparse-file.ts';
import { SparseStore } from './sparse-store.ts';

const PARALLEL_DOWNLOADS = 12;
const DOWNLOAD_BYTES = 16 << 20;

export interface FileCacheOptions {
  /** The same for each start of a daemon. It is first touched when a remote file is fetched. */
  readonly directory: string;
  readonly capacityBytes: number;
}

export function openFileCache(options: FileCacheOptions): FileCache {
  return new DiskCache(options);
}

class DiskCache implements FileCache {
  readonly capacityBytes: number;
  readonly #directory: string;
  readonly #slots = new Semaphore(PARALLEL_DOWNLOADS);
  #store: SparseStore | undefined;

  constructor({ directory, capacityBytes }: FileCacheOptions) {
    this.#directory = directory;
    this.capacityBytes = capacityBytes;
  }

  get usedBytes(): number {
    return this.#store?.bytes ?? 0;
  }

  async fetch(file: FileInfo, ranges: readonly ByteRange[] | undefined, context: ReadContext): Promise<string> {
    for (const range of ranges ?? []) checkRange(file, range);
    const wanted = normalize(ranges ?? [{ start: 0, end: file.size }]);
    const storage = await storageFor(file.location);
    throwIfCancelled(context.signal);
    if (isLocal(file.location)) {
      const checkVersion = async (): Promise<void> => {
        const now = await storage.stat(file.location, context);
        if (!now) throw notFound(file.location);
        if (now.identity !== file.identity) throw fileChanged(file.location);
      };
      await checkVersion();
      // The kernel opens the file later, and would read whatever has taken its place by then. Nothing takes ours.
      if (!isOwnFile(file.location)) context.onCleanUp(() => (context.signal.aborted ? undefined : checkVersion()));
      countBytes(context.metrics, storage.name, 'local', totalBytes(wanted));
      return file.location;
    }
    try {
      return await this.#fetchRemote(file, wanted, storage.name, context);
    } catch (error) {
      if (error instanceof SpringbokError) throw error;
      throwIfCancelled(context.signal);
      const message = `Cannot write to the file cache in '${this.#directory}': ${messageOf(error)}`;
      throw new SpringbokError('UNAVAILABLE', message, { cause: error });
    }
  }

  async close(): Promise<void> {
    const store = this.#store;
    this.#store = undefined;
    await store?.close();
  }

  /** Nothing is awaited until the downloads are chosen, so no other fetch can come between. */
  async #fetchRemote(file: FileInfo, wanted: ByteRange[], storage: string, context: ReadContext): Promise<string> {
    if (!this.#store?.intact) this.#store = new SparseStore(this.#directory, this.capacityBytes);
    const store = this.#store;
    const copy = store.copyFor(file, wanted);
    const askedBefore = copy.readers.get(context);
    copy.readers.set(context, normalize([...(askedBefore ?? []), ...wanted]));
    const shared = [...copy.downloads].filter(
      ({ ranges, abandoned }) => !abandoned && totalBytes(subtract(ranges, wanted)) < totalBytes(ranges),
    );
    const underWay = [...copy.downloads].filter(({ abandoned }) => !abandoned).flatMap(({ ranges }) => ranges);
    const present = normalize([...copy.complete, ...underWay]);
    const missing = subtract(bridgeGaps(subtract(wanted, present)), present);
    store.reserve(copy, missing);
    const started = inBatches(missing, DOWNLOAD_BYTES).map((ranges) =>
      this.#download(store, copy, file, ranges, context),
    );
    if (!askedBefore) {
      context.onCleanUp(async () => {
        const wasDamaged = !copy.isIntact();
        copy.readers.delete(context);
        store.release(copy);
        await store.settled();
        // Another try fetches the file anew.
        if (wasDamaged && !context.signal.aborted) {
          throw new SpringbokError('UNAVAILABLE', `A file in the cache '${this.#directory}' changed while it was read`);
        }
      });
    }
    await awaitDownloads([...shared, ...started], context.signal);
    const hits = subtract(subtract(wanted, askedBefore ?? []), missing);
    countBytes(context.metrics, storage, 'cached', totalBytes(hits));
    return copy.path;
  }

  #download(store: SparseStore, copy: SparseFile, file: FileInfo, ranges: ByteRange[], context: ReadContext): Download {
    const onEnd = (complete: boolean): void => {
      if (complete) copy.complete = normalize([...copy.complete, ...ranges]);
      copy.downloads.delete(download);
      copy.noteOwnWrites();
      store.release(copy);
    };
    const download = new Download({ file, ranges, path: copy.path, slots: this.#slots, context, onEnd });
    copy.downloads.add(download);
    return download;
  }
}
