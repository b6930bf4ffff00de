import { fallBackTo } from '../../../base/index.ts';
import { cannotRead, FileChanged } from '../failures.ts';
import { childLocation, lastPart } from '../locations.ts';
import type { Entry, FileInfo } from '../storage.ts';
import { askNameNode } from './namenodes.ts';
import type { Target } from './target.ts';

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

export async function statTarget(target: Target): Promise<Entry | undefined> {
  const status = await statusOf(target);
  return status && entryOf(target.location, lastPart(target.path), status);
}

function statusOf(target: Target): Promise<FileStatus | undefined> {
  const asking = askNameNode<FileStatus>(target, { op: 'GETFILESTATUS' }, 'FileStatus');
  return asking.catch(fallBackTo(undefined, 'NOT_FOUND'));
}

export async function listTarget(target: Target): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (;;) {
    const last = entries.at(-1);
    // The NameNode decodes a query twice if a parameter's name has a capital, as the documented `startAfter` does.
    const parameters = { op: 'LISTSTATUS_BATCH', ...(last && { startafter: last.name }) };
    const page = await askNameNode<DirectoryListing>(target, parameters, 'DirectoryListing');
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

export async function checkUnchanged(target: Target, file: FileInfo): Promise<{ isEncrypted: boolean }> {
  const status = await statusOf(target);
  if (!status || entryOf(target.location, '', status).identity !== file.identity) throw new FileChanged(file.location);
  return { isEncrypted: status.encBit ?? false };
}

function entryOf(location: string, name: string, status: FileStatus): Entry {
  const { type, fileId, length: size, modificationTime: modified } = status;
  const kind = type === 'DIRECTORY' ? 'directory' : 'file';
  return { location, name, kind, size, modified, identity: `${fileId}-${size}-${modified}` };
}
