import { cannotRead } from '../failures.ts';
import { childLocation, displayLocation, isWebAddress } from '../locations.ts';
import type { Entry, FileInfo, StorageContext } from '../storage.ts';
import { readDirectory } from './directory.ts';

/** An archive's folders and their entries, by location. The first is the archive itself. */
export async function foldersIn(file: FileInfo, context: StorageContext): Promise<Map<string, Entry[]>> {
  if (file.member)
    throw cannotRead('UNSUPPORTED', file.location, 'it is an archive within an archive. Unpack the outer one');
  const archive = { location: file.location, size: file.size, identity: file.identity };
  // A signed URL's query would hide the names that follow it.
  const root = isWebAddress(archive.location) ? displayLocation(archive.location) : archive.location;
  const top: Entry[] = [];
  const folders = new Map([[archive.location, top]]);
  const files = new Set<string>();

  function folderAt(names: readonly string[]): Entry[] {
    if (names.length === 0) return top;
    const location = childLocation(root, names.join('/'));
    const known = folders.get(location);
    if (known) return known;
    const name = names.at(-1) as string;
    folderAt(names.slice(0, -1)).push({ location, name, kind: 'directory', size: 0, identity: location });
    const entries: Entry[] = [];
    folders.set(location, entries);
    return entries;
  }

  for (const { path, isFolder, size, modified, ...place } of await readDirectory(archive, context)) {
    const names = path === '' ? [] : path.split('/');
    const folder = folderAt(isFolder ? names : names.slice(0, -1));
    if (isFolder) continue;
    if (files.has(path)) throw cannotRead('BAD_DATA', archive.location, `the archive has two files named '${path}'`);
    files.add(path);
    const [location, identity] = [childLocation(root, path), `${archive.identity}@${place.offset}`];
    const name = names.at(-1) as string;
    folder.push({ location, name, kind: 'file', size, identity, modified, member: { archive, ...place } });
  }
  return folders;
}
