import { closeSync, ftruncateSync, openSync, statSync } from 'node:fs';
import { normalize, totalBytes } from '../storage/ranges.ts';
import type { ByteRange } from '../storage/storage.ts';
import { Checksums, type Piece } from './checksums.ts';
import type { Download } from './download.ts';

/** What even a nearly empty file takes on disk. */
const OVERHEAD_BYTES = 4096;

/** The local copy of parts of one version of a remote file. */
export class SparseFile {
  readonly key: string;
  readonly path: string;
  /** An unpacked copy learns its size when it has been written. */
  size: number;
  /** Only ranges that are fully written. */
  complete: readonly ByteRange[];
  readonly checksums: Checksums;
  readonly downloads = new Set<Download>();
  /** The contexts that read the copy, each with the ranges that it has asked for. */
  readonly readers = new Map<object, readonly ByteRange[]>();
  /** Every range that was ever started, since a failed download takes room too. */
  reserved: readonly ByteRange[];
  #modified: bigint | undefined;

  constructor(key: string, path: string, size: number, pieces: readonly Piece[] = []) {
    this.key = key;
    this.path = path;
    this.size = size;
    this.checksums = new Checksums(path, pieces);
    this.complete = normalize(pieces);
    this.reserved = this.complete;
    this.noteOwnWrites();
  }

  get underWay(): Download[] {
    return [...this.downloads].filter(({ abandoned }) => !abandoned);
  }

  get diskBytes(): number {
    return totalBytes(this.reserved) + OVERHEAD_BYTES;
  }

  get inUse(): boolean {
    return this.readers.size > 0 || this.downloads.size > 0;
  }

  create(): void {
    const descriptor = openSync(this.path, 'wx', 0o600);
    try {
      ftruncateSync(descriptor, this.size);
    } finally {
      closeSync(descriptor);
    }
    this.noteOwnWrites();
  }

  noteOwnWrites(): void {
    this.#modified = statSync(this.path, { throwIfNoEntry: false, bigint: true })?.mtimeNs;
  }

  /** False once anything else has deleted, cut or written to the copy, or the copy has failed a checksum. */
  isIntact(): boolean {
    if (this.checksums.hasFailed) return false;
    const now = statSync(this.path, { throwIfNoEntry: false, bigint: true });
    if ([...this.downloads].some(({ ranges }) => ranges.length === 0)) return now !== undefined;
    return now?.size === BigInt(this.size) && (this.downloads.size > 0 || now.mtimeNs === this.#modified);
  }
}
