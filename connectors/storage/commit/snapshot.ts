import { getOrCreate, mapBounded } from '../../../base/index.ts';
import { storageFor } from '../index.ts';
import { childLocation } from '../locations.ts';
import type { CommitContext, FileInfo } from '../storage.ts';
import { awaitWriter } from './finish.ts';
import { type Head, isSameState, PARALLEL_CHANGES } from './log.ts';
import { addPin } from './pins.ts';
import { findRetired, sweep, sweepReleased } from './retired.ts';

/** What commits have done to a snapshot's files: nothing, moved some to where they can still be read, or removed some. */
export type FilesOutcome = 'unchanged' | 'retired' | 'lost';

/**
 * The one state of each table that a query reads, however often it names the table or is run again. A snapshot pins the
 * commits that it has listed, so that later commits keep its files.
 */
export class QuerySnapshot {
  /** Grows by one with each release. */
  generation = 1;
  readonly #values = new Map<string, unknown>();
  readonly #loading = new Map<string, Promise<unknown>>();
  readonly #heads: Head[] = [];
  /** Where each version of a file was listed, and where it is now. */
  readonly #files = new Map<string, { readonly listedAt: string; file: FileInfo }>();
  readonly #pins: Array<{ readonly root: string; readonly context: CommitContext; remove(): boolean }> = [];

  get isPinned(): boolean {
    return this.#pins.length > 0;
  }

  /** What `load` gave the first time that it succeeded. */
  async once<T>(key: string, load: () => Promise<T>): Promise<T> {
    if (this.#values.has(key)) return this.#values.get(key) as T;
    const value = await getOrCreate(this.#loading, key, () => load().finally(() => this.#loading.delete(key)));
    this.#values.set(key, value);
    return value as T;
  }

  /** To be called before the logs are checked again: a commit that the check misses then sees the pin. */
  pin(heads: readonly Head[], context: CommitContext): void {
    const { pinDirectory } = context;
    if (pinDirectory === undefined) return;
    for (const head of heads) this.#pins.push({ root: head.root, context, remove: addPin(head, pinDirectory) });
  }

  /** Notes the logs of a listing that has proved whole. */
  add(heads: readonly Head[]): void {
    this.#heads.push(...heads);
  }

  /** Where a listed file is to be read. */
  locate(file: FileInfo): FileInfo {
    const key = `${file.identity} ${file.location}`;
    return getOrCreate(this.#files, key, () => ({ listedAt: file.location, file })).file;
  }

  /** After an attempt has failed: looks for the files of each folder that has had a commit since. */
  async followCommits(context: CommitContext): Promise<FilesOutcome> {
    const outcomes: FilesOutcome[] = [];
    for (const read of this.#heads) {
      const now = await awaitWriter(read.root, context).catch(() => read);
      if (!isSameState(read, now)) outcomes.push(...(await this.#follow(read, now, context)));
    }
    return outcomes.find((outcome) => outcome === 'lost') ?? outcomes.find((one) => one === 'retired') ?? 'unchanged';
  }

  /** Forgets everything, so that the next attempt reads the newest state. */
  async release(): Promise<void> {
    const pins = this.#pins.splice(0);
    this.#values.clear();
    this.#files.clear();
    this.#heads.length = 0;
    this.generation++;
    const served = pins.filter((pin) => pin.remove());
    // A writer in this process comes first, as the files then go to its user's trash.
    if (pins.length > 0) await sweepReleased();
    for (const { root, context } of served) await sweep(root, context);
  }

  async #follow(read: Head, now: Head, context: CommitContext): Promise<FilesOutcome[]> {
    const [storage, start] = [await storageFor(read.root), childLocation(read.root, '')];
    const places = [...this.#files.values()].filter(({ listedAt }) => listedAt.startsWith(start));
    return mapBounded(places, PARALLEL_CHANGES, async (place) => {
      const { listedAt, file } = place;
      if ((await storage.stat(file.location, context))?.identity === file.identity) return 'unchanged';
      const retired = await findRetired(listedAt, read, now, context).catch(() => undefined);
      if (retired?.size !== file.size || retired.location === file.location) return 'lost';
      place.file = retired;
      return 'retired';
    });
  }
}
