import { isLocal, isWebAddress } from './locations.ts';
import type { FileInfo } from './storage.ts';

/** Starts the identity of a web file that was downloaded whole. */
export const DIGEST_PREFIX = 'sha256-';

export function isDownloaded({ location, identity }: FileInfo): boolean {
  return isWebAddress(location) && identity.startsWith(DIGEST_PREFIX);
}

/** The file that a storage knows: this one, or the archive that holds it. */
export const storedFile = (file: FileInfo): FileInfo => file.member?.archive ?? file;

/** Whether the file's bytes can be read at its location. */
export const isOnDisk = (file: FileInfo): boolean => isLocal(file.location) && !file.member;

/** Whether a local file that has this identity still serves its reader. The identity starts with the inode and the size. */
export function isStillCurrent(file: FileInfo, identity: string): boolean {
  if (identity === file.identity) return true;
  const [inode, size] = identity.split('-');
  return file.mayGrow === true && file.identity.startsWith(`${inode}-`) && Number(size) > file.size;
}

/** Another machine may lack this local file, and a web server may generate its reply anew for each request. */
export function mayDifferElsewhere(file: FileInfo): boolean {
  return isLocal(file.location) || isDownloaded(file);
}
