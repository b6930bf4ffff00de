import { relative } from 'node:path';
import { mapBounded, SpringbokError } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { formatOfExtension } from '../../formats/extensions.ts';
import { sniff } from '../../formats/sniff.ts';
import { withCommittedView } from '../../storage/commit/with-view.ts';
import { absoluteLocation, checkPermission, displayLocation, isLocal, storageFor } from '../../storage/index.ts';
import type { Entry, FileInfo } from '../../storage/storage.ts';
import { isArchive } from './archives.ts';
import { type Matches, matchLocation } from './match-location.ts';
import { sortNaturally } from './natural-order.ts';
import { refusalAbove } from './tracked-folders.ts';
import { Walker } from './walker.ts';

/** One of a table's files. */
export interface ListedFile {
  readonly file: FileInfo;
  readonly name: string;
  /** Whether the user named this very file. */
  readonly isNamed: boolean;
  /** The file's path as the user would spell it, with no secret. */
  readonly shown: string;
  /** The location's fixed start. While a commit is unfinished, the file may be read from elsewhere than below it. */
  readonly start: string;
  /** The folders between `start` and the file. */
  readonly folders: readonly string[];
  /** The folders of the form `name=value` that belong to the table, the outermost first. */
  readonly partitionFolders: readonly string[];
}

const PARTITION_FOLDER = /^[^=]+=/;

/** The files of a table that are not empty, in their natural order. */
export function listTableFiles(typed: string, context: PlanContext): Promise<ListedFile[]> {
  return withCommittedView(context, async ({ view }) => {
    const matches = await matchLocation(typed, context, view);
    // Such a table may have a great many folders, and none need be listed.
    const isFolder = !matches.isPattern && matches.base.kind === 'directory';
    const refusal = isFolder ? await matches.walker.refusalAt(matches.base.location) : undefined;
    if (refusal) throw refusal;
    const files = await filesOf(await openArchives(matches, context), typed, context);
    if (files) return files;
    throw new SpringbokError('NOT_FOUND', `There are no data files in '${displayLocation(typed)}'`);
  });
}

/** As `listTableFiles`, for a location that is no pattern, and may be empty. Undefined if it is missing. */
export function listTableFolder(typed: string, context: PlanContext): Promise<ListedFile[] | undefined> {
  return withCommittedView(context, async ({ view }) => {
    const location = absoluteLocation(typed, context.workingDirectory);
    const storage = view.over(await storageFor(location));
    const base = await storage.stat(location, context);
    const matches = base && { walker: new Walker(storage, context), base, found: [{ entry: base, names: [] }] };
    return matches && ((await filesOf(matches, typed, context)) ?? []);
  });
}

/**
 * Where all files are archives, they stand for what they hold. An archive among other files stays shut, and is
 * refused later: the other files were often unpacked from it.
 */
async function openArchives(matches: Matches, context: PlanContext): Promise<Matches> {
  const { walker, base } = matches;
  const places = (await walker.descend(matches.found)).filter(({ entry }) => entry.kind === 'file');
  const files = places.filter(({ entry }) => entry.size > 0);
  // A download may have lost its extension.
  const isUnmarked = base.kind === 'file' && base.size > 0 && !isArchive(base) && !formatOfExtension(base.name);
  if (isUnmarked) await checkPermission(base, context);
  const areArchives = isUnmarked
    ? (await sniff(base, context)) === 'zip'
    : files.every(({ entry }) => isArchive(entry));
  if (files.length === 0 || !areArchives) return { ...matches, found: places };
  const found = await mapBounded(files, 16, (file) => walker.open(file));
  return { ...matches, found, base: { ...base, kind: 'directory' } };
}

/** Undefined if there is not even an empty file. */
async function filesOf(
  { walker, base, found }: Omit<Matches, 'isPattern'>,
  typed: string,
  context: PlanContext,
): Promise<ListedFile[] | undefined> {
  const places = await walker.descend(found);
  const files = sortNaturally(
    places.filter(({ entry }) => entry.kind === 'file'),
    ({ names }) => names.join('/'),
  );
  const refusal =
    files.find((place) => place.refusal)?.refusal ??
    (base.kind === 'file' ? undefined : await refusalAbove(base.location, context));
  if (refusal) throw refusal;
  if (files.length === 0) return undefined;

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
    .map(({ entry: { location, size, identity, member, name }, names }) => {
      const folders = names.slice(0, -1);
      const partitionFolders = [...inherited, ...folders.filter((folder) => PARTITION_FOLDER.test(folder))];
      return {
        file: { location, size, identity, ...(member && { member }) },
        name,
        isNamed: base.kind === 'file',
        shown: show(location),
        start: base.location,
        folders,
        partitionFolders,
      };
    });
}

/** A folder's own entries, leftovers included, or else the file or whatever the pattern matches. */
export async function listFiles(typed: string, context: PlanContext): Promise<Entry[]> {
  const { walker, base, found, isPattern } = await matchLocation(typed, context);
  const start = !isPattern && isArchive(base) ? (await walker.open({ entry: base, names: [] })).entry : base;
  const entries =
    isPattern || start.kind === 'file'
      ? [...new Map(found.map(({ entry }) => [entry.location, entry])).values()]
      : await walker.list(start.location);
  return sortNaturally(entries, ({ location }) => location);
}
