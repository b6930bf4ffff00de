import { invalid, SpringbokError } from '../../base/index.ts';
import type { SourceUrls } from '../request.ts';
import type { NamedTarget } from '../sql/table-references.ts';
import { CATALOG_NAME, findDatabase, INFORMATION_SCHEMA, type Relation, TEMPORARY_DATABASE } from './definitions.ts';
import { committedRelation } from './pending-change.ts';
import type { SessionCatalog } from './session-catalog.ts';
import { findSourceName } from './sources.ts';

/** What gives a name its meaning. */
export interface NameScope {
  readonly tables: SessionCatalog;
  readonly sourceUrls: SourceUrls;
  /** The value of the setting `database`. */
  readonly database: string;
  /** Set inside a stored view, which means the same to every session. */
  readonly hidesTemporary?: boolean;
  /** Set inside a source's view, where every name is that source's. */
  readonly onlyIn?: SourcePlace | undefined;
}

export interface OwnPlace {
  readonly kind: 'own';
  readonly database: string;
  readonly name: string;
}

export interface SourcePlace {
  readonly kind: 'source';
  readonly source: string;
  /** What follows the source's name. */
  readonly path: readonly string[];
}

export type Place = OwnPlace | SourcePlace;
export type DatabasePlace = Omit<OwnPlace, 'name'> | SourcePlace;

async function isOwnDatabase(name: string, { tables }: NameScope): Promise<boolean> {
  return name === INFORMATION_SCHEMA || findDatabase(await tables.storeOf(name).read(), name) !== undefined;
}

export function relationAt(place: OwnPlace, { tables }: NameScope): Promise<Relation | undefined> {
  return committedRelation(tables.storeOf(place.database), place);
}

export async function currentDatabase(scope: NameScope): Promise<DatabasePlace> {
  const [first = '', ...rest] = scope.database.split('.');
  const database = scope.database.toLowerCase();
  const source = findSourceName(scope.sourceUrls, first);
  if (!source || (await isOwnDatabase(database, scope))) return { kind: 'own', database };
  return { kind: 'source', source, path: rest.length > 0 ? [rest.join('.')] : [] };
}

/** JDBC's tools quote a schema such as `pg.public` as one name. */
function withSourceApart(path: readonly string[], { sourceUrls }: NameScope): readonly string[] {
  const [, source = '', database = ''] = /^([^.]+)\.(.+)$/s.exec(path[0] ?? '') ?? [];
  return findSourceName(sourceUrls, source) ? [source, database, ...path.slice(1)] : path;
}

/** What `USE` and `SHOW TABLES IN` name. It may not exist. */
export async function locateDatabase(typed: readonly string[], scope: NameScope): Promise<DatabasePlace> {
  const path = withSourceApart(typed, scope);
  const [first = '', ...rest] = path;
  const database = path.at(-1)?.toLowerCase() ?? '';
  if (rest.length === 1 && first.toLowerCase() === CATALOG_NAME) return { kind: 'own', database };
  if (rest.length === 0 && (await isOwnDatabase(database, scope))) return { kind: 'own', database };
  const source = findSourceName(scope.sourceUrls, first);
  if (source) return { kind: 'source', source, path: rest };
  const current = await currentDatabase(scope);
  if (current.kind === 'source' && rest.length === 0) return { ...current, path };
  return { kind: 'own', database: path.join('.').toLowerCase() };
}

/** Spark and Hive may put their names for the metastore before a database's. */
function inOwnSource(path: readonly string[], home: SourcePlace): SourcePlace {
  const isQualified =
    path.length === 3 && ['spark_catalog', 'hive', home.source.toLowerCase()].includes(path[0]?.toLowerCase() ?? '');
  return { ...home, path: path.length === 1 ? [...home.path, ...path] : path.slice(isQualified ? 1 : 0) };
}

/** Where a table of this name is, or would be made. */
export async function locate(typed: readonly string[], scope: NameScope): Promise<Place> {
  const path = typed.length === 2 ? withSourceApart(typed, scope) : typed;
  const [first = '', ...rest] = path;
  const name = path.at(-1)?.toLowerCase() ?? '';
  if (rest.length === 0) {
    const { temporary, lostNames } = scope.tables;
    if (!scope.hidesTemporary && [...temporary.names, ...lostNames].includes(name)) {
      return { kind: 'own', database: TEMPORARY_DATABASE, name };
    }
    return inDatabase(await currentDatabase(scope), first);
  }
  const own: OwnPlace = { kind: 'own', database: path.at(-2)?.toLowerCase() ?? '', name };
  if (rest.length === 2 && first.toLowerCase() === CATALOG_NAME) return own;
  const source = findSourceName(scope.sourceUrls, first);
  if (source && rest.length === 1 && (await relationAt(own, scope))) {
    const choice = `Write ${CATALOG_NAME}.${own.database}.${name} for the one, or the source's schema too for the other`;
    invalid(`${first} is both a database and a source. ${choice}`);
  }
  if (source) return { kind: 'source', source, path: rest };
  if (rest.length > 1) {
    const sources = Object.keys(scope.sourceUrls).join(', ') || 'none';
    const message = `There is no table named ${path.join('.')}: ${first} is not a source (sources: ${sources})`;
    throw new SpringbokError('NOT_FOUND', message);
  }
  const current = await currentDatabase(scope);
  return current.kind === 'source' && !(await isOwnDatabase(own.database, scope)) ? { ...current, path } : own;
}

export function inDatabase(database: DatabasePlace, name: string): Place {
  return database.kind === 'own'
    ? { ...database, name: name.toLowerCase() }
    : { ...database, path: [...database.path, name] };
}

/** The name that means this table in any database. */
export const wholePathOf = (place: Place): string[] =>
  place.kind === 'own' ? [CATALOG_NAME, place.database, place.name] : [place.source, ...place.path];

export function showPlace(place: Place): string {
  return (place.kind === 'own' ? [place.database, place.name] : [place.source, ...place.path]).join('.');
}

/** A name in double quotes or backticks that has one of these characters is a path. */
const PATH_CHARACTER = /[./\\*~]/;

/** Whether a name means files, or else which table. */
export async function findNamed(
  { path, isQuoted, isString }: NamedTarget,
  scope: NameScope,
): Promise<Place | { readonly kind: 'files'; readonly location: string }> {
  if (scope.onlyIn) return inOwnSource(path, scope.onlyIn);
  const [first = '', ...rest] = path;
  if (rest.length > 0 && first.toLowerCase() === 'dfs') return { kind: 'files', location: rest.join('.') };
  const isBare = rest.length === 0;
  if (isBare && (isString || PATH_CHARACTER.test(first))) return { kind: 'files', location: first };
  const place = await locate(path, scope);
  const mayBeFolder = isBare && isQuoted && place.kind === 'own' && place.database !== TEMPORARY_DATABASE;
  return mayBeFolder && place.database !== INFORMATION_SCHEMA && !(await relationAt(place, scope))
    ? { kind: 'files', location: first }
    : place;
}
