import { hasCode } from '../../../base/index.ts';
import { cannotRead, FileChanged } from '../failures.ts';
import { childLocation, lastPart } from '../locations.ts';
import type { Entry, FileInfo } from '../storage.ts';
import { askNameNode, callNameNode } from './namenodes.ts';
import type { Target } from './target.ts';
import { getText } from './webhdfs.ts';

interface FileStatus {
  readonly pathSuffix: string;
  readonly type: 'FILE' | 'DIRECTORY' | 'SYMLINK';
  readonly fileId: number;
  readonly length: number;
  readonly modificationTime: number;
  readonly encBit?: boolean;
}

interface DirectoryListing {
  readonly partialListing: { readonly FileStatuses: { readonly FileStatus: readonly FileStatus[] } };
  readonly remainingEntries: number;
}

export async function statTarget(target: Target, signal: AbortSignal): Promise<Entry | undefined> {
  const status = await statusOf(target, signal);
  return status && entryOf(target.location, lastPart(target.path), status);
}

async function statusOf(target: Target, signal: AbortSignal): Promise<FileStatus | undefined> {
  try {
    return await askNameNode<FileStatus>(target, { op: 'GETFILESTATUS' }, 'FileStatus', signal);
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND')) return undefined;
    throw error;
  }
}

export async function listTarget(target: Target, signal: AbortSignal): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (;;) {
    const last = entries.at(-1);
    // The NameNode decodes a query twice if a parameter's name has a capital, as the documented `startAfter` does.
    const parameters = { op: 'LISTSTATUS_BATCH', ...(last && { startafter: last.name }) };
    const page = await askNameNode<DirectoryListing>(target, parameters, 'DirectoryListing', signal);
    for (const status of page.partialListing.FileStatuses.FileStatus) {
      // A file lists as itself, without a name.
      if (status.pathSuffix === '') throw cannotRead('NOT_FOUND', target.location, 'it is not a directory');
      entries.push(entryOf(childLocation(target.location, status.pathSuffix), status.pathSuffix, status));
    }
    if (page.remainingEntries === 0) return entries;
    if (entries.at(-1)?.name === last?.name) {
      throw cannotRead('UNSUPPORTED', target.location, 'the server cannot continue a listing');
    }
  }
}

/** A file's status needs no permission on the file itself. */
export async function checkReadable(target: Target, signal: AbortSignal): Promise<void> {
  await callNameNode(target, { op: 'CHECKACCESS', fsaction: 'r--' }, signal, (url) => getText(url, signal));
}

export async function checkUnchanged(
  target: Target,
  file: FileInfo,
  signal: AbortSignal,
): Promise<{ isEncrypted: boolean }> {
  const status = await statusOf(target, signal);
  if (!status || entryOf(target.location, '', status).identity !== file.identity) throw new FileChanged(file.location);
  return { isEncrypted: status.encBit ?? false };
}

function entryOf(location: string, name: string, status: FileStatus): Entry {
  const { type, fileId, length: size, modificationTime: modified } = status;
  const kind = type === 'DIRECTORY' ? 'directory' : 'file';
  return { location, name, kind, size, modified, identity: `${fileId}-${size}-${modified}` };
}
