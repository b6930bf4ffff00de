import { noSuchTable } from '../../analyzer/not-found.ts';
import { TEMPORARY_DATABASE } from '../../catalog/definitions.ts';
import { locate, type OwnPlace, relationAt, showPlace } from '../../catalog/locate.ts';
import { changedMeanwhile, type Found, targetOf } from '../../catalog/table-target.ts';
import type { TokenReader } from '../../sql/parser/token-reader.ts';
import { loadWrites } from '../writes/index.ts';
import { updateRelation } from './change-table.ts';
import { type DdlContext, invalid, type Outcome } from './context.ts';
import { dropDatabase } from './databases.ts';
import { databaseIn, ownPlaceOf } from './names.ts';
import { readPartitionSpec, selectorOf } from './partitions.ts';
import { dropStatistics } from './statistics.ts';
import { checkMayOwn, loosenFolders, removeAbandoned, removeLoose } from './table-folders.ts';

async function find(
  place: OwnPlace,
  typed: readonly string[],
  mayLack: boolean,
  ddl: DdlContext,
): Promise<Found | undefined> {
  const relation = await relationAt(place, ddl);
  if (relation || mayLack) return relation && { place, relation };
  throw await noSuchTable(place, typed.join('.'), ddl.queryEnvironment(ddl.context).catalog);
}

export async function drop(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  if (reader.accept('DATABASE', 'SCHEMA')) return dropDatabase(reader, ddl);
  if (reader.accept('STATS', 'INCREMENTAL STATS')) return dropStatistics(reader, ddl);
  const word =
    reader.accept('TABLE', 'VIEW') ?? reader.unsupported('Only a DATABASE, a TABLE, a VIEW or STATS can be dropped');
  const mayLack = reader.accept('IF EXISTS') !== undefined;
  const path = reader.path();
  const purges = reader.accept('PURGE') !== undefined;
  reader.end();

  const place = ownPlaceOf(await locate(path, ddl));
  if (place.database === TEMPORARY_DATABASE && ddl.tables.forgetLost(place.name)) return {};
  const found = await find(place, path, mayLack, ddl);
  if (!found) return {};
  const { kind } = found.relation;
  if (kind !== word.toLowerCase()) {
    const message = `${showPlace(place)} is a ${kind}. Use DROP ${kind.toUpperCase()}`;
    // As in Impala. Tools such as dbt send both statements without asking what the name is.
    return mayLack ? { info: `Nothing was dropped: ${message}` } : invalid(message);
  }
  const store = ddl.tables.storeOf(place.database);
  await checkMayOwn([found.relation], ddl);
  await removeAbandoned(store, ddl);
  const { folders, info } = await updateRelation(found, ddl, (relation, data) => {
    if (
      relation.kind === 'table' &&
      found.relation.kind === 'table' &&
      relation.isExternal !== found.relation.isExternal
    )
      throw changedMeanwhile(found);
    const database = databaseIn(data, place.database);
    database.relations = database.relations.filter((other) => other !== relation);
    return loosenFolders(data, [relation], purges, ddl);
  });
  return { info: (await removeLoose(folders, store, ddl)) ?? info };
}

export async function truncate(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  reader.accept('TABLE');
  const mayLack = reader.accept('IF EXISTS') !== undefined;
  const path = reader.path();
  const spec = reader.accept('PARTITION') ? readPartitionSpec(reader) : [];
  const purges = reader.accept('PURGE') !== undefined;
  reader.end();
  const found = await find(ownPlaceOf(await locate(path, ddl)), path, mayLack, ddl);
  if (!found) return {};
  const { place, relation } = found;
  if (relation.kind === 'view') invalid(`${showPlace(place)} is a view, not a table`);
  const target = targetOf({ place, relation }, ddl, ddl.context);
  const selector = await selectorOf(spec, relation, ddl);
  const { removePartitions } = await loadWrites();
  await removePartitions({ ...target, purges: purges || target.purges }, selector, ddl, ddl.context);
  return {};
}

export async function discard(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  reader.expect('TEMPORARY', 'TEMP');
  reader.end();
  await ddl.tables.discardTemporary();
  return {};
}
