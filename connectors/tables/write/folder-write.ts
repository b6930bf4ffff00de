import { getOrCreate, mapBounded, messageOf } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { type Change, makeStaging, removeStaging } from '../../storage/commit/change.ts';
import { commit } from '../../storage/commit/commit.ts';
import { Conflict, OutcomeUnknown } from '../../storage/commit/conflict.ts';
import { versionOf, versionsOf } from '../../storage/commit/record.ts';
import { writerFor } from '../../storage/index.ts';
import { childLocation, displayLocation } from '../../storage/locations.ts';
import { cleanUpSignal } from '../../storage/timeouts.ts';
import { openWriteId } from '../../storage/write-ids.ts';
import type { PathValue } from '../partition-values.ts';
import type { FolderSink, WrittenFile } from '../sinks.ts';
import type { TableTarget, TableWrite, Tell } from '../table-write.ts';
import { folderDestination, type RowEncoding } from './destination.ts';
import { describeRemoval, type PartitionFiles, pathIn, rootsWithTrash } from './partition-files.ts';
import { checkPartitionCount, keyOf } from './partition-keys.ts';
import { checkIsPlain, checkMayChange } from './places.ts';

const PARALLEL_ROOTS = 16;

/** Where a partition's files go: `folder` is a path below `root`, or empty. */
export interface Place {
  readonly root: string;
  readonly folder: string;
}

/** What a write does to a folder in Hive's layout, apart from the rows that it adds. */
export interface FolderChange extends Omit<TableTarget, 'table'> {
  readonly root: string;
  /** The partitions that have logs of their own, by `keyOf` their values. */
  readonly otherRoots?: FolderSink['otherRoots'];
  /** Runs before anything is made. */
  check?(): Promise<void>;
  /** The files to replace. Absent if files are only added. */
  readonly listReplaced?: (() => Promise<readonly PartitionFiles[]>) | undefined;
  /** Of the listed partitions, only the ones that get new files are replaced. */
  readonly keepsUnwritten?: boolean;
  /** Set for a change of rows, whose `listReplaced` gives only the files that it rewrites. */
  readonly rewrites?: {
    /** Throws a `Conflict` if the change no longer fits the table. */
    check(): Promise<void>;
    /** The folders whose rows it has read. They take part in the commit, so that no write passes between check and commit. */
    readonly readRoots: readonly string[];
  };
}

export interface AddedRows extends RowEncoding {
  /** A query with no rows leaves a file, for its columns. */
  readonly keepsEmptyFile: boolean;
  placeOf(values: readonly PathValue[]): Place;
}

type Draft = Change & { add: string[]; remove: Array<Change['remove'][number]> };

/** One write's staging, and its commit to the logs of its folders. */
class StagedWrite {
  readonly #id = openWriteId();
  readonly #change: FolderChange;
  readonly #context: PlanContext;
  /** The roots whose staging no commit will clear away. */
  #staged: string[] = [];
  #madeRoot = false;
  #listed: readonly PartitionFiles[] = [];

  constructor(change: FolderChange, context: PlanContext) {
    this.#change = change;
    this.#context = context;
  }

  get id(): string {
    return this.#id.id;
  }

  async begin(): Promise<void> {
    const { root, otherRoots = {}, check, listReplaced } = this.#change;
    await check?.();
    const existing = await checkMayChange(root, this.#context);
    if (existing) await checkIsPlain(existing, this.#context);
    this.#madeRoot = !existing;
    this.#staged = [root, ...Object.values(otherRoots)];
    await makeStaging(root, this.id, this.#context);
    // Listed before the query is bound: what the query may not have read, the write must not replace.
    this.#listed = (await listReplaced?.()) ?? [];
  }

  async commit(files: ReadonlyArray<WrittenFile & Place>, tell: Tell): Promise<void> {
    const [{ root, guard, purges, registry, listReplaced, keepsUnwritten, rewrites }, context] = [
      this.#change,
      this.#context,
    ];
    const written = new Set(files.map(({ partition }) => keyOf(partition)));
    checkPartitionCount(written.size);
    const replacedOf = (listed: readonly PartitionFiles[] = []): PartitionFiles[] =>
      listed.filter(({ values }) => !keepsUnwritten || written.has(keyOf(values)));
    const replaced = replacedOf(this.#listed);
    if (replaced.length > 0) await guard?.checkOwned(replaced.flatMap((partition) => partition.files));
    const trashed = await rootsWithTrash(purges ? [] : replaced, context);
    const changes = this.#changesOf(files, replaced, trashed);
    // Others tell by its staging that a write is about to commit in a folder.
    const unstaged = changes.filter((change) => change.root !== root && change.add.length === 0);
    this.#staged.push(...unstaged.map((change) => change.root));
    for (const change of unstaged) await makeStaging(change.root, this.id, context);
    const validate = async (number: number): Promise<void> => {
      await guard?.confirm(this.id);
      await guard?.announce?.(this.id, root, number);
      await rewrites?.check();
      if (versionsOf(replacedOf(await listReplaced?.())) !== versionsOf(replaced))
        throw new Conflict(`Another write changed '${displayLocation(root)}' meanwhile`, root);
      await registry?.prepare(
        files.map(({ partition, root, folder }) => ({
          values: partition,
          location: folder ? childLocation(root, folder) : root,
        })),
        [...files.map(({ partition }) => partition), ...replaced.map(({ values }) => values)],
      );
    };
    const unfinished = await commit(this.id, changes, validate, context);
    this.#staged = changes.some((change) => change.root === root) ? [] : [root];
    if (unfinished)
      tell(
        `The write is committed, and the next use of '${displayLocation(root)}' will finish it: ${messageOf(unfinished)}`,
      );
    if (!rewrites && replaced.some((partition) => partition.files.length > 0)) tell(describeRemoval(replaced, trashed));
    await this.#end();
  }

  readonly abort = async (error: unknown): Promise<never> => {
    const [{ root, guard }, context] = [this.#change, this.#context];
    if (error instanceof OutcomeUnknown) this.#staged = [];
    await this.#end();
    if (this.#madeRoot && !guard) {
      const writer = await writerFor(root);
      await writer.removeFolderIfEmpty(root, { ...context, signal: cleanUpSignal() }).catch(() => undefined);
    }
    // When a table is dropped or replaced under a write, any step may fail, and the conflict is the cause.
    if (!(error instanceof Conflict || error instanceof OutcomeUnknown || context.signal.aborted))
      await guard?.confirm('').catch((cause: unknown) => cause instanceof Conflict && Promise.reject(cause));
    throw error;
  };

  #changesOf(
    files: ReadonlyArray<WrittenFile & Place>,
    replaced: readonly PartitionFiles[],
    trashed: ReadonlySet<string>,
  ): Change[] {
    const { root: leader, guard, registry, rewrites } = this.#change;
    const changes = new Map<string, Draft>();
    const keepsFolders = registry ? true : undefined;
    const changeOf = (root: string): Draft =>
      getOrCreate(changes, root, () => ({ root, add: [], remove: [], purges: !trashed.has(root), keepsFolders }));
    if (guard?.announce) changes.set(leader, { ...changeOf(leader), redefines: true });
    for (const root of rewrites?.readRoots ?? []) changeOf(root);
    for (const { name, root, folder } of files) changeOf(root).add.push(folder ? `${folder}/${name}` : name);
    for (const { root, files: old } of replaced) {
      for (const file of old) changeOf(root).remove.push({ path: pathIn(root, file), version: versionOf(file) });
    }
    return [...changes.values()];
  }

  async #end(): Promise<void> {
    const context = { ...this.#context, signal: cleanUpSignal() };
    const remove = (root: string): Promise<void> => removeStaging(root, this.id, context);
    await mapBounded(this.#staged, PARALLEL_ROOTS, remove).catch(() => undefined);
    this.#id.end();
  }
}

export async function beginFolderWrite(
  change: FolderChange,
  rows: AddedRows,
  context: PlanContext,
  tell: Tell,
): Promise<TableWrite> {
  const write = new StagedWrite(change, context);
  await write.begin().catch(write.abort);
  const { root, otherRoots = {} } = change;
  const staging = { write: write.id, root, otherRoots, keepsEmptyFile: rows.keepsEmptyFile };
  return {
    destinationOf: (columns) => folderDestination(rows, columns, staging, context),
    async commit(files) {
      const placed = files.map((file) => ({ ...file, ...rows.placeOf(file.partition) }));
      await write.commit(placed, tell);
    },
    abort: write.abort,
  };
}

/** A write that adds no rows. */
export async function changeFolder(change: FolderChange, context: PlanContext, tell: Tell): Promise<void> {
  const write = new StagedWrite(change, context);
  await write
    .begin()
    .then(() => write.commit([], tell))
    .catch(write.abort);
}
