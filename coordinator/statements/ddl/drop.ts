import { invalid } from '../../../base/index.ts';
import { removePartitions } from '../../../connectors/index.ts';
import { TEMPORARY_DATABASE } from '../../catalog/definitions.ts';
import { locate, showPlace } from '../../catalog/locate.ts';
import { asTable, changedMeanwhile, targetOf } from '../../catalog/table-target.ts';
import type { Command } from '../context.ts';
import { updateRelation } from './change-table.ts';
import { databaseIn, lookUpRelation, ownPlaceOf } from './names.ts';
import { selectorOf } from './partitions.ts';
import { checkMayOwn, isManaged, loosenFolders, removeAbandoned, removeLoose } from './table-folders.ts';

export const drop: Command<'drop'> = async ({ subject, path, mayLack, purges }, ddl) => {
  const place = ownPlaceOf(await locate(path, ddl));
  if (place.database === TEMPORARY_DATABASE && ddl.tables.forgetLost(place.name)) return;
  const found = await lookUpRelation(path, mayLack, ddl);
  if (!found) return;
  const { kind } = found.relation;
  if (kind !== subject) {
    const message = `${showPlace(place)} is a ${kind}. Use DROP ${kind.toUpperCase()}`;
    // As in Impala. Tools such as dbt send both statements without asking what the name is.
    return mayLack ? { info: `Nothing was dropped: ${message}` } : invalid(message);
  }
  const store = ddl.tables.storeOf(place.database);
  await checkMayOwn([found.relation], ddl);
  await removeAbandoned(store, ddl);
  const { folders, info } = await updateRelation(found, ddl, (relation, data) => {
    if (isManaged(relation) !== isManaged(found.relation)) throw changedMeanwhile(found);
    const database = databaseIn(data, place.database);
    database.relations = database.relations.filter((other) => other !== relation);
    return loosenFolders(data, [relation], purges, ddl);
  });
  return { info: (await removeLoose(folders, store, ddl)) ?? info };
};

export const truncate: Command<'truncate'> = async ({ path, mayLack, partition, purges }, ddl) => {
  const found = await lookUpRelation(path, mayLack, ddl);
  if (!found) return;
  const table = asTable(found);
  const target = targetOf(table, ddl, ddl.context);
  const selector = await selectorOf(partition, table.relation, ddl);
  await removePartitions({ ...target, purges: purges || target.purges }, selector, ddl.context, ddl.executor.tell);
};

export const discardTemporary: Command<'discardTemporary'> = async (_, ddl) => {
  await ddl.tables.discardTemporary();
};
