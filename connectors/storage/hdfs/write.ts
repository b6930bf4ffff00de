import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { SpringbokError, throwIfCancelled } from '../../../kernel/errors.ts';
import { reasonOf } from '../failures.ts';
import { backOff, idleTimeoutMs, TimeoutError } from '../patience.ts';
import type { FileInfo } from '../storage.ts';
import { askNameNode } from './namenodes.ts';
import { statTarget } from './namespace.ts';
import { resolveTarget } from './target.ts';
import { type Parameters, Refusal } from './webhdfs.ts';

interface Ownership {
  readonly owner: string;
  readonly permission: string;
}

const UPLOAD_ATTEMPTS = 5;
/** A DataNode is silent for as long as it takes to replace a dead one in its pipeline. */
const UPLOAD_PATIENCE = 6;

async function change<Reply>(
  location: string,
  parameters: Parameters,
  field: string,
  signal: AbortSignal,
): Promise<Reply> {
  try {
    return await askNameNode<Reply>(await resolveTarget(location), parameters, field, signal);
  } catch (error) {
    if (!(error instanceof SpringbokError)) throw error;
    throw new SpringbokError(error.code, error.message.replace(/^Cannot read/, 'Cannot write'));
  }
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

async function upload(url: URL, body: Readable, signal: AbortSignal): Promise<void> {
  const timeout = UPLOAD_PATIENCE * idleTimeoutMs();
  const request = (url.protocol === 'https:' ? https : http).request(url, {
    method: 'PUT',
    agent: false,
    signal,
    timeout,
  });
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request.on('response', resolve).on('error', reject);
      request.on('timeout', () => reject(new TimeoutError('answer', timeout)));
      body.on('error', reject).pipe(request);
    });
    const reply = await text(response);
    if (response.statusCode !== 201) throw new Refusal(response.statusCode ?? 0, reply);
  } finally {
    body.destroy();
    request.destroy();
  }
}

/** Creates or replaces a file that only its owner may read. `open` is called again for each attempt. */
export async function writePrivateFile(
  location: string,
  size: number,
  open: () => Readable,
  signal: AbortSignal,
): Promise<FileInfo> {
  const create = { op: 'CREATE', noredirect: 'true', overwrite: 'true', permission: 600 };
  for (let attempt = 1; ; attempt++) {
    const url = new URL(await change<string>(location, create, 'Location', signal));
    try {
      await upload(url, open(), signal);
      // A DataNode closes a cut upload as a shorter file.
      const written = await statTarget(await resolveTarget(location), signal);
      if (written?.size !== size) throw new Error(`${written?.size ?? 0} of ${size} bytes arrived`);
      return { location, size, identity: written.identity };
    } catch (error) {
      throwIfCancelled(signal);
      if (attempt === UPLOAD_ATTEMPTS)
        throw new SpringbokError('UNAVAILABLE', `Cannot write '${location}': ${reasonOf(error)}`);
      await backOff(attempt, signal);
    }
  }
}
