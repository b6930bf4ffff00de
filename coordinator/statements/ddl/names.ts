import { invalid, quoteName, SpringbokError } from '../../../base/index.ts';
import { noSuchDatabase, noSuchTable } from '../../analyzer/not-found.ts';
import {
  CATALOG_NAME,
  type CatalogData,
  type Database,
  findDatabase,
  INFORMATION_SCHEMA,
  TEMPORARY_DATABASE,
} from '../../catalog/definitions.ts';
import {
  currentDatabase,
  inDatabase,
  locate,
  type OwnPlace,
  type Place,
  relationAt,
  showPlace,
} from '../../catalog/locate.ts';
import { asTable, type Found, type FoundTable } from '../../catalog/table-target.ts';
import { LAST_RESULT } from '../../catalog/temporary-space.ts';
import type { Altered, Path } from '../../sql/parser/statement.ts';
import type { DdlContext } from '../context.ts';
import { unchangeable } from '../source-tables.ts';

/** A table's or database's name becomes a folder's name. Hive's own rule has only ASCII letters. */
const VALID_NAME = /^[\p{L}\d_]{1,128}$/u;

export function checkName(name: string, kind: string): void {
  if (VALID_NAME.test(name) && name !== LAST_RESULT && Buffer.byteLength(name) <= 200) return;
  invalid(
    `A ${kind} cannot be called '${name}'. Its name is up to 128 letters, digits and underscores, and not _ alone`,
  );
}

export function ownPlaceOf(place: Place): OwnPlace {
  if (place.kind === 'source') unchangeable(place);
  if (place.database === INFORMATION_SCHEMA) invalid(`${INFORMATION_SCHEMA} cannot be changed`);
  return place;
}

/** Where a new table or view goes. A temporary one may hide a stored one, but does not draw a new one to itself. */
export async function locateNew(path: readonly string[], isTemporary: boolean, ddl: DdlContext): Promise<Place> {
  const [first = ''] = path;
  const home = isTemporary ? ({ kind: 'own', database: TEMPORARY_DATABASE } as const) : await currentDatabase(ddl);
  return path.length === 1 ? inDatabase(home, first) : locate(path, ddl);
}

/** As `locateNew`, in the catalog. */
export async function placeForNew(path: readonly string[], isTemporary: boolean, ddl: DdlContext): Promise<OwnPlace> {
  const place = ownPlaceOf(await locateNew(path, isTemporary, ddl));
  if (isTemporary && place.database !== TEMPORARY_DATABASE)
    invalid('A temporary table or view is named without a database');
  checkName(place.name, 'table or view');
  await requireDatabase(place.database, ddl);
  if (place.database === TEMPORARY_DATABASE) await ddl.tables.keepTemporary();
  return place;
}

export async function requireDatabase(name: string, ddl: DdlContext): Promise<Database> {
  const database = findDatabase(await ddl.tables.storeOf(name).read(), name);
  if (database) return database;
  throw await noSuchDatabase(name, ddl);
}

export async function lookUpRelation(path: Path, mayLack: boolean, ddl: DdlContext): Promise<Found | undefined> {
  const place = ownPlaceOf(await locate(path, ddl));
  const relation = await relationAt(place, ddl);
  if (relation || mayLack) return relation && { place, relation };
  throw await noSuchTable(place, path.join('.'), ddl);
}

export async function requireRelation(path: Path, ddl: DdlContext): Promise<Found> {
  return (await lookUpRelation(path, false, ddl)) as Found;
}

export async function requireAltered({ path, subject }: Altered, ddl: DdlContext): Promise<Found> {
  const found = await requireRelation(path, ddl);
  const { kind } = found.relation;
  return kind === subject ? found : invalid(`${showPlace(found.place)} is a ${kind}. Use ALTER ${kind.toUpperCase()}`);
}

export const requireAlteredTable = (altered: Altered, ddl: DdlContext): Promise<FoundTable> =>
  requireAltered(altered, ddl).then(asTable);

/** For use inside an update, as another statement may have dropped the database meanwhile. */
export function databaseIn(data: CatalogData, name: string): Database {
  const database = findDatabase(data, name);
  if (!database) throw new SpringbokError('NOT_FOUND', `The database ${name} was dropped by another statement`);
  return database;
}

export function sqlOfPlace(place: Place): string {
  const path = place.kind === 'own' ? [CATALOG_NAME, place.database, place.name] : [place.source, ...place.path];
  return path.map(quoteName).join('.');
}
