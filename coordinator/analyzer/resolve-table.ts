import { invalid } from '../../base/index.ts';
import { QuerySnapshot, resolvePath } from '../../connectors/index.ts';
import { INFORMATION_SCHEMA, TEMPORARY_DATABASE } from '../catalog/definitions.ts';
import { findNamed, type OwnPlace, showPlace } from '../catalog/locate.ts';
import { LAST_RESULT } from '../catalog/temporary-space.ts';
import type { FunctionTarget, NamedTarget } from '../sql/table-references.ts';
import { isVersionFunction } from '../sql/time-travel.ts';
import type { Resolved, Resolving } from './environment.ts';
import { expandSourceView, expandView } from './expand-view.ts';
import { informationQuery } from './information-schema.ts';
import { lastResultQuery } from './last-result.ts';
import { noSuchTable } from './not-found.ts';
import { listedRelation, resolveStored } from './stored-table.ts';
import { resolveFunction, stemOf } from './table-functions.ts';
import { resolveVersions } from './table-versions.ts';

async function resolveOwn(place: OwnPlace, typed: string, environment: Resolving): Promise<Resolved> {
  const { database, name } = place;
  if (database === TEMPORARY_DATABASE && environment.hidesTemporary) {
    invalid(`A stored view cannot read the temporary table ${name}`);
  }
  const { lastResult } = environment.tables.temporary;
  if (database === TEMPORARY_DATABASE && name === LAST_RESULT && lastResult) {
    return { name, query: lastResultQuery(lastResult) };
  }
  const query = database === INFORMATION_SCHEMA && informationQuery(name, await environment.tables.databases());
  if (query) return { name, query };
  // Outside a query nothing is pinned, and the snapshot only keeps the listing that was checked against the definition.
  const { snapshot = new QuerySnapshot() } = environment.context;
  const context = environment.context.snapshot
    ? environment.context
    : { ...environment.context, snapshot, pinDirectory: undefined };
  const relation = await snapshot.once(showPlace(place), () => listedRelation(place, { ...environment, context }));
  if (relation?.kind === 'view') return { name, query: await expandView(place, relation, environment) };
  if (relation) return { name, table: await resolveStored(database, relation, { ...environment, context }) };
  throw await noSuchTable(place, typed, environment);
}

async function resolveName(target: NamedTarget, environment: Resolving): Promise<Resolved> {
  const { pool, sourceUrls, context, mentionedNames, query, asOf } = environment;
  const given = target.isString ? undefined : environment.given?.get(target.path.join('.'));
  if (given) return { name: target.path.join('.'), ...given(environment) };
  const place = await findNamed(target, environment);
  if (place.kind === 'own') return resolveOwn(place, target.path.join('.'), environment);
  if (place.kind === 'files') {
    const table = await resolvePath(place.location, { mentionedNames, asOf }, context);
    return { table, name: stemOf(place.location) };
  }
  const source = await pool.named(sourceUrls, place.source);
  const found = await source.resolve(place.path, { mentionedNames, query, asOf }, context);
  const name = place.path.at(-1) ?? '';
  return 'sql' in found ? { name, query: await expandSourceView(place, found, environment) } : { name, table: found };
}

export function resolveTable(target: NamedTarget | FunctionTarget, environment: Resolving): Promise<Resolved> {
  if (target.kind === 'name') return resolveName(target, environment);
  return isVersionFunction(target.name)
    ? resolveVersions(target, environment, resolveName)
    : resolveFunction(target, environment);
}
