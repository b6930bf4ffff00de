import type { Readable } from 'node:stream';
import { SpringbokError } from '../../../kernel/errors.ts';
import { asWriteFailure } from '../failures.ts';
import type { FileInfo } from '../storage.ts';
import { askNameNode } from './namenodes.ts';
import { resolveTarget } from './target.ts';
import { upload } from './upload.ts';
import type { Parameters } from './webhdfs.ts';

interface Ownership {
  readonly owner: string;
  readonly permission: string;
}

async function change<Reply>(
  location: string,
  parameters: Parameters,
  field: string,
  signal: AbortSignal,
): Promise<Reply> {
  return resolveTarget(location)
    .then((target) => askNameNode<Reply>(target, parameters, field, signal))
    .catch(asWriteFailure);
}

/** Only this user may enter it. One that is already there must be so too, or its files could be anyone's. */
export async function makePrivateDirectory(location: string, signal: AbortSignal): Promise<void> {
  // HDFS would give missing parents the same permission.
  await change(location.replace(/[^/]+$/, ''), { op: 'MKDIRS' }, 'boolean', signal);
  await change(location, { op: 'MKDIRS', permission: 700 }, 'boolean', signal);
  const { owner, permission } = await change<Ownership>(location, { op: 'GETFILESTATUS' }, 'FileStatus', signal);
  const { user } = await resolveTarget(location);
  if (owner === user && permission.endsWith('700')) return;
  const message = `Cannot write '${location}': it must belong to ${user} with permission 700, not to ${owner} with ${permission}`;
  throw new SpringbokError('ACCESS_DENIED', message);
}

/** Removes a file or a whole directory, if it is there. */
export async function removeTree(location: string, signal: AbortSignal): Promise<void> {
  await change(location, { op: 'DELETE', recursive: 'true' }, 'boolean', signal);
}

/** Does nothing if the target exists. */
export async function renameUnlessTaken(location: string, target: string, signal: AbortSignal): Promise<void> {
  await change(location, { op: 'RENAME', destination: (await resolveTarget(target)).path }, 'boolean', signal);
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
