import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { isRunning } from '../../connectors/is-running.ts';
import { checkMayWrite } from '../../connectors/storage/access/access.ts';
import { childLocation, storageFor } from '../../connectors/storage/index.ts';
import { messageOf } from '../../kernel/index.ts';
import type { CatalogData, CatalogStore, LooseFolder, Relation } from '../catalog/definitions.ts';
import type { OwnPlace } from '../catalog/locate.ts';
import { removeFolder } from '../writes/index.ts';
import type { DdlContext } from './context.ts';
import { databaseIn, requireDatabase } from './names.ts';

// The folders of managed tables. One is listed as loose from before its first file until its table is recorded, and
// from the moment that its table is dropped until it is gone. So a killed process leaves nothing behind for good.

/** Its owner has given up on it, and any process may delete it. */
const NO_PROCESS = 0;

const looseFolder = (location: string): LooseFolder => ({ location, host: hostname(), pid: process.pid });
const contains = (folder: string, location: string): boolean => `${location}/`.startsWith(`${folder}/`);

function locationsIn(data: CatalogData): string[] {
  return data.databases
    .flatMap(({ relations }) => relations)
    .flatMap((relation) =>
      relation.kind === 'table'
        ? [relation.location, ...relation.partitions.flatMap(({ location }) => location ?? [])]
        : [],
    );
}

/** For a table that is to be made, dropped or given its files. A process with more access may finish what a client began. */
export async function checkMayOwn(relations: readonly Relation[], { context }: DdlContext): Promise<void> {
  for (const relation of relations) {
    if (relation.kind === 'table' && !relation.isExternal) await checkMayWrite(relation.location, context.access);
  }
}

export async function isVacant(location: string, { context }: DdlContext): Promise<boolean> {
  const storage = await storageFor(location);
  const entry = await storage.stat(location, context);
  return !entry || (entry.kind === 'directory' && (await storage.list(location, context)).length === 0);
}

/** A folder named after the table, with a suffix if that one is taken. */
export async function reserveFolder(place: OwnPlace, ddl: DdlContext): Promise<string> {
  const store = ddl.tables.storeOf(place.database);
  await removeAbandoned(store, ddl);
  const plain = childLocation(ddl.tables.folderOf(await requireDatabase(place.database, ddl)), place.name);
  await checkMayWrite(plain, ddl.context.access);
  const isEmpty = await isVacant(plain, ddl);
  return store.update((data) => {
    databaseIn(data, place.database);
    const taken = [
      ...locationsIn(data),
      ...[...data.looseFolders, ...data.databases].flatMap(({ location }) => location ?? []),
    ];
    const isFree = isEmpty && !taken.some((location) => contains(plain, location));
    const location = isFree ? plain : `${plain}-${randomBytes(4).toString('hex')}`;
    data.looseFolders.push(looseFolder(location));
    return location;
  });
}

export function unlistFolder(data: CatalogData, location: string): void {
  data.looseFolders = data.looseFolders.filter((folder) => folder.location !== location);
}

/** For relations that have just been taken out of `data`. Gives the folders to delete: not those that others still read. */
export function loosenFolders(
  data: CatalogData,
  dropped: readonly Relation[],
): { folders: string[]; info: string | undefined } {
  const others = [...locationsIn(data), ...data.databases.flatMap(({ location }) => location ?? [])];
  const owned = dropped.flatMap((relation) =>
    relation.kind === 'table' && !relation.isExternal ? [relation.location] : [],
  );
  const shared = owned.filter((folder) => others.some((location) => contains(folder, location)));
  const folders = owned.filter((folder) => !shared.includes(folder));
  data.looseFolders.push(...folders.map(looseFolder));
  return {
    folders,
    info: shared.length > 0 ? `The files in '${shared.join("', '")}' are kept, as another table reads them` : undefined,
  };
}

/** Gives what the user should know of any that could not be deleted. A later statement tries those again. */
export async function removeLoose(
  folders: readonly string[],
  store: CatalogStore,
  ddl: DdlContext,
): Promise<string | undefined> {
  const failures: string[] = [];
  for (const location of folders) {
    const failure = await removeFolder(location, ddl.context).then(() => undefined, messageOf);
    if (failure) failures.push(`The files in '${location}' could not be deleted yet: ${failure}`);
    await store.update((data) => {
      unlistFolder(data, location);
      if (failure) data.looseFolders.push({ ...looseFolder(location), pid: NO_PROCESS });
    });
  }
  return failures.join('\n') || undefined;
}

export async function removeAbandoned(store: CatalogStore, ddl: DdlContext): Promise<void> {
  const isAbandoned = ({ host, pid }: LooseFolder): boolean =>
    pid === NO_PROCESS || (host === hostname() && !isRunning(pid));
  if (!(await store.read()).looseFolders.some(isAbandoned)) return;
  const folders = await store.update((data) => {
    const abandoned = data.looseFolders.filter(isAbandoned).map(({ location }) => location);
    for (const location of abandoned) unlistFolder(data, location);
    const unread = abandoned.filter((folder) => !locationsIn(data).some((location) => contains(folder, location)));
    data.looseFolders.push(...unread.map(looseFolder));
    return unread;
  });
  await removeLoose(folders, store, ddl);
}
