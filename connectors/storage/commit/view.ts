import { throwIfCancelled } from '../../../base/errors.ts';
import { getOrCreate, hasCode, mapBounded, succeeds } from '../../../base/index.ts';
import { alsoAllowing } from '../access/access.ts';
import { cannotRead } from '../failures.ts';
import { displayLocation, isWebAddress, lastPart, parentLocation } from '../locations.ts';
import type { CommitContext, Entry, Storage } from '../storage.ts';
import { LOG_FOLDER } from '../write-ids.ts';
import { awaitWriter, counts, finish } from './finish.ts';
import { type Head, isSameState, listLog, logOf, orNothing, PARALLEL_CHANGES, readHead } from './log.ts';
import { Overlay } from './overlay.ts';
import { filePrefixOf, isOwnFile, writeOf } from './record.ts';

/** How a listing came upon a folder. Only a folder whose log was `found` surely has one. */
type Place = 'above' | 'start' | 'found';

const isPartition = (location: string): boolean => lastPart(location).includes('=');
const trimmed = (location: string): string => location.replace(/(?<=[^/:])\/+$/, '');

/** The folders above a partition's, any of which may be its table's. */
function foldersAbove(location: string): string[] {
  const parent = parentLocation(location);
  return isPartition(location) && parent !== location ? [parent, ...foldersAbove(parent)] : [];
}

/** Lists folders as of the commits that they had when each log was first looked at, and knows if one has moved on. */
export class CommittedView {
  readonly #context: CommitContext;
  readonly #watches = new Map<string, Promise<void>>();
  readonly #seen: Array<{ readonly head: Head; readonly context: CommitContext }> = [];
  /** The folders whose logs have been seen, or seen not to be there. */
  readonly #known = new Set<string>();
  /** The folders whose logs the storage does not let this user list. */
  readonly #closed = new Set<string>();
  readonly #listed = new Set<string>();
  readonly #listings = new Map<string, Promise<Entry[]>>();
  /** The file prefixes of the writes that came after this view's moment. */
  #laterWrites = new Set<string>();
  readonly #overlay = new Overlay();

  constructor(context: CommitContext) {
    this.#context = context;
  }

  over(storage: Storage): Storage {
    return {
      ...storage,
      stat: (location) => this.#stat(storage, location),
      list: (location) =>
        isWebAddress(location) ? storage.list(location, this.#context) : this.#listOnce(storage, location),
    };
  }

  /** The logs as they stood when they were first looked at. */
  get heads(): Head[] {
    return this.#seen.map(({ head }) => head);
  }

  /** A folder that has had a commit since it was first looked at. */
  async changedRoot(): Promise<string | undefined> {
    const changed = await mapBounded(this.#seen, PARALLEL_CHANGES, async ({ head, context }) =>
      isSameState(head, await listLog(head.root, context)) ? [] : [head.root],
    );
    return changed.flat()[0];
  }

  /**
   * If the commits that have passed only added files, leaves the new files out of the listings, and gives true. A table
   * that is filled without pause could otherwise never be listed. A write to several folders would have to be left out
   * of every folder, so the view must have only one log.
   */
  async hideLaterWrites(): Promise<boolean> {
    const [only, ...others] = this.#seen;
    if (!only?.head.isDone || others.some(({ head }) => head.root !== only.head.root)) return false;
    const { number, record } = await readHead(only.head.root, only.context, true).catch(() => only.head);
    const count = number - only.head.number;
    if (!record || count <= 0 || record.lastRewrite > only.head.number) return false;
    const writes = [record.write, ...record.earlier].slice(0, count);
    this.#laterWrites = new Set(writes.map(filePrefixOf));
    return writes.length === count;
  }

  async #listOnce(storage: Storage, location: string): Promise<Entry[]> {
    const listing = getOrCreate(this.#listings, location, () => this.#list(storage, location));
    const later = this.#laterWrites;
    return later.size === 0 ? listing : (await listing).filter(({ name }) => !later.has(writeOf(name)?.prefix ?? ''));
  }

  async #stat(storage: Storage, location: string): Promise<Entry | undefined> {
    if (isWebAddress(location)) return storage.stat(location, this.#context);
    let entry = await storage.stat(location, this.#context);
    // An unfinished commit may still have to make this partition's folder.
    if (!entry && (await this.#watchAbove(trimmed(location)))) entry = await storage.stat(location, this.#context);
    const shown = this.#overlay.apply(parentLocation(location), entry ? [entry] : []);
    return entry ? shown.find((one) => one === entry) : shown.find(({ name }) => name === lastPart(location));
  }

  async #list(storage: Storage, location: string): Promise<Entry[]> {
    const folder = trimmed(location);
    const isStart = !isPartition(folder) && !this.#listed.has(parentLocation(folder));
    await Promise.all([this.#watchAbove(folder), isStart ? this.#watch(folder, 'start') : this.#watches.get(folder)]);
    const list = (): Promise<Entry[]> =>
      storage
        .list(location, this.#context)
        .catch((error) => (this.#overlay.addsTo(folder) ? orNothing(error) : Promise.reject(error)));
    const isWatched = this.#known.has(folder);
    let entries = await list();
    if (!isWatched && entries.some(({ name }) => name === LOG_FOLDER)) {
      await this.#watch(folder, 'found');
      entries = await list();
    }
    this.#listed.add(folder);
    if (entries.some(({ name }) => isOwnFile(name))) this.#expectNoLog([folder, ...foldersAbove(folder)]);
    return this.#overlay.apply(folder, entries);
  }

  /** These files' table had no log when it was listed, so its first commit may be passing. */
  #expectNoLog(folders: readonly string[]): void {
    const root = folders.at(-1) as string;
    const closed = folders.find((folder) => this.#closed.has(folder));
    if (
      closed !== undefined &&
      !folders.some((folder) => this.#seen.some(({ head }) => head.root === folder && head.number > 0))
    ) {
      const problem = `its table's commits are recorded in '${displayLocation(logOf(closed))}', which you may not list`;
      throw cannotRead('ACCESS_DENIED', folders[0] as string, problem);
    }
    if (folders.some((folder) => this.#watches.has(folder))) return;
    this.#watches.set(root, Promise.resolve());
    this.#seen.push({ head: { root, number: 0, isDone: true, entries: [] }, context: this.#context });
  }

  async #watchAbove(folder: string): Promise<boolean> {
    const above = foldersAbove(folder).filter((root) => this.#watches.has(root) || !this.#listed.has(root));
    await Promise.all(above.map((root) => this.#watch(root, 'above')));
    return above.length > 0;
  }

  #watch(root: string, place: Place): Promise<void> {
    const watching = (place !== 'found' && this.#watches.get(root)) || this.#look(root, place);
    this.#watches.set(root, watching);
    return watching;
  }

  async #look(root: string, place: Place): Promise<void> {
    // A server may have opened only one partition to its clients, whose state is still in its table's log.
    const context = place === 'above' ? alsoAllowing(this.#context, root) : this.#context;
    const listed = await listLog(root, context).catch((error: unknown) => {
      if (place === 'found' || !hasCode(error, 'ACCESS_DENIED')) throw error;
    });
    if (!listed) return void this.#closed.add(root);
    const head = listed.isDone ? listed : await awaitWriter(root, context);
    const record = head.isDone ? undefined : head.record;
    const leading = record?.leader && (await readHead(record.leader.root, context, true));
    const isCommitted = record !== undefined && counts(record, leading ?? head);
    const isFinished = isCommitted && (await succeeds(finish(head, context, 'reader')));
    throwIfCancelled(context.signal);
    this.#seen.push({ head: { ...head, isDone: head.isDone || isFinished }, context });
    if (leading && !isCommitted) this.#seen.push({ head: leading, context });
    if (isCommitted && !isFinished) await this.#overlay.include(root, record, context);
    this.#known.add(root);
  }
}
