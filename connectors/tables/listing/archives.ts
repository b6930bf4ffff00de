import { isWebAddress } from '../../storage/locations.ts';
import type { Entry } from '../../storage/storage.ts';

/** Whether this file is a folder to paths and patterns. */
export function isArchive({ kind, name, size }: Entry): boolean {
  return kind === 'file' && size > 0 && /\.zip$/i.test(name);
}

/** Each way in which a location may be an archive and a path within it. A web address's query belongs to the archive. */
export function archivePaths(location: string): Array<{ readonly archive: string; readonly within: string }> {
  const [, path = '', query = ''] = (isWebAddress(location) ? /^([^?#]*)(.*)$/s : /^(.*)$/s).exec(location) ?? [];
  const start = /^[^/]*\/\/[^/]*/.exec(path)?.[0].length ?? 0;
  return [...path.matchAll(/\.zip\//gi)]
    .filter(({ index }) => index > start)
    .map(({ index }) => ({ archive: path.slice(0, index + 4) + query, within: path.slice(index + 5) }));
}
