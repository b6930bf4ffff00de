import { lstat, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { TtlCache } from '../../../base/index.ts';
import { isLocal } from '../locations.ts';

const spellingsByList = new WeakMap<readonly string[], Promise<string[]>>();
/** A daemon gets the same list anew with every request. */
const recentlyAllowed = new TtlCache<string[]>(5000, 100);

export function isWithin(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep));
}

/** Where a path leads, or would if it existed. Undefined for a broken link, whose target must stay unknown. */
export async function destinationOf(path: string): Promise<string | undefined> {
  try {
    return await realpath(path);
  } catch {
    // What is there now and is no link has been made since.
    if (dirname(path) === path || (await lstat(path).catch(() => undefined))?.isSymbolicLink()) return undefined;
    const folder = await destinationOf(dirname(path));
    return folder && join(folder, basename(path));
  }
}

/** The local paths in a list, both as they are written and with their links followed. */
export function spellingsOf(locations: readonly string[]): Promise<string[]> {
  const spell = async (path: string): Promise<string[]> => [path, (await destinationOf(path)) ?? path];
  const spellings =
    spellingsByList.get(locations) ?? Promise.all(locations.filter(isLocal).map(spell)).then((all) => all.flat());
  spellingsByList.set(locations, spellings);
  return spellings;
}

const MAX_PATH_LENGTH = 4096;

/** The disk is asked only about a path that is written as an allowed one, so a client learns nothing of other paths. */
export async function allowsPath(path: string, allow: readonly string[], deny: readonly string[]): Promise<boolean> {
  const allowed = await recentlyAllowed.getOrLoad(JSON.stringify(allow), () => spellingsOf(allow));
  if (path.length > MAX_PATH_LENGTH || !isWithin(resolve(path), allowed)) return false;
  const destination = await destinationOf(path);
  return destination !== undefined && isWithin(destination, allowed) && !isWithin(destination, await spellingsOf(deny));
}
