import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { hasCode, invalid, messageOf, SpringbokError } from '../../../base/index.ts';
import { isRunning } from '../../../base/is-running.ts';
import {
  absoluteLocation,
  checkAllowed,
  checkMayRemoveFolder,
  checkMayWrite,
  childLocation,
  cleanUpSignal,
  displayLocation,
  findTableFormat,
  isVacant,
  loginOf,
  removeFolder,
  storageFor,
  withoutTrailingSlash,
  writerFor,
} from '../../../connectors/index.ts';
import {
  type CatalogData,
  type CatalogStore,
  foldersOf,
  type LooseFolder,
  NO_PROCESS,
  purgesFiles,
  type Relation,
  type TableDefinition,
} from '../../catalog/definitions.ts';
import type { OwnPlace } from '../../catalog/locate.ts';
import type { DdlContext } from '../context.ts';
import { databaseIn, requireDatabase } from './names.ts';

// The folders of managed tables. One is listed as loose from before it is made until its table is recorded, and from
// the moment that its table is dropped until it is gone. So a killed process leaves nothing behind for good.

type TableFolder = Pick<LooseFolder, 'location' | 'format' | 'purges'>;

/** The name under which the statement reaches HDFS, unless that is the system's user. */
const userOf = ({ context }: DdlContext): string => loginOf(context.access) ?? process.env.HADOOP_USER_NAME ?? '';

const looseFolder = (folder: TableFolder, ddl: DdlContext): LooseFolder => ({
  ...folder,
  host: hostname(),
  pid: process.pid,
  user: userOf(ddl),
});

const isAbandoned = ({ host, pid }: LooseFolder): boolean =>
  pid === NO_PROCESS || (host === hostname() && !isRunning(pid));

export const contains = (folder: string, location: string): boolean => `${location}/`.startsWith(`${folder}/`);

/** The folders that the catalog's tables read, but for the table `except`. */
export function locationsIn(data: CatalogData, except?: Relation): string[] {
  return data.databases
    .flatMap(({ relations }) => relations)
    .flatMap((relation) => (relation.kind === 'table' && relation.id !== except?.id ? foldersOf(relation) : []));
}

/** As `locationsIn`, with the folders that databases name for their new tables. */
export function usedLocations(data: CatalogData, except?: Relation): string[] {
  return [...locationsIn(data, except), ...data.databases.flatMap(({ location }) => location ?? [])];
}

export const isManaged = (one: Relation): one is TableDefinition => one.kind === 'table' && !one.isExternal;

function ownedFolders(relations: readonly Relation[], purges: boolean): TableFolder[] {
  return relations.filter(isManaged).map((table) => ({
    location: table.location,
    format: table.format.name,
    purges: purges || purgesFiles(table),
  }));
}

/** For a table that is to be dropped or given its files: whoever does that must be able to delete them. */
export async function checkMayOwn(relations: readonly Relation[], { context }: DdlContext): Promise<void> {
  for (const folder of ownedFolders(relations, false)) await checkMayRemoveFolder(folder, context);
}

/** Makes a folder that a statement names, and says so, since the path may be a slip. */
export async function provideFolder(location: string, { context, executor }: DdlContext): Promise<void> {
  if (await (await storageFor(location)).stat(location, context)) return;
  try {
    await (await writerFor(location)).makeFolder(location, context);
  } catch (error) {
    if (!(error instanceof SpringbokError) || error.code === 'CANCELLED') throw error;
    const problem = `The folder '${location}' does not exist, and cannot be made`;
    throw new SpringbokError(error.code, `${problem}. ${error.message}`);
  }
  executor.tell(`Made the folder '${location}', which did not exist`);
}

export async function defaultFolder(place: OwnPlace, ddl: DdlContext): Promise<string> {
  return childLocation(ddl.tables.folderOf(await requireDatabase(place.database, ddl)), place.name);
}

/** A folder named after the table, with a suffix if that one is taken. It has yet to be made. */
export async function reserveFolder(place: OwnPlace, format: string, ddl: DdlContext): Promise<LooseFolder> {
  const store = ddl.tables.storeOf(place.database);
  await removeAbandoned(store, ddl);
  const plain = await defaultFolder(place, ddl);
  await checkMayWrite(plain, ddl.context.access);
  // A late commit to a dropped table with metadata of its own must not land in its successor's folder.
  const isEmpty = !findTableFormat(format) && (await isVacant(plain, ddl.context));
  return store.update((data) => {
    databaseIn(data, place.database);
    // The log of a dropped table may still be in use, and the new table can go on with it.
    const loose = data.looseFolders.filter((folder) => folder.location !== plain || !isAbandoned(folder));
    const taken = [...usedLocations(data), ...loose.map(({ location }) => location)];
    const isFree = isEmpty && !taken.some((location) => contains(plain, location));
    const location = isFree ? plain : `${plain}-${randomBytes(4).toString('hex')}`;
    const folder = looseFolder({ location, format, purges: true }, ddl);
    unlistFolder(data, location);
    data.looseFolders.push(folder);
    return folder;
  });
}

export function unlistFolder(data: CatalogData, location: string): void {
  data.looseFolders = data.looseFolders.filter((folder) => folder.location !== location);
}

/** For relations that have just been taken out of `data`. Gives the folders to delete: not those that others still read. */
export function loosenFolders(
  data: CatalogData,
  dropped: readonly Relation[],
  purges: boolean,
  ddl: DdlContext,
): { folders: LooseFolder[]; info: string | undefined } {
  const others = usedLocations(data);
  const owned = ownedFolders(dropped, purges);
  const shared = owned
    .map(({ location }) => location)
    .filter((folder) => others.some((location) => contains(folder, location)));
  const folders = owned.filter(({ location }) => !shared.includes(location)).map((folder) => looseFolder(folder, ddl));
  data.looseFolders.push(...folders);
  const info = `The files in '${shared.join("', '")}' are kept, as another table reads them`;
  return { folders, info: shared.length > 0 ? info : undefined };
}

/** Deletes folders, and gives a message about any that stay. A later statement of the same user tries them again. */
export async function removeLoose(
  folders: readonly LooseFolder[],
  store: CatalogStore,
  ddl: DdlContext,
  tell: (text: string) => void = ddl.executor.tell,
): Promise<string | undefined> {
  const failures: string[] = [];
  const context = ddl.context.signal.aborted ? { ...ddl.context, signal: cleanUpSignal() } : ddl.context;
  for (const folder of folders) {
    const isSettled = await removeFolder(folder, context, tell).catch((error: unknown) => {
      const isDenied = hasCode(error, 'ACCESS_DENIED');
      failures.push(`'${folder.location}' could not be deleted${isDenied ? '' : ' yet'}: ${messageOf(error)}`);
      return isDenied;
    });
    await store.update((data) => {
      unlistFolder(data, folder.location);
      if (!isSettled) data.looseFolders.push({ ...folder, pid: NO_PROCESS });
    });
  }
  return failures.join('\n') || undefined;
}

export async function removeAbandoned(store: CatalogStore, ddl: DdlContext): Promise<void> {
  const isOwn = (folder: LooseFolder): boolean => isAbandoned(folder) && (folder.user ?? userOf(ddl)) === userOf(ddl);
  if (!(await store.read()).looseFolders.some(isOwn)) return;
  const folders = await store.update((data) => {
    const abandoned = data.looseFolders.filter(isOwn);
    for (const { location } of abandoned) unlistFolder(data, location);
    const unread = abandoned
      .filter((folder) => !locationsIn(data).some((location) => contains(folder.location, location)))
      .map((folder) => looseFolder(folder, ddl));
    data.looseFolders.push(...unread);
    return unread;
  });
  await removeLoose(folders, store, ddl, () => undefined);
}

/** Absolute, on a known storage, and where this client may read. */
export async function checkedLocation(typed: string, { context }: DdlContext): Promise<string> {
  if (typed.trim() === '' || typed.includes('\0')) invalid('A location cannot be empty or hold a NUL character');
  const location = withoutTrailingSlash(absoluteLocation(typed, context.workingDirectory));
  if (displayLocation(location) !== location) {
    invalid(`'${displayLocation(location)}': a location is kept in the catalog, so it cannot hold credentials`);
  }
  await checkAllowed(location, context.access);
  await storageFor(location);
  return location;
}
