import { SpringbokError } from '../../base/index.ts';
import type { ResolveRequest, Table } from '../../connectors/contracts/connector.ts';
import type { PlanContext } from '../../connectors/contracts/context.ts';
import { QuerySnapshot } from '../../connectors/storage/commit/snapshot.ts';
import { resolveFiles } from '../../connectors/tables/paths/index.ts';
import { INFORMATION_SCHEMA, TEMPORARY_DATABASE } from '../catalog/definitions.ts';
import { locate, type NameScope, type OwnPlace, type Place, relationAt, showPlace } from '../catalog/locate.ts';
import type { SourcePool } from '../catalog/sources.ts';
import { LAST_RESULT } from '../catalog/temporary-space.ts';
import type { Binder } from '../sql/binder.ts';
import type { FunctionTarget, NamedTarget } from '../sql/table-references.ts';
import type { QueryEnvironment } from './bind-user-query.ts';
import { expandView } from './expand-view.ts';
import { informationQuery } from './information-schema.ts';
import { lastResultQuery } from './last-result.ts';
import { noSuchTable } from './not-found.ts';
import { listedRelation, resolveStored } from './stored-table.ts';
import { resolveFunction, stemOf } from './table-functions.ts';

export { isTableFunction } from './table-functions.ts';

export interface Catalog extends ResolveRequest, NameScope {
  readonly binder: Binder;
  readonly pool: SourcePool;
  readonly context: PlanContext;
  /** The views that are being expanded. */
  readonly outerViews?: readonly string[];
  /** By id. Translating a view binds the views below it, which would otherwise be translated again at each level. */
  readonly expandedViews: Map<string, string>;
  /** Runs a query of the standard dialect, with the names and paths of `scope`. */
  firstColumnOf(sql: string, scope: Omit<Catalog, 'mentionedNames'>): Promise<Array<string | null>>;
}

/** A table, or a query that stands in its place, and the name that it goes by if it has no alias. */
export type Resolved = { readonly name: string } & ({ readonly table: Table } | { readonly query: string });

export function queryEnvironmentOf(catalog: Omit<Catalog, 'mentionedNames'>): QueryEnvironment {
  return { catalog, firstColumnOf: (sql) => catalog.firstColumnOf(sql, catalog) };
}

/** A name in double quotes or backticks that has one of these is a path. */
const PATH_CHARACTER = /[./\\*~]/;

/** Whether a name means files, or else which table. */
export async function findNamed(
  { path, isQuoted, isString }: NamedTarget,
  scope: NameScope,
): Promise<Place | { readonly kind: 'files'; readonly location: string }> {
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

async function resolveOwn(place: OwnPlace, typed: string, catalog: Catalog): Promise<Resolved> {
  const { database, name } = place;
  if (database === TEMPORARY_DATABASE && catalog.hidesTemporary) {
    throw new SpringbokError('INVALID_QUERY', `A stored view cannot read the temporary table ${name}`);
  }
  const { lastResult } = catalog.tables.temporary;
  if (database === TEMPORARY_DATABASE && name === LAST_RESULT && lastResult) {
    return { name, query: lastResultQuery(lastResult) };
  }
  const query = database === INFORMATION_SCHEMA && informationQuery(name, await catalog.tables.databases());
  if (query) return { name, query };
  // Outside a query nothing is pinned, and the snapshot only keeps the listing that was checked against the definition.
  const { snapshot = new QuerySnapshot() } = catalog.context;
  const context = catalog.context.snapshot
    ? catalog.context
    : { ...catalog.context, snapshot, pinDirectory: undefined };
  const relation = await snapshot.once(showPlace(place), () => listedRelation(place, { ...catalog, context }));
  if (relation?.kind === 'view') return { name, query: await expandView(place, relation, catalog) };
  if (relation) return { name, table: await resolveStored(database, relation, { ...catalog, context }) };
  throw await noSuchTable(place, typed, catalog);
}

async function resolveName(target: NamedTarget, catalog: Catalog): Promise<Resolved> {
  const { pool, sourceUrls, context, mentionedNames, query } = catalog;
  const place = await findNamed(target, catalog);
  if (place.kind === 'own') return resolveOwn(place, target.path.join('.'), catalog);
  if (place.kind === 'files') {
    const table = await resolveFiles({ locations: [place.location], options: {}, mentionedNames }, context);
    return { table, name: stemOf(place.location) };
  }
  const source = await pool.named(sourceUrls, place.source);
  return { table: await source.resolve(place.path, { mentionedNames, query }, context), name: place.path.at(-1) ?? '' };
}

export function resolveTable(target: NamedTarget | FunctionTarget, catalog: Catalog): Promise<Resolved> {
  return target.kind === 'name' ? resolveName(target, catalog) : resolveFunction(target, catalog);
}
