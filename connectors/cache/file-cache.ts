import type { ReadContext } from '../context.ts';
import type { ByteRange, FileInfo, StorageContext } from '../storage/storage.ts';

/** Its context has another signal than the query's, as several queries may wait for the bytes. */
export type Unpacked = (context: StorageContext) => AsyncIterable<Uint8Array>;

/** A daemon's bounded cache of remote files, each a sparse local file with its bytes at their original offsets. */
export interface FileCache {
  readonly capacityBytes: number;
  /** 0 until the first remote file is fetched. */
  readonly usedBytes: number;
  /**
   * A local path at which these ranges, or else the whole file, can be read until the context's clean-ups run.
   * A local file is read in place. The path's name tells nothing of the format, and the kernel's readers would expand
   * `*`, `?` and `[` in it: see `kernelPath`.
   */
  fetch(file: FileInfo, ranges: readonly ByteRange[] | undefined, context: ReadContext): Promise<string>;
  /** As `fetch`, for the bytes that a file unpacks to. `unpacked` is called only if the cache lacks them. */
  unpack(file: FileInfo, unpacked: Unpacked, context: ReadContext): Promise<{ path: string; size: number }>;
  close(): Promise<void>;
}
