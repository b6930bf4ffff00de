import type { WriteStream } from 'node:fs';
import { createWriteStream, statSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { messageOf, Semaphore, SpringbokError, throwIfCancelled } from '../../base/index.ts';
import type { FileCache, ReadContext, Unpacked } from '../contracts/context.ts';
import { isOwnFile } from '../storage/commit/record.ts';
import { checkRange, FileChanged, notFound } from '../storage/failures.ts';
import { isLocal, storageFor } from '../storage/index.ts';
import { bridgeGaps, inBatches, normalize, subtract, totalBytes } from '../storage/ranges.ts';
import { countBytes } from '../storage/scan-metrics.ts';
import type { ByteRange, FileInfo } from '../storage/storage.ts';
import { isStillCurrent } from '../storage/versions.ts';
import { awaitDownloads, copyRanges, Download } from './download.ts';
import type { SparseFile } from './sparse-file.ts';
import { SparseStore } from './sparse-store.ts';

const PARALLEL_DOWNLOADS = 12;
const PARALLEL_UNPACKINGS = 4;
const DOWNLOAD_BYTES = 16 << 20;

export interface FileCacheOptions {
  /** A daemon keeps this folder from one start to the next. The folder is untouched until a remote file is fetched. */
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
  readonly #unpackings = new Semaphore(PARALLEL_UNPACKINGS);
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
    if (file.member) {
      const whole = { start: 0, end: file.size };
      return (await this.#unpack(file, 'member', (own) => storage.read(file, whole, own), context)).path;
    }
    if (isLocal(file.location)) {
      const checkVersion = async (): Promise<void> => {
        const now = await storage.stat(file.location, context);
        if (!now) throw notFound(file.location);
        if (!isStillCurrent(file, now.identity)) throw new FileChanged(file.location);
      };
      await checkVersion();
      // The kernel opens the file later, and would read any file that has replaced it. Our own files are never replaced.
      if (!isOwnFile(file.location)) context.onCleanUp(() => (context.signal.aborted ? undefined : checkVersion()));
      countBytes(context.metrics, storage.name, 'local', totalBytes(wanted));
      return file.location;
    }
    return this.#writing(context, async () => {
      await this.#openStore().check(file, wanted);
      throwIfCancelled(context.signal);
      return this.#fetchRemote(file, wanted, storage.name, context);
    });
  }

  unpack(file: FileInfo, unpacked: Unpacked, context: ReadContext): Promise<{ path: string; size: number }> {
    return this.#unpack(file, 'unpacked', unpacked, context);
  }

  /** `form` tells apart the copies of a file that is packed twice. */
  #unpack(file: FileInfo, form: string, unpacked: Unpacked, context: ReadContext): Promise<SparseFile> {
    return this.#writing(context, async () => {
      const version = { location: file.location, identity: `${file.identity} ${form}`, size: 0 };
      await this.#openStore().check(version, []);
      throwIfCancelled(context.signal);
      const store = this.#openStore();
      const copy = store.copyFor(version, []);
      this.#addReader(store, copy, [], context);
      if (copy.complete.length > 0) return copy;
      const openCopy = (): WriteStream => createWriteStream(copy.path, { flags: 'r+', highWaterMark: 4 << 20 });
      const write = (signal: AbortSignal): Promise<void> =>
        this.#unpackings.run(() => pipeline(unpacked({ ...context, signal }), openCopy(), { signal }));
      const onEnd = (complete: boolean): void => {
        copy.size = statSync(copy.path, { throwIfNoEntry: false })?.size ?? 0;
        const whole = [{ start: 0, end: copy.size }];
        store.reserve(copy, whole);
        if (complete) copy.complete = whole;
      };
      await awaitDownloads([copy.underWay[0] ?? this.#start(store, copy, [], write, onEnd)], context.signal);
      return copy;
    });
  }

  async #writing<T>(context: ReadContext, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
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
    const store = this.#openStore();
    const copy = store.copyFor(file, wanted);
    const askedBefore = copy.readers.get(context);
    this.#addReader(store, copy, wanted, context);
    const { underWay } = copy;
    const shared = underWay.filter(({ ranges }) => totalBytes(subtract(ranges, wanted)) < totalBytes(ranges));
    const present = normalize([...copy.complete, ...underWay.flatMap(({ ranges }) => ranges)]);
    const missing = subtract(bridgeGaps(subtract(wanted, present)), present);
    store.reserve(copy, missing);
    const started = inBatches(missing, DOWNLOAD_BYTES).map((ranges) =>
      this.#download(store, copy, file, ranges, context),
    );
    await awaitDownloads([...shared, ...started], context.signal);
    const hits = subtract(subtract(wanted, askedBefore ?? []), missing);
    countBytes(context.metrics, storage, 'cached', totalBytes(hits));
    return copy.path;
  }

  #openStore(): SparseStore {
    if (!this.#store?.intact) this.#store = new SparseStore(this.#directory, this.capacityBytes);
    return this.#store;
  }

  /** Keeps a copy until the context's clean-ups run. */
  #addReader(store: SparseStore, copy: SparseFile, wanted: readonly ByteRange[], context: ReadContext): void {
    const askedBefore = copy.readers.get(context);
    copy.readers.set(context, normalize([...(askedBefore ?? []), ...wanted]));
    if (askedBefore) return;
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

  #download(store: SparseStore, copy: SparseFile, file: FileInfo, ranges: ByteRange[], context: ReadContext): Download {
    // A download belongs to no one query, so it has a signal of its own.
    const write = (signal: AbortSignal): Promise<void> =>
      copyRanges(file, ranges, copy.path, this.#slots, { ...context, signal });
    return this.#start(store, copy, ranges, write, (complete) => {
      if (complete) copy.complete = normalize([...copy.complete, ...ranges]);
    });
  }

  #start(
    store: SparseStore,
    copy: SparseFile,
    ranges: readonly ByteRange[],
    write: (signal: AbortSignal) => Promise<void>,
    onEnd: (complete: boolean) => void,
  ): Download {
    const writeAndSum = (signal: AbortSignal): Promise<void> => write(signal).then(() => copy.checksums.add(ranges));
    const download: Download = new Download(ranges, writeAndSum, (complete) => {
      onEnd(complete);
      copy.downloads.delete(download);
      copy.noteOwnWrites();
      store.release(copy);
    });
    copy.downloads.add(download);
    return download;
  }
}
