import type { Readable } from 'node:stream';
import { SpringbokError } from '../../../../base/errors.ts';
import type { FileInfo } from '../../storage.ts';
import { resolveTarget } from '../target.ts';
import { change, deleteTree, makeFolder } from './changes.ts';
import { parentOf, permissionsOf } from './permissions.ts';
import { upload } from './upload.ts';

/** Only this user may enter it. One that is already there must be so too, or its files could be anyone's. */
export async function makePrivateDirectory(location: string, signal: AbortSignal): Promise<void> {
  const target = await resolveTarget(location);
  // HDFS would give missing parents the same permission.
  await makeFolder(parentOf(target), signal);
  await change(target, { op: 'MKDIRS', permission: 700 }, signal);
  const { owner, permission } = await permissionsOf(target, signal);
  const { user } = target;
  if (owner === user && permission.endsWith('700')) return;
  const message = `Cannot write '${location}': it must belong to ${user} with permission 700, not to ${owner} with ${permission}`;
  throw new SpringbokError('ACCESS_DENIED', message);
}

/** Removes a file or a whole directory, if it is there. */
export async function removeTree(location: string, signal: AbortSignal): Promise<void> {
  await deleteTree(await resolveTarget(location), signal);
}

/** Does nothing if the target exists. */
export async function renameUnlessTaken(location: string, target: string, signal: AbortSignal): Promise<void> {
  const { path: destination } = await resolveTarget(target);
  await change(await resolveTarget(location), { op: 'RENAME', destination }, signal);
}

/** Creates or replaces a file that only its owner may read. `open` is called again for each attempt. */
export async function writePrivateFile(
  location: string,
  size: number,
  open: () => Readable,
  signal: AbortSignal,
): Promise<FileInfo> {
  return upload(await resolveTarget(location), { size, open, permission: 600 }, signal);
}
