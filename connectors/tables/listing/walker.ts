import { getOrCreate, mapBounded, Semaphore, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import { childLocation, displayLocation, isLocal } from '../../storage/index.ts';
import type { Entry, Storage, StorageContext } from '../../storage/storage.ts';
import { isArchive } from './archives.ts';
import { hasWildcards, nameMatcher } from './glob.ts';
import { isLeftover } from './leftovers.ts';
import { refusalAbove, refusalOf, type TrackedFolder } from './tracked-folders.ts';

const PARALLEL_REQUESTS = 16;
const MAX_ENTRIES = 2_000_000;

/** A place that the walk has reached. */
export interface Found {
  readonly entry: Entry;
  /** The names that lead to the place from where the walk began. */
  readonly names: readonly string[];
  readonly parent?: Found | undefined;
  /** Why the files at or below the place must not be read as a table. */
  readonly refusal?: TrackedFolder | undefined;
}

/** Walks one storage for one location. No folder is listed twice. */
export class Walker {
  readonly #storage: Storage;
  readonly #context: StorageContext;
  readonly #slots = new Semaphore(PARALLEL_REQUESTS);
  readonly #listings = new Map<string, Promise<Entry[]>>();
  /** The folders of the archives that have been opened. */
  readonly #archived = new Map<string, Entry[]>();
  #entryCount = 0;

  constructor(storage: Storage, context: StorageContext) {
    this.#storage = storage;
    this.#context = context;
  }

  /** What a pattern's segments match below a folder. */
  async match(start: Found, segments: readonly string[]): Promise<Found[]> {
    let level = [start];
    for (const [index, segment] of segments.entries()) {
      // `*/a.csv` must not find a file both in a folder and in the archive that it was unpacked from.
      const opens = (found: Found): boolean => /\.zip$/i.test(segments[index - 1] ?? '') && isArchive(found.entry);
      const opened = await mapBounded(level, PARALLEL_REQUESTS, async (found) =>
        opens(found) ? this.open(found) : found,
      );
      const folders = opened.filter(({ entry }) => entry.kind === 'directory');
      if (segment !== '**') level = await this.#step(folders, segment);
      else if (index === segments.length - 1)
        level = (await this.descend(folders)).filter((found) => !folders.includes(found));
      else level = await this.descend(folders);
    }
    return level;
  }

  /** An archive as a folder. */
  async open(archive: Found): Promise<Found> {
    const { foldersIn } = await import('../../storage/zip/folders.ts');
    for (const [location, entries] of await foldersIn(archive.entry, this.#context)) {
      this.#count(location, entries);
      this.#archived.set(location, entries);
    }
    return { ...archive, entry: { ...archive.entry, kind: 'directory' } };
  }

  /** A folder's own entries. */
  list(location: string): Promise<Entry[]> {
    const list = async (): Promise<Entry[]> => {
      throwIfCancelled(this.#context.signal);
      return this.#archived.get(location) ?? this.#count(location, await this.#storage.list(location, this.#context));
    };
    return getOrCreate(this.#listings, location, () => this.#slots.run(list));
  }

  /** Set if a folder is that of a table whose metadata says which files count. */
  async refusalAt(location: string): Promise<TrackedFolder | undefined> {
    return refusalOf(location, await this.list(location), (folder) => this.list(folder));
  }

  /** These places and all below them, each once, without leftovers. */
  async descend(places: readonly Found[]): Promise<Found[]> {
    const all = new Map<string, Found>();
    for (let level = places; level.length > 0; ) {
      const fresh = level.filter((found) => !all.has(found.entry.location) && all.set(found.entry.location, found));
      const folders = fresh.filter(({ entry }) => entry.kind === 'directory');
      const children = await mapBounded(folders, PARALLEL_REQUESTS, (folder) => this.#children(folder));
      level = children.flat().filter((found) => !isLeftover(found.entry.name, found.entry.kind) && !isLoop(found));
    }
    return [...all.values()];
  }

  async #step(folders: readonly Found[], segment: string): Promise<Found[]> {
    const matches = nameMatcher(segment);
    const found = await mapBounded(folders, PARALLEL_REQUESTS, async (folder): Promise<Found[]> => {
      if (!hasWildcards(segment)) return this.#child(folder, segment);
      const children = await this.#children(folder);
      const namesake = children.filter(({ entry }) => entry.name === segment);
      if (namesake.length > 0) return namesake;
      // A pattern such as `_*` asks for what would otherwise be left out.
      const visible = children.filter(
        ({ entry }) => !isLeftover(entry.name, entry.kind) || isLeftover(segment, entry.kind),
      );
      return visible.filter(({ entry }) => matches(entry.name));
    });
    return found.flat();
  }

  async #child(parent: Found, name: string): Promise<Found[]> {
    if (this.#archived.has(parent.entry.location)) {
      return (await this.#children(parent)).filter(({ entry }) => entry.name === name);
    }
    const location = childLocation(parent.entry.location, name);
    const entry = await this.#slots.run(() => this.#storage.stat(location, this.#context));
    if (!entry) return [];
    // The parent has not been listed, so it may be such a table's folder unseen.
    const refusal =
      parent.refusal ?? (entry.kind === 'directory' ? await refusalAbove(location, this.#context) : undefined);
    return [{ entry, names: [...parent.names, name], parent, refusal }];
  }

  async #children(parent: Found): Promise<Found[]> {
    const entries = await this.list(parent.entry.location);
    const refusal = parent.refusal ?? (await this.refusalAt(parent.entry.location));
    return entries.map((entry) => ({ entry, names: [...parent.names, entry.name], parent, refusal }));
  }

  #count(location: string, entries: Entry[]): Entry[] {
    this.#entryCount += entries.length;
    if (this.#entryCount <= MAX_ENTRIES) return entries;
    const message = `More than ${MAX_ENTRIES} files and folders were listed, up to '${displayLocation(location)}'`;
    throw new SpringbokError('LIMIT_EXCEEDED', message);
  }
}

/** A symbolic link back to a folder that is being read. */
function isLoop({ entry, parent }: Found): boolean {
  if (entry.kind !== 'directory' || !isLocal(entry.location)) return false;
  for (let above = parent; above; above = above.parent) {
    if (above.entry.identity === entry.identity) return true;
  }
  return false;
}
