import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { displayLocation } from '../storage/index.ts';
import { normalize, subtract, totalBytes } from '../storage/ranges.ts';
import type { ByteRange, FileInfo } from '../storage/storage.ts';
import { saveIndex, takeIndex } from './cache-index.ts';
import { type LockedFolder, lockFolder } from './folder-lock.ts';
import { digest } from './sealed-json.ts';
import { SparseFile } from './sparse-file.ts';

const keyOf = (file: FileInfo): string => digest(JSON.stringify([file.location, file.identity, file.size]));

/** The sparse files in a locked folder, kept within a capacity by dropping the least recently used. */
export class SparseStore {
  readonly #folder: LockedFolder;
  readonly #capacityBytes: number;
  /** In order of use. */
  readonly #current = new Map<string, SparseFile>();
  /** Copies that are no longer handed out. Each is deleted when its last reader leaves. */
  readonly #retired = new Set<SparseFile>();
  readonly #deletions = new Set<Promise<void>>();
  #bytes = 0;

  constructor(directory: string, capacityBytes: number) {
    this.#folder = lockFolder(directory);
    this.#capacityBytes = capacityBytes;
    for (const copy of takeIndex(this.#folder)) this.#add(copy);
    this.#evict(0);
  }

  get bytes(): number {
    return this.#bytes;
  }

  /** False once somebody has deleted the folder. */
  get intact(): boolean {
    return existsSync(join(this.#folder.path, this.#folder.lockName));
  }

  /** Goes before `copyFor`, which then replaces a copy that has rotted. */
  async check(file: FileInfo, wanted: readonly ByteRange[]): Promise<void> {
    await this.#current.get(keyOf(file))?.checksums.check(wanted);
  }

  /** The copy that is to hold these ranges. The caller must become its reader at once. */
  copyFor(file: FileInfo, wanted: readonly ByteRange[]): SparseFile {
    const key = keyOf(file);
    const known = this.#current.get(key);
    if (known) {
      this.#current.delete(key);
      if (known.isIntact() && !this.#outgrows(known, wanted)) {
        this.#current.set(key, known);
        return known;
      }
      this.#retired.add(known);
      this.release(known);
    }
    // The kernel's errors name this path, so it ends with the original's name, in a form that no reader interprets.
    const name = basename(displayLocation(file.location))
      .replace(/[^\w.-]/g, '_')
      .slice(-100);
    const copy = new SparseFile(key, join(this.#folder.path, `${randomUUID()}-${name}.cached`), file.size);
    copy.create();
    this.#add(copy);
    return copy;
  }

  reserve(copy: SparseFile, ranges: readonly ByteRange[]): void {
    this.#bytes -= copy.diskBytes;
    copy.reserved = normalize([...copy.reserved, ...ranges]);
    this.#bytes += copy.diskBytes;
    this.#evict(0);
  }

  /** To be called whenever a reader or a download has left. */
  release(copy: SparseFile): void {
    if (copy.inUse) return;
    if (this.#retired.delete(copy)) this.#delete(copy);
    else if (copy.diskBytes > this.#capacityBytes && this.#current.get(copy.key) === copy) this.#drop(copy);
    this.#evict(0);
  }

  async settled(): Promise<void> {
    await Promise.all(this.#deletions);
  }

  async close(): Promise<void> {
    const downloads = [...this.#current.values(), ...this.#retired].flatMap((copy) => [...copy.downloads]);
    for (const download of downloads) download.abandon();
    await Promise.allSettled(downloads.map(({ finished }) => finished));
    await this.settled();
    for (const { path } of this.#retired) rmSync(path, { force: true });
    const files = [...this.#current.values()];
    // A late release must not delete what the folder's next owner relies on.
    this.#current.clear();
    this.#retired.clear();
    try {
      if (this.intact) saveIndex(this.#folder, files);
    } finally {
      this.#folder.release();
    }
  }

  /** Part of a file cannot be freed, so a copy that is read on and on would grow past any capacity. */
  #outgrows(copy: SparseFile, wanted: readonly ByteRange[]): boolean {
    const growth = totalBytes(subtract(wanted, copy.reserved));
    if (growth === 0) return false;
    const hasUnwantedBytes = totalBytes(subtract(copy.reserved, wanted)) > 0;
    if (hasUnwantedBytes && copy.diskBytes + growth > this.#capacityBytes) return true;
    this.#evict(growth);
    return hasUnwantedBytes && !copy.inUse && this.#bytes + growth > this.#capacityBytes;
  }

  #evict(room: number): void {
    for (const copy of this.#current.values()) {
      if (this.#bytes + room <= this.#capacityBytes) return;
      if (!copy.inUse) this.#drop(copy);
    }
  }

  #add(copy: SparseFile): void {
    this.#current.set(copy.key, copy);
    this.#bytes += copy.diskBytes;
  }

  #drop(copy: SparseFile): void {
    this.#current.delete(copy.key);
    this.#delete(copy);
  }

  #delete(copy: SparseFile): void {
    this.#bytes -= copy.diskBytes;
    const deletion: Promise<void> = rm(copy.path, { force: true })
      .catch(() => undefined)
      .then(() => void this.#deletions.delete(deletion));
    this.#deletions.add(deletion);
  }
}
