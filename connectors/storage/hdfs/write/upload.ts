import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { SpringbokError, throwIfCancelled } from '../../../../base/errors.ts';
import { asWriteFailure, cannotWrite, reasonOf } from '../../failures.ts';
import { limitConnecting } from '../../http-client.ts';
import type { FileInfo } from '../../storage.ts';
import { backOff, idleTimeoutMs, TimeoutError, UPLOAD_PATIENCE } from '../../timeouts.ts';
import { statTarget } from '../namespace.ts';
import { noteDead } from '../routes.ts';
import type { Target } from '../target.ts';
import { Refusal } from '../webhdfs.ts';
import { creationMode } from './umask.ts';
import { uploadUrl } from './upload-route.ts';

const UPLOAD_ATTEMPTS = 5;

export interface Upload {
  readonly size: number;
  /** Called again for each attempt. */
  open(): Readable;
  /** In octal digits. By default, what the umask or a default ACL gives. */
  readonly permission?: number;
}

async function send(url: URL, body: Readable, signal: AbortSignal): Promise<void> {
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
      limitConnecting(request);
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

/** Creates or replaces a file. */
export async function upload(
  target: Target,
  { size, open, permission }: Upload,
  signal: AbortSignal,
): Promise<FileInfo> {
  const { location } = target;
  const create = { overwrite: 'true', ...(permission ? { permission } : await creationMode('file')) };
  for (let attempt = 1; ; attempt++) {
    const url = await uploadUrl(target, create, signal).catch(asWriteFailure);
    try {
      await send(url, open(), signal);
      // A DataNode closes a cut upload as a shorter file.
      const written = await statTarget(target, signal);
      if (written?.size !== size) throw new Error(`${written?.size ?? 0} of ${size} bytes arrived`);
      return { location, size, identity: written.identity };
    } catch (error) {
      throwIfCancelled(signal);
      const refusal = error instanceof Refusal ? error : undefined;
      const final = refusal?.asFinalError(target);
      if (final?.code === 'ACCESS_DENIED') asWriteFailure(final);
      if (refusal?.exception.includes('Quota')) throw cannotWrite('LIMIT_EXCEEDED', location, reasonOf(error));
      if (!refusal && !(error instanceof SpringbokError)) noteDead({ webAddress: url.host });
      if (attempt === UPLOAD_ATTEMPTS) throw cannotWrite('UNAVAILABLE', location, reasonOf(error));
      await backOff(attempt, signal);
    }
  }
}
