import { posix } from 'node:path';
import { SpringbokError } from '../../../../base/errors.ts';
import { hasCode, mapBounded } from '../../../../base/index.ts';
import { cannotWrite } from '../../failures.ts';
import { backOff } from '../../timeouts.ts';
import { loadHadoopConfiguration } from '../configuration.ts';
import { askNameNode } from '../namenodes.ts';
import { statTarget } from '../namespace.ts';
import type { Target } from '../target.ts';
import { change, deleteTree, rename } from './changes.ts';

/** Another process may take the chosen name, and the NameNode renames `Current` at each checkpoint. */
const ATTEMPTS = 5;

const isWithin = (path: string, folder: string): boolean => !posix.relative(folder, path).match(/^\.\.(\/|$)/);

/**
 * Moves a file or folder to `Current/<shown path>` in the user's trash, as `hdfs dfs -rm -r` does. Deletes it if the
 * trash is off or already holds it.
 */
export async function moveToTrash(target: Target, shownPath: string): Promise<void> {
  if (!(await statTarget(target))) return;
  const current = (await isTrashOn(target)) && (await currentTrashFor(target));
  if (!current) return deleteTree(target);
  for (let attempt = 1; ; attempt++) {
    try {
      const destination = await freePlace({ ...target, path: shownPath }, current);
      await makeTrashFolder(target, posix.dirname(destination));
      return await rename(target, destination, 'TO_TRASH');
    } catch (error) {
      if (!(await statTarget(target))) return;
      const mayBeRace = hasCode(error, 'INVALID_QUERY', 'NOT_FOUND');
      if (!mayBeRace || attempt === ATTEMPTS) throw error;
      await backOff(attempt, target.signal);
    }
  }
}

/** Whether the trash is on, and the user has one for each target. Makes a trash folder that is missing. */
export async function hasTrash(targets: readonly Target[]): Promise<boolean> {
  if (!targets[0] || !(await isTrashOn(targets[0]))) return false;
  const folders = await mapBounded(targets, 16, (target) => currentTrashFor(target));
  try {
    for (const path of new Set(folders)) {
      if (path === undefined) return false;
      await makeTrashFolder(targets[0], path);
      await change({ ...targets[0], path }, { op: 'CHECKACCESS', fsaction: '-wx' });
    }
    return true;
  } catch (error) {
    if (hasCode(error, 'ACCESS_DENIED')) return false;
    throw error;
  }
}

/** Undefined for what is in the trash already. An encryption zone has a trash of its own. */
async function currentTrashFor(target: Target): Promise<string | undefined> {
  const root = await askNameNode<string>(target, { op: 'GETTRASHROOT' }, 'Path');
  if (isWithin(target.path, root)) return undefined;
  if (isWithin(root, target.path)) throw cannotWrite('INVALID_QUERY', target.location, `it holds the trash, ${root}`);
  return posix.join(root, 'Current');
}

/** The server's interval counts unless it is 0, and then the client's does. */
async function isTrashOn(target: Target): Promise<boolean> {
  const [top, request] = [{ ...target, path: '/' }, { op: 'GETSERVERDEFAULTS' }];
  const { trashInterval } = await askNameNode<{ trashInterval: number }>(top, request, 'FsServerDefaults');
  if (trashInterval !== 0) return trashInterval > 0;
  const minutes = Number((await loadHadoopConfiguration()).get('fs.trash.interval') ?? 0);
  if (!Number.isNaN(minutes)) return minutes > 0;
  throw new SpringbokError('BAD_DATA', 'The Hadoop setting fs.trash.interval is not a number of minutes');
}

/** The time in milliseconds is appended to a name that is taken, and to a folder's name that a file has. */
async function freePlace(target: Target, current: string): Promise<string> {
  const names = target.path.split('/').slice(1);
  let path = current;
  for (const [index, name] of names.entries()) {
    path = posix.join(path, name);
    const entry = await statTarget({ ...target, path });
    const below = names.slice(index + 1);
    if (entry?.kind !== 'directory' || below.length === 0)
      return posix.join(entry ? path + Date.now() : path, ...below);
  }
  return path;
}

async function makeTrashFolder(target: Target, path: string): Promise<void> {
  await change({ ...target, path }, { op: 'MKDIRS', permission: 700 }).catch((error: unknown) => {
    if (!hasCode(error, 'ACCESS_DENIED')) throw error;
    const reason = `${target.user} may not write to the trash, ${path}. Give that user a home folder in HDFS`;
    throw cannotWrite('ACCESS_DENIED', target.location, reason);
  });
}
