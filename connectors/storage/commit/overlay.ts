import { mapBounded } from '../../../base/index.ts';
import { storageFor } from '../index.ts';
import { childLocation, lastPart, parentLocation } from '../locations.ts';
import type { Entry, StorageContext } from '../storage.ts';
import { lostFile } from './finish.ts';
import { PARALLEL_CHANGES, stagedFile, stagingOf } from './log.ts';
import { type CommitRecord, versionOf } from './record.ts';

/** Shows folders as unfinished commits will leave them, to a reader that may not finish the commits. */
export class Overlay {
  /** By folder, then by name. */
  readonly #added = new Map<string, Map<string, Entry>>();
  readonly #removed = new Map<string, string | undefined>();

  async include(root: string, { write, add, remove }: CommitRecord, context: StorageContext): Promise<void> {
    const storage = await storageFor(root);
    for (const { path, version } of remove) this.#removed.set(childLocation(root, path), version);
    await mapBounded(add, PARALLEL_CHANGES, async (path) => {
      const target = childLocation(root, path);
      const staged = await storage.stat(stagedFile(stagingOf(root, write), path), context);
      const file = staged ?? (await storage.stat(target, context));
      if (!file) throw lostFile(root, path);
      this.#add(target, { ...file, name: lastPart(path) });
      for (let folder = parentLocation(target); folder.length > root.length; folder = parentLocation(folder))
        this.#add(folder, { location: folder, name: lastPart(folder), kind: 'directory', size: 0, identity: folder });
    });
  }

  addsTo(folder: string): boolean {
    return this.#added.has(folder);
  }

  /** `entries` are what the storage shows in the folder. */
  apply(folder: string, entries: readonly Entry[]): Entry[] {
    const isRemoved = (entry: Entry): boolean =>
      this.#removed.has(entry.location) && this.#removed.get(entry.location) === versionOf(entry);
    const kept = entries.filter((entry) => !isRemoved(entry));
    const added = this.#added.get(folder);
    return added ? [...new Map([...added, ...kept.map((entry) => [entry.name, entry] as const)]).values()] : kept;
  }

  #add(location: string, entry: Entry): void {
    const folder = parentLocation(location);
    this.#added.set(folder, (this.#added.get(folder) ?? new Map()).set(entry.name, entry));
  }
}
