import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { SpringbokError, throwIfCancelled } from '../../../../base/errors.ts';
import { fallBackTo } from '../../../../base/index.ts';
import { asWriteFailure, cannotWrite, reasonOf } from '../../failures.ts';
import { limitConnecting } from '../../http-client.ts';
import type { FileInfo } from '../../storage.ts';
import { backOff, idleTimeoutMs, TimeoutError, UPLOAD_TIMEOUT_FACTOR } from '../../timeouts.ts';
import { transferAddressOf } from '../datanodes.ts';
import { askNameNode } from '../namenodes.ts';
import { statTarget } from '../namespace.ts';
import { deadDataNodes } from '../routes.ts';
import type { Target } from '../target.ts';
import { type Parameters, Refusal } from '../webhdfs.ts';
import { creationMode } from './umask.ts';

const UPLOAD_ATTEMPTS = 5;

export interface Upload {
  readonly size: number;
  /** Called again for each attempt. */
  open(): Readable;
  /** In octal digits. By default, what the umask or a default ACL gives. */
  readonly permission?: number;
}

/**
 * The URL that takes a new file's bytes, on a DataNode that has not failed lately if there is one. The NameNode goes on
 * offering a dead DataNode for ten minutes, and always the one on the client's own host.
 */
async function uploadUrl(target: Target, create: Parameters): Promise<URL> {
  const ask = async (exclusion: Parameters): Promise<URL> => {
    const parameters = { op: 'CREATE', noredirect: 'true', ...create, ...exclusion };
    return new URL(await askNameNode<string>(target, parameters, 'Location'));
  };
  const excluded = new Set<string>();
  let url = await ask({});
  while (deadDataNodes.get(url.host)) {
    const dataNode = await transferAddressOf(url.host, target);
    if (excluded.has(dataNode)) break;
    excluded.add(dataNode);
    // The NameNode refuses if it has no other DataNode to offer.
    const other = await ask({ excludedatanodes: [...excluded].join() }).catch(fallBackTo(undefined, 'INVALID_QUERY'));
    if (!other) break;
    url = other;
  }
  return url;
}

async function send(url: URL, body: Readable, signal: AbortSignal): Promise<void> {
  const timeout = UPLOAD_TIMEOUT_FACTOR * idleTimeoutMs();
  const transport = url.protocol === 'https:' ? https : http;
  const request = transport.request(url, { method: 'PUT', agent: false, signal, timeout });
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
export async function upload(target: Target, { size, open, permission }: Upload): Promise<FileInfo> {
  const { location, signal } = target;
  const create = { overwrite: 'true', ...(permission ? { permission } : await creationMode('file')) };
  for (let attempt = 1; ; attempt++) {
    const url = await uploadUrl(target, create).catch(asWriteFailure);
    try {
      await send(url, open(), signal);
      // A DataNode closes a cut upload as a shorter file.
      const written = await statTarget(target);
      if (written?.size !== size) throw new Error(`${written?.size ?? 0} of ${size} bytes arrived`);
      return { location, size, identity: written.identity };
    } catch (error) {
      throwIfCancelled(signal);
      const refusal = error instanceof Refusal ? error : undefined;
      const final = refusal?.asFinalError(target);
      if (final?.code === 'ACCESS_DENIED') asWriteFailure(final);
      if (refusal?.exception.includes('Quota')) throw cannotWrite('LIMIT_EXCEEDED', location, reasonOf(error));
      if (!refusal && !(error instanceof SpringbokError)) deadDataNodes.set(url.host, true);
      if (attempt === UPLOAD_ATTEMPTS) throw cannotWrite('UNAVAILABLE', location, reasonOf(error));
      await backOff(attempt, signal);
    }
  }
}
