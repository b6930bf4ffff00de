import type { PlanContext } from '../../connectors/context.ts';
import { mapBounded } from '../../connectors/files/map-bounded.ts';
import type { PathValue } from '../../connectors/files/partition-values.ts';
import { type Change, makeStaging } from '../../connectors/storage/commit/change.ts';
import { commit, OutcomeUnknown } from '../../connectors/storage/commit/commit.ts';
import { logOf, stagingOf } from '../../connectors/storage/commit/log.ts';
import { versionOf } from '../../connectors/storage/commit/record.ts';
import { childLocation, displayLocation, writerFor } from '../../connectors/storage/index.ts';
import { cleanUpSignal } from '../../connectors/storage/patience.ts';
import type { FileInfo } from '../../connectors/storage/storage.ts';
import { withWriteId } from '../../connectors/storage/write-ids.ts';
import type { WrittenFile } from '../../impalad/index.ts';
import { messageOf, SpringbokError } from '../../kernel/index.ts';
import { checkIsPlain, checkMayChange } from './places.ts';

const MAX_TRIES = 5;
const PARALLEL_CLEAN_UPS = 16;

export const keyOf = (values: readonly PathValue[]): string => JSON.stringify(values);

/** Where a partition's files go: `folder` is a path below `root`, or empty. */
export interface Place {
  readonly root: string;
  readonly folder: string;
}

/** The files that one partition has now. */
export interface Holding {
  readonly values: readonly PathValue[];
  readonly root: string;
  readonly files: readonly FileInfo[];
}

interface Staged {
  readonly files: readonly WrittenFile[];
}

export interface FolderWrite<Result extends Staged = Staged> {
  readonly root: string;
  /** Where else files may be staged. */
  readonly otherRoots: readonly string[];
  /** Runs the query into the write's staging. */
  stage(write: string): Promise<Result>;
  placeOf(values: readonly PathValue[]): Place;
  /** Runs just before the commit, and throws if the folder is no longer the one to write to. */
  readonly confirm?: (() => Promise<void>) | undefined;
  /** Absent if files are only added. */
  readonly replacing?:
    | {
        list(): Promise<readonly Holding[]>;
        replaces(values: readonly PathValue[], written: ReadonlySet<string>): boolean;
      }
    | undefined;
}

type Draft = Change & { add: string[]; remove: Array<Change['remove'][number]> };

class Conflict extends SpringbokError {}

function changesOf(plan: FolderWrite, files: readonly WrittenFile[], replaced: readonly Holding[]): Change[] {
  const changes = new Map<string, Draft>();
  const changeOf = (root: string): Draft => {
    const change = changes.get(root) ?? { root, add: [], remove: [] };
    changes.set(root, change);
    return change;
  };
  for (const { name, partition } of files) {
    const { root, folder } = plan.placeOf(partition);
    changeOf(root).add.push(folder ? `${folder}/${name}` : name);
  }
  for (const { root, files: old } of replaced) {
    for (const file of old)
      changeOf(root).remove.push({
        path: file.location.slice(childLocation(root, '').length),
        version: versionOf(file),
      });
  }
  return [...changes.values()];
}

async function dropStaging(roots: readonly string[], write: string, context: PlanContext): Promise<void> {
  const patient = { ...context, signal: cleanUpSignal() };
  await mapBounded(roots, PARALLEL_CLEAN_UPS, async (root) => {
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
  const { root, replacing } = plan;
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
    const changes = changesOf(plan, files, replacedOf(before));
    const validate = async (): Promise<void> => {
      await plan.confirm?.();
      if (versionsOf(await replacing?.list()) === versionsOf(before)) return;
      throw new Conflict('UNAVAILABLE', `Another write changed '${displayLocation(root)}' meanwhile`);
    };
    const unfinished = await commit(write, changes, validate, context);
    unused = changes.some((change) => change.root === root) ? [] : [root];
    if (unfinished)
      tell(
        `The write is committed, and the next use of '${displayLocation(root)}' will finish it: ${messageOf(unfinished)}`,
      );
    return result;
  } catch (error) {
    if (error instanceof OutcomeUnknown) unused = [];
    throw error;
  } finally {
    await dropStaging(unused, write, context);
  }
}

/** Stages, then commits. A write that replaces files starts again if another has changed them meanwhile. */
export async function writeFolder<Result extends Staged>(
  plan: FolderWrite<Result>,
  context: PlanContext,
  tell: (text: string) => void,
): Promise<Result> {
  const existing = await checkMayChange(plan.root, context);
  if (existing) await checkIsPlain(existing, context);
  for (let tries = 1; ; tries++) {
    try {
      return await withWriteId((write) => tryWrite(plan, write, context, tell));
    } catch (error) {
      if (error instanceof Conflict && tries < MAX_TRIES) {
        tell(`${error.message}. The statement starts again`);
        continue;
      }
      const writer = await writerFor(plan.root);
      if (!existing)
        await writer.removeFolderIfEmpty(plan.root, { ...context, signal: cleanUpSignal() }).catch(() => undefined);
      if (!(error instanceof Conflict)) throw error;
      throw new SpringbokError(error.code, `${error.message}, ${MAX_TRIES} times over. This one changed nothing`);
    }
  }
}
