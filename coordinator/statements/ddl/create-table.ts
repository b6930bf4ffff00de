import { invalid } from '../../../base/index.ts';
import {
  findTableFormat,
  isVacant,
  listPartitions,
  storageFor,
  type TableGuard,
  versionsOf,
  writerFor,
} from '../../../connectors/index.ts';
import {
  type CatalogData,
  type CatalogStore,
  declare,
  isStoredAlike,
  purgesFiles,
  type TableDefinition,
} from '../../catalog/definitions.ts';
import { type OwnPlace, relationAt } from '../../catalog/locate.ts';
import { changedMeanwhile, type FoundTable } from '../../catalog/table-target.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { Command, DdlContext, Outcome } from '../context.ts';
import { fillFolder } from '../writes/insert-files.ts';
import { changeTable, changeTableAndFiles, otherRootsOf } from './change-table.ts';
import { type Creation, identityFor, mayCreate, record } from './creation.ts';
import { createTableIn } from './in-source.ts';
import { locateNew, placeForNew } from './names.ts';
import { shapeOf, takeOwnership } from './new-table.ts';
import {
  checkedLocation,
  checkMayOwn,
  contains,
  defaultFolder,
  locationsIn,
  loosenFolders,
  provideFolder,
  removeLoose,
  reserveFolder,
  unlistFolder,
  usedLocations,
} from './table-folders.ts';

/** A table that has yet to get its folder and its rows. */
interface Draft {
  readonly place: OwnPlace;
  readonly table: Omit<TableDefinition, 'location'>;
  /** What LOCATION says. */
  readonly given: string | undefined;
  readonly query: string | undefined;
  /** The names of the query's columns. */
  readonly order: readonly string[];
  /** For a table with metadata of its own: makes that in a folder, with the query's rows. */
  readonly make?: (location: string) => Promise<QueryProfile | undefined>;
}

async function fill(
  { place, query, order }: Draft,
  table: TableDefinition,
  ddl: DdlContext,
  replacing?: { readonly old: TableDefinition; readonly guard: TableGuard },
): Promise<QueryProfile | undefined> {
  const { old, guard } = replacing ?? {};
  const purges = purgesFiles(old ?? table) || purgesFiles(table);
  const target = { table: declare(place.database, table), guard, purges };
  return fillFolder(target, query === undefined ? undefined : { query, columns: order }, old?.format, ddl);
}

/** The successor's query may read the table. The returned check throws if a write has changed the table since. */
async function watchFiles(old: FoundTable, { context }: DdlContext): Promise<() => Promise<void>> {
  const { location, format } = old.relation;
  const marker = findTableFormat(format.name)?.marker;
  const list = async (): Promise<Parameters<typeof versionsOf>[0]> =>
    marker
      ? [{ files: await (await storageFor(location)).list(`${location}/${marker}`, context) }]
      : listPartitions(declare(old.place.database, old.relation), context);
  // A table that cannot be read can still be replaced.
  const versions = (): Promise<string> => list().then(versionsOf, () => '');
  const before = await versions();
  return async () => {
    if ((await versions()) !== before) throw changedMeanwhile(old);
  };
}

/** Files that are not the catalog's to delete are replaced only by a statement that names their folder, or implies it. */
async function keepsFolder(draft: Draft, old: TableDefinition, ddl: DdlContext): Promise<boolean> {
  if (findTableFormat(old.format.name)) return false;
  const { place, table, given, query } = draft;
  const data = await ddl.tables.storeOf(place.database).read();
  const inside = usedLocations(data, old).filter((location) => contains(old.location, location));
  if (given !== undefined)
    return given === old.location && query !== undefined && inside.every((other) => other === given);
  if (inside.length > 0) return false;
  return !old.isExternal || (table.isExternal && old.location === (await defaultFolder(place, ddl)));
}

async function replaceInPlace(draft: Draft, found: FoundTable, ddl: DdlContext): Promise<Outcome> {
  const old = found.relation;
  const table = { ...draft.table, location: old.location };
  await provideFolder(table.location, ddl);
  // The write itself watches the table's folder.
  const check = draft.query && otherRootsOf(old).length > 0 ? await watchFiles(found, ddl) : undefined;
  const write = (guard: TableGuard): Promise<QueryProfile | undefined> => fill(draft, table, ddl, { old, guard });
  return { profile: await changeTableAndFiles(found, () => table, ddl, write, check) };
}

/** The rows go to a folder that is no table's yet, and the catalog's update is the commit. */
export async function createElsewhere(
  draft: Draft,
  creation: Creation,
  old: FoundTable | undefined,
  ddl: DdlContext,
): Promise<Outcome> {
  const { place, given, query } = draft;
  const store = ddl.tables.storeOf(place.database);
  if (given && query && !(await isVacant(given, ddl.context)))
    invalid(`'${given}' is not empty. Create the table without AS and then INSERT, or choose another location`);
  if (old) await checkMayOwn([old.relation], ddl);
  const reserved = given === undefined ? await reserveFolder(place, draft.table.format.name, ddl) : undefined;
  const table = { ...draft.table, location: given ?? reserved?.location ?? '' };
  let outcome: ReturnType<typeof loosenFolders> | false = false;
  let profile: QueryProfile | undefined;
  try {
    if (reserved) await (await writerFor(table.location)).makeFolder(table.location, ddl.context);
    else await checkMayOwn([table], ddl).then(() => provideFolder(table.location, ddl));
    const checkFiles = old && query ? await watchFiles(old, ddl) : undefined;
    if (draft.make) profile = await draft.make(table.location);
    else if (query) profile = await fill(draft, table, ddl);
    const commit = (data: CatalogData, replaced?: TableDefinition): typeof outcome => {
      if (!record(data, creation, { ...table, ...draft.table }, replaced)) return false;
      if (reserved) unlistFolder(data, table.location);
      return loosenFolders(data, replaced ? [replaced] : [], false, ddl);
    };
    const check = async ({ relation }: FoundTable): Promise<void> => {
      if (old && !(isStoredAlike(old.relation, relation) && relation.isExternal === old.relation.isExternal))
        throw changedMeanwhile(old);
      await checkFiles?.();
    };
    outcome = await (old
      ? changeTable(old, ddl, check, (replaced, _, data) => commit(data, replaced))
      : store.update(commit));
  } finally {
    if (!outcome && reserved) await removeLoose([reserved], store, ddl, () => undefined);
    else if (!outcome && profile) await takeBack(table, store, ddl);
  }
  return outcome ? { profile, info: (await removeLoose(outcome.folders, store, ddl)) ?? outcome.info } : {};
}

/** Empties a LOCATION that was filled for a table which was then not recorded, unless another table has it by now. */
async function takeBack(table: TableDefinition, store: CatalogStore, ddl: DdlContext): Promise<void> {
  if (locationsIn(await store.read()).some((location) => contains(table.location, location))) return;
  await fillFolder({ table: declare('', table), purges: true }, undefined, table.format, ddl).catch(() => undefined);
}

export const createTable: Command<'createTable'> = async (clauses, ddl) => {
  const named = await locateNew(clauses.path, clauses.isTemporary, ddl);
  if (named.kind === 'source' && !clauses.isTemporary) return createTableIn(named, clauses, ddl);
  const place = await placeForNew(clauses.path, clauses.isTemporary, ddl);
  const creation: Creation = { place, kind: 'table', ifTaken: clauses.ifTaken };
  const existing = await relationAt(place, ddl);
  if (!mayCreate(creation, existing)) return;
  const given = clauses.location === undefined ? undefined : await checkedLocation(clauses.location, ddl);
  const { shape, order } = await shapeOf(clauses, ddl);
  const table: Draft['table'] = {
    kind: 'table',
    ...identityFor(place),
    ...shape,
    ...takeOwnership(shape.properties, clauses.isExternal || given !== undefined),
    partitions: [],
    droppedColumns: [],
  };
  const draft = { place, table, given, query: clauses.query, order };
  const old = existing?.kind === 'table' ? { place, relation: existing } : undefined;
  return old && (await keepsFolder(draft, old.relation, ddl))
    ? replaceInPlace(draft, old, ddl)
    : createElsewhere(draft, creation, old, ddl);
};
