import { declare, TEMPORARY_DATABASE } from '../catalog/definitions.ts';
import { locate, relationAt, showPlace } from '../catalog/locate.ts';
import { removeRows } from '../writes/index.ts';
import { type DdlContext, invalid, type Outcome } from './context.ts';
import { dropDatabase } from './databases.ts';
import { databaseIn, ownPlaceOf, requireRelation, requireTable, updateRelation } from './names.ts';
import { readPartitionSpec, selectorOf } from './partitions.ts';
import { dropStatistics } from './statistics.ts';
import { checkMayOwn, loosenFolders, removeAbandoned, removeLoose } from './table-folders.ts';
import type { TokenReader } from './token-reader.ts';

export async function drop(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  if (reader.accept('DATABASE', 'SCHEMA')) return dropDatabase(reader, ddl);
  if (reader.accept('STATS', 'INCREMENTAL STATS')) return dropStatistics(reader, ddl);
  const word =
    reader.accept('TABLE', 'VIEW') ?? reader.unsupported('Only a DATABASE, a TABLE, a VIEW or STATS can be dropped');
  const mayLack = reader.accept('IF EXISTS');
  const path = reader.path();
  reader.accept('PURGE');
  reader.end();

  const place = ownPlaceOf(await locate(path, ddl));
  if (place.database === TEMPORARY_DATABASE && ddl.tables.forgetLost(place.name)) return {};
  if (mayLack && !(await relationAt(place, ddl))) return {};
  const found = await requireRelation(path, ddl);
  const { kind } = found.relation;
  if (kind !== word.toLowerCase()) invalid(`${showPlace(place)} is a ${kind}. Use DROP ${kind.toUpperCase()}`);
  const store = ddl.tables.storeOf(place.database);
  await checkMayOwn([found.relation], ddl);
  await removeAbandoned(store, ddl);
  const { folders, info } = await updateRelation(found, ddl, (relation, data) => {
    const database = databaseIn(data, place.database);
    database.relations = database.relations.filter((other) => other !== relation);
    return loosenFolders(data, [relation]);
  });
  return { info: (await removeLoose(folders, store, ddl)) ?? info };
}

export async function truncate(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  reader.accept('TABLE');
  const mayLack = reader.accept('IF EXISTS');
  const path = reader.path();
  const spec = reader.accept('PARTITION') ? readPartitionSpec(reader) : [];
  reader.end();
  if (mayLack && !(await relationAt(ownPlaceOf(await locate(path, ddl)), ddl))) return {};
  const { place, relation } = await requireTable(path, ddl);
  await removeRows(declare(place.database, relation), await selectorOf(spec, relation, ddl), ddl);
  return {};
}

export async function discard(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  reader.expect('TEMPORARY', 'TEMP');
  reader.end();
  await ddl.tables.discardTemporary();
  return {};
}
