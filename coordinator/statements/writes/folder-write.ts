import { mapBounded, messageOf } from '../../../base/index.ts';
import type { PlanContext } from '../../../connectors/contracts/context.ts';
import { type Change, makeStaging } from '../../../connectors/storage/commit/change.ts';
import { commit, OutcomeUnknown } from '../../../connectors/storage/commit/commit.ts';
import { Conflict } from '../../../connectors/storage/commit/conflict.ts';
import { logOf, stagingOf } from '../../../connectors/storage/commit/log.ts';
import { versionOf } from '../../../connectors/storage/commit/record.ts';
import { displayLocation, writerFor } from '../../../connectors/storage/index.ts';
import { cleanUpSignal } from '../../../connectors/storage/timeouts.ts';
import { withWriteId } from '../../../connectors/storage/write-ids.ts';
import type { PathValue } from '../../../connectors/tables/partition-values.ts';
import type { WrittenFile } from '../../../impalad/index.ts';
import type { TableGuard } from '../../catalog/table-target.ts';
import { describeRemoval, type Holding, pathIn, rootsWithTrash } from './holdings.ts';
import { keyOf } from './partition-keys.ts';
import { checkIsPlain, checkMayChange } from './places.ts';

const PARALLEL_ROOTS = 16;

/** Where a partition's files go: `folder` is a path below `root`, or empty. */
export interface Place {
  readonly root: string;
  readonly folder: string;
}

interface Staged {
  readonly files: readonly WrittenFile[];
}

export interface Replacing {
  list(): Promise<readonly Holding[]>;
  replaces(values: readonly PathValue[], written: ReadonlySet<string>): boolean;
}

export interface FolderWrite<Result extends Staged = Staged> {
  readonly root: string;
  /** Where else files may be staged. */
  readonly otherRoots: readonly string[];
  /** Runs the query into the write's staging. */
  stage(write: string): Promise<Result>;
  placeOf(values: readonly PathValue[]): Place;
  readonly guard?: TableGuard | undefined;
  /** Absent if files are only added. */
  readonly replacing?: Replacing | undefined;
  /** The replaced files do not go to the trash. */
  readonly purges: boolean;
}

/** The part of a plan for a write that only removes files. */
export const stagingNothing = (root: string): Pick<FolderWrite, 'root' | 'otherRoots' | 'stage' | 'placeOf'> => ({
  root,
  otherRoots: [],
  stage: async () => ({ files: [] }),
  placeOf: () => ({ root, folder: '' }),
});

type Draft = Change & { add: string[]; remove: Array<Change['remove'][number]> };

function changesOf(
  plan: FolderWrite,
  files: readonly WrittenFile[],
  replaced: readonly Holding[],
  trashed: ReadonlySet<string>,
): Change[] {
  const changes = new Map<string, Draft>();
  const changeOf = (root: string): Draft => {
    const change = changes.get(root) ?? { root, add: [], remove: [], purges: !trashed.has(root) };
    changes.set(root, change);
    return change;
  };
  if (plan.guard?.announce) changes.set(plan.root, { ...changeOf(plan.root), redefines: true });
  for (const { name, partition } of files) {
    const { root, folder } = plan.placeOf(partition);
    changeOf(root).add.push(folder ? `${folder}/${name}` : name);
  }
  for (const { root, files: old } of replaced) {
    for (const file of old) changeOf(root).remove.push({ path: pathIn(root, file), version: versionOf(file) });
  }
  return [...changes.values()];
}

async function dropStaging(roots: readonly string[], write: string, context: PlanContext): Promise<void> {
  const patient = { ...context, signal: cleanUpSignal() };
  await mapBounded(roots, PARALLEL_ROOTS, async (root) => {
    const writer = await writerFor(root);
    await writer.removeTree(stagingOf(root, write), patient);
    await writer.removeFolderIfEmpty(logOf(root), patient);
  }).catch(() => undefined);
}

async function tryWrite<Result extends Staged>(
  plan: FolderWrite<Result>,
  write: string,
  context: PlanContext,
  tell: (text: string) => void,
): Promise<Result> {
  const { root, replacing, guard } = plan;
  let unused = [root, ...plan.otherRoots];
  try {
    await makeStaging(root, write, context);
    // Listed before the query is bound: what it may not have read, it must not replace.
    const before = await replacing?.list();
    const result = await plan.stage(write);
    const { files } = result;
    const written = new Set(files.map(({ partition }) => keyOf(partition)));
    const replacedOf = (all: readonly Holding[] = []): Holding[] =>
      all.filter(({ values }) => replacing?.replaces(values, written));
    const versionsOf = (all?: readonly Holding[]): string =>
      JSON.stringify(
        replacedOf(all).flatMap((holding) => holding.files.map((file) => [file.location, versionOf(file)])),
      );
    const replaced = replacedOf(before);
    if (replaced.length > 0) await guard?.checkOwned(replaced.flatMap((holding) => holding.files));
    const trashed = await rootsWithTrash(plan.purges ? [] : replaced, context);
    const changes = changesOf(plan, files, replaced, trashed);
    // Others tell by its staging that a write is about to commit in a folder.
    const unstaged = changes.filter((change) => change.root !== root && change.add.length === 0);
    unused.push(...unstaged.map((change) => change.root));
    for (const change of unstaged) await makeStaging(change.root, write, context);
    const validate = async (number: number): Promise<void> => {
      await guard?.confirm(write);
      await guard?.announce?.(write, root, number);
      if (versionsOf(await replacing?.list()) === versionsOf(before)) return;
      throw new Conflict(`Another write changed '${displayLocation(root)}' meanwhile`, root);
    };
    const unfinished = await commit(write, changes, validate, context);
    unused = changes.some((change) => change.root === root) ? [] : [root];
    if (unfinished)
      tell(
        `The write is committed, and the next use of '${displayLocation(root)}' will finish it: ${messageOf(unfinished)}`,
      );
    if (replaced.some((holding) => holding.files.length > 0)) tell(describeRemoval(replaced, trashed));
    return result;
  } catch (error) {
    if (error instanceof OutcomeUnknown) unused = [];
    throw error;
  } finally {
    await dropStaging(unused, write, context);
  }
}

/** Stages, then commits. Throws a `Conflict` if another write has changed the files that this one replaces. */
export async function writeFolder<Result extends Staged>(
  plan: FolderWrite<Result>,
  context: PlanContext,
  tell: (text: string) => void,
): Promise<Result> {
  const existing = await checkMayChange(plan.root, context);
  if (existing) await checkIsPlain(existing, context);
  try {
    return await withWriteId((write) => tryWrite(plan, write, context, tell));
  } catch (error) {
    const writer = await writerFor(plan.root);
    if (!existing && !plan.guard)
      await writer.removeFolderIfEmpty(plan.root, { ...context, signal: cleanUpSignal() }).catch(() => undefined);
    throw error;
  }
}
