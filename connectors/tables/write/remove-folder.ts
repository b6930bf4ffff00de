import { lstat } from 'node:fs/promises';
import { mapBounded, succeeds } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { checkMayWrite } from '../../storage/access/access.ts';
import { checkPossible } from '../../storage/commit/change.ts';
import { hasWriters, listLog, logOf, orNothing } from '../../storage/commit/log.ts';
import { pinsOn } from '../../storage/commit/pins.ts';
import { sweep } from '../../storage/commit/retired.ts';
import { withCommittedView } from '../../storage/commit/with-view.ts';
import { asWriteFailure, cannotWrite } from '../../storage/failures.ts';
import { displayLocation, isLocal, storageFor, writerFor } from '../../storage/index.ts';
import type { Entry } from '../../storage/storage.ts';
import { LOG_FOLDER } from '../../storage/write-ids.ts';
import { roleOf } from '../declared/data-files.ts';
import { isLeftover } from '../listing/leftovers.ts';
import { findTableFormat } from '../table-format.ts';
import type { Tell } from '../table-write.ts';
import { changeFolder } from './folder-write.ts';
import { describeKept, describeRemoval, type PartitionFiles, pathIn, rootsWithTrash } from './partition-files.ts';
import { checkIsPlain, folderAt } from './places.ts';
import { retryConflicts } from './retry-conflicts.ts';

export interface TableFolder {
  readonly location: string;
  /** Only files of this stored format are deleted. */
  readonly format: string;
  /** The files do not go to the trash. */
  readonly purges: boolean;
}

/** What writers leave beside their files: markers, checksums and staging. Residue is worth nothing without the files. */
const RESIDUE =
  /^(_SUCCESS|_(common_)?metadata|_temporary|_(committed|started)_.*|_impala_insert_staging|\.(hive-staging|springbok-).*|\..*\.crc|\.DS_Store)$/;

interface Contents {
  readonly data: Entry[];
  /** What is neither data nor residue. */
  readonly others: Entry[];
}

/** A link to a folder is not followed, since what it leads to is not the table's own. */
const isLink = async ({ location }: Entry): Promise<boolean> =>
  isLocal(location) && (await lstat(location).catch(() => undefined))?.isSymbolicLink() === true;

function contentsOf(root: string, { format }: Pick<TableFolder, 'format'>, given: PlanContext): Promise<Contents> {
  return withCommittedView(given, async (context) => {
    const storage = context.view.over(await storageFor(root));
    const contents: Contents = { data: [], others: [] };
    for (let folders = [{ location: root, isHidden: false }]; folders.length > 0; ) {
      const below: typeof folders = [];
      await mapBounded(folders, 16, async ({ location, isHidden: isInHidden }) => {
        for (const entry of await storage.list(location, context).catch(orNothing)) {
          if (entry.name === LOG_FOLDER || RESIDUE.test(entry.name)) continue;
          const isHidden = isInHidden || isLeftover(entry.name, entry.kind);
          if (entry.kind === 'directory' && !(await isLink(entry))) below.push({ location: entry.location, isHidden });
          else if (entry.kind === 'directory' || isHidden) contents.others.push(entry);
          else if (entry.size > 0)
            contents[(await roleOf(entry, format, context)) === 'data' ? 'data' : 'others'].push(entry);
        }
      });
      folders = below;
    }
    for (const entries of Object.values(contents))
      entries.sort((a: Entry, b: Entry) => (a.location < b.location ? -1 : 1));
    return contents;
  });
}

function rootOf({ location }: Pick<TableFolder, 'location'>, context: PlanContext): string {
  const root = folderAt(location, context);
  if (root.endsWith('/')) throw cannotWrite('INVALID_QUERY', root, 'the top of a storage is never removed');
  return root;
}

/** Throws unless the statement's user could delete the table's files now. */
export async function checkMayRemoveFolder(folder: Omit<TableFolder, 'purges'>, context: PlanContext): Promise<void> {
  const root = rootOf(folder, context);
  await checkMayWrite(root, context.access);
  const entry = await (await storageFor(root)).stat(root, context).catch(asWriteFailure);
  if (!entry) return;
  const tracked = findTableFormat(folder.format);
  if (tracked && !tracked.ownFolders)
    throw cannotWrite('UNSUPPORTED', root, `it is ${tracked.description}, which is only read`);
  if (!tracked) await checkIsPlain(entry, context);
  await (await writerFor(root)).checkWritable(root, context);
  if (tracked) return;
  const { data } = await contentsOf(root, folder, context).catch(asWriteFailure);
  const remove = data.map((file) => ({ path: pathIn(root, file) }));
  await checkPossible({ root, add: [], remove }, context);
}

/** The metadata goes first, so that no reader finds a table with some of its files. */
async function removeTracked(
  root: string,
  names: readonly string[],
  purges: boolean,
  context: PlanContext,
): Promise<void> {
  const writer = await writerFor(root);
  const hasTrash = !purges && (await writer.hasTrash?.([root], context));
  for (const name of names)
    await (hasTrash ? writer.trash?.(`${root}/${name}`, context) : writer.removeTree(`${root}/${name}`, context));
  await writer.removeTree(logOf(root), context);
  await writer.removeFolderIfEmpty(root, context);
}

/**
 * Removes a table's files in one step, and its folder unless that holds anything else. Gives false if the log has to
 * stay for now: queries find retired files in it, and a write that is under way must not commit to a new log.
 */
export async function removeFolder(folder: TableFolder, context: PlanContext, tell: Tell): Promise<boolean> {
  const root = rootOf(folder, context);
  const writer = await writerFor(root);
  if (!(await (await storageFor(root)).stat(root, context))) return true;
  const isInUse = async (): Promise<boolean> =>
    hasWriters(await listLog(root, context)) || (await pinsOn(root, context)).length > 0;
  const tracked = findTableFormat(folder.format);
  if (tracked) {
    if (await isInUse()) return false;
    await removeTracked(root, tracked.ownFolders ?? [], folder.purges, context);
    return true;
  }
  let contents = await contentsOf(root, folder, context);
  const partitionFiles = (): PartitionFiles[] => [{ values: [], root, files: contents.data }];
  // HDFS removes a whole folder at once, if its user may change the one above.
  if (writer.trash && contents.data.length > 0 && contents.others.length === 0 && !(await isInUse())) {
    const trashed = await rootsWithTrash(folder.purges ? [] : partitionFiles(), context);
    const removal = trashed.has(root) ? writer.trash(root, context) : writer.removeTree(root, context);
    if (await succeeds(removal)) {
      tell(describeRemoval(partitionFiles(), trashed));
      return true;
    }
  }
  const listReplaced = async (): Promise<PartitionFiles[]> => {
    contents = await contentsOf(root, folder, context);
    return partitionFiles();
  };
  const removeFiles = (own: PlanContext): Promise<void> =>
    changeFolder({ root, purges: folder.purges, listReplaced }, own, tell);
  if (contents.data.length > 0) await retryConflicts(context, () => undefined, removeFiles);
  if (await isInUse()) return false;
  await sweep(root, context);
  const { others } = contents;
  if (others.length > 0) tell(describeKept(others.map(({ location }) => displayLocation(location))));
  await writer.removeTree(others.length > 0 ? logOf(root) : root, context);
  return true;
}
