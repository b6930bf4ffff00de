import { relative } from 'node:path';
import { SpringbokError } from '../../kernel/index.ts';
import type { PlanContext } from '../context.ts';
import { absoluteLocation, displayLocation, isLocal, storageFor } from '../storage/index.ts';
import type { Entry, FileInfo } from '../storage/storage.ts';
import { expandBraces, hasWildcards } from './glob.ts';
import { refusalAbove } from './leftovers.ts';
import { mapBounded } from './map-bounded.ts';
import { sortNaturally } from './natural-order.ts';
import { type Found, Walker } from './walker.ts';

/** One of a table's files. */
export interface ListedFile {
  readonly file: FileInfo;
  readonly name: string;
  /** Whether the user named this very file. */
  readonly isNamed: boolean;
  /** Its path as the user would spell it, with no secret. */
  readonly shown: string;
  /** The folders between the location's fixed start and the file. */
  readonly folders: readonly string[];
  /** The folders of the form `name=value` that belong to the table, the outermost first. */
  readonly partitionFolders: readonly string[];
}

interface Matches {
  readonly walker: Walker;
  /** The folder or file that the location names, or else the folder in which its wildcards begin. */
  readonly base: Entry;
  readonly found: readonly Found[];
  readonly isPattern: boolean;
}

const PARTITION_FOLDER = /^[^=]+=/;
const isWebAddress = (location: string): boolean => /^https?:\/\//.test(location);

/** The files of a table that are not empty, in their natural order. */
export async function listTableFiles(typed: string, context: PlanContext): Promise<ListedFile[]> {
  const { walker, base, found } = await matchLocation(typed, context);
  const places = await walker.descend(found);
  const files = sortNaturally(
    places.filter(({ entry }) => entry.kind === 'file'),
    ({ names }) => names.join('/'),
  );
  const refusal = files.find((place) => place.refusal)?.refusal ?? (await refusalAbove(base, context));
  if (refusal) throw refusal;
  if (files.length === 0)
    throw new SpringbokError('NOT_FOUND', `There are no data files in '${displayLocation(typed)}'`);

  const isRelative = isLocal(typed) && !/^(\/|~(\/|$)|file:\/)/i.test(typed);
  const show = (location: string): string =>
    isRelative ? relative(context.workingDirectory, location) : displayLocation(location);
  // Only the partition folders that end the fixed start count: `/runs/id=7/export/a.csv` has no column `id`.
  const above = show(base.location)
    .replace(/\/+$/, '')
    .split('/')
    .slice(0, base.kind === 'file' ? -1 : undefined);
  const inherited = above.slice(above.findLastIndex((name) => !PARTITION_FOLDER.test(name)) + 1);
  return files
    .filter(({ entry }) => entry.size > 0)
    .map(({ entry: { location, size, identity, name }, names }) => {
      const folders = names.slice(0, -1);
      const partitionFolders = [...inherited, ...folders.filter((folder) => PARTITION_FOLDER.test(folder))];
      return {
        file: { location, size, identity },
        name,
        isNamed: base.kind === 'file',
        shown: show(location),
        folders,
        partitionFolders,
      };
    });
}

/** A folder's own entries, leftovers included, or else the file or whatever the pattern matches. */
export async function listFiles(typed: string, context: PlanContext): Promise<Entry[]> {
  const { base, found, isPattern } = await matchLocation(typed, context);
  const entries =
    isPattern || base.kind === 'file'
      ? [...new Map(found.map(({ entry }) => [entry.location, entry])).values()]
      : await (await storageFor(base.location)).list(base.location, context);
  return sortNaturally(entries, ({ location }) => location);
}

async function matchLocation(typed: string, context: PlanContext): Promise<Matches> {
  if (typed.trim() === '' || typed.includes('\0')) {
    throw new SpringbokError('INVALID_QUERY', 'A path cannot be empty or hold a NUL character');
  }
  const location = absoluteLocation(typed, context.workingDirectory);
  const storage = await storageFor(location);
  const walker = new Walker(storage, context);
  const [, root = '', path = ''] = /^((?:[^/]*\/\/[^/]*)?)(.*)$/s.exec(location) ?? [];
  const segments = path.split('/').filter((segment) => segment !== '');
  const upTo = (count: number): string => `${root}/${segments.slice(0, count).join('/')}`;

  // A real name wins over its reading as a pattern.
  let patternStart = isWebAddress(location) ? -1 : segments.findIndex(hasWildcards);
  while (patternStart >= 0 && (await statUnlessTooLong(upTo(patternStart + 1)))) {
    const after = patternStart;
    patternStart = segments.findIndex((segment, index) => index > after && hasWildcards(segment));
  }
  const isPattern = patternStart >= 0;
  const base = await storage.stat(isPattern ? upTo(patternStart) : location, context);
  const start = base && { entry: base, names: [] };
  if (start && !isPattern) return { walker, base, found: [start], isPattern };
  if (start) {
    const patterns = expandBraces(segments.slice(patternStart).join('/'));
    const found = (await mapBounded(patterns, 8, (pattern) => walker.match(start, segmentsOf(pattern)))).flat();
    if (found.length > 0) return { walker, base, found, isPattern };
  }
  const shown = displayLocation(typed);
  const where = isLocal(location) && location !== typed ? ` (looked for ${location})` : '';
  throw new SpringbokError(
    'NOT_FOUND',
    isPattern ? `No files match '${shown}'` : `There is no file or folder '${shown}'${where}`,
  );

  /** A long list in braces is no name, and asking for it would be an error. */
  async function statUnlessTooLong(candidate: string): Promise<Entry | undefined> {
    const name = candidate.slice(candidate.lastIndexOf('/') + 1);
    return Buffer.byteLength(name) > 255 ? undefined : storage.stat(candidate, context);
  }
}

/** `**.csv` is a common spelling of `**` and then `*.csv`. */
function segmentsOf(pattern: string): string[] {
  const segments = pattern.split('/').filter((segment) => segment !== '');
  // Access is granted by where a location starts, so its pattern must stay below that.
  if (segments.includes('..')) throw new SpringbokError('INVALID_QUERY', "A pattern cannot climb with '..'");
  return segments.flatMap((segment) => (/^\*\*./.test(segment) ? ['**', segment.slice(1)] : [segment]));
}
