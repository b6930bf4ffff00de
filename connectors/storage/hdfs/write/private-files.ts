import type { Readable } from 'node:stream';
import { cannotWrite } from '../../failures.ts';
import type { FileInfo } from '../../storage.ts';
import { resolveTarget } from '../target.ts';
import { change, deleteTree, makeFolder } from './changes.ts';
import { parentOf, permissionsOf } from './permissions.ts';
import { upload } from './upload.ts';

/** Makes a folder that only this user may enter. An existing folder must be as private, or its files could be anyone's. */
export async function makePrivateDirectory(location: string, signal: AbortSignal): Promise<void> {
  const target = await resolveTarget(location, { signal });
  // HDFS would give missing parents the same permission.
  await makeFolder(parentOf(target));
  await change(target, { op: 'MKDIRS', permission: 700 });
  const { owner, permission } = await permissionsOf(target);
  const { user } = target;
  if (owner === user && permission.endsWith('700')) return;
  const problem = `it must belong to ${user} with permission 700, not to ${owner} with ${permission}`;
  throw cannotWrite('ACCESS_DENIED', location, problem);
}

/** Removes a file or a whole directory, if it is there. */
export async function removeTree(location: string, signal: AbortSignal): Promise<void> {
  await deleteTree(await resolveTarget(location, { signal }));
}

/** Does nothing if the target exists. */
export async function renameUnlessTaken(location: string, target: string, signal: AbortSignal): Promise<void> {
  const { path: destination } = await resolveTarget(target);
  await change(await resolveTarget(location, { signal }), { op: 'RENAME', destination });
}

/** Creates or replaces a file that only its owner may read. `open` is called again for each attempt. */
export async function writePrivateFile(
  location: string,
  size: number,
  open: () => Readable,
  signal: AbortSignal,
): Promise<FileInfo> {
  return upload(await resolveTarget(location, { signal }), { size, open, permission: 600 });
}
