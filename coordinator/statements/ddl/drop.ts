import { invalid } from '../../../base/index.ts';
import { removePartitions, type TableTarget } from '../../../connectors/index.ts';
import { TEMPORARY_DATABASE } from '../../catalog/definitions.ts';
import { locate, type Place, showPlace } from '../../catalog/locate.ts';
import { asTable, changedMeanwhile, targetOf } from '../../catalog/table-target.ts';
import type { Path } from '../../sql/parser/statement.ts';
import type { Command, DdlContext, Outcome } from '../context.ts';
import { tableInSource } from '../source-tables.ts';
import { updateRelation } from './change-table.ts';
import { databaseIn, lookUpRelation, ownPlaceOf } from './names.ts';
import { selectorOf } from './partitions.ts';
import { checkMayOwn, isManaged, loosenFolders, removeAbandoned, removeLoose } from './table-folders.ts';

/** As in Impala. Tools such as dbt send both DROP TABLE and DROP VIEW without asking what the name is. */
function otherKind(place: Place, kind: string, mayLack: boolean): Outcome {
  const message = `${showPlace(place)} is a ${kind}. Use DROP ${kind.toUpperCase()}`;
  return mayLack ? { info: `Nothing was dropped: ${message}` } : invalid(message);
}

export const drop: Command<'drop'> = async ({ subject, path, mayLack, purges }, ddl) => {
  const named = await locate(path, ddl);
  if (named.kind === 'source') {
    const table = await tableInSource(named, mayLack, ddl);
    if (table && table.kind !== subject) return otherKind(named, table.kind, mayLack);
    await table?.drop(purges ? 'purge' : 'remove');
    return;
  }
  const place = ownPlaceOf(named);
  if (place.database === TEMPORARY_DATABASE && ddl.tables.forgetLost(place.name)) return;
  const found = await lookUpRelation(path, mayLack, ddl);
  if (!found) return;
  if (found.relation.kind !== subject) return otherKind(place, found.relation.kind, mayLack);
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

async function truncated(path: Path, mayLack: boolean, ddl: DdlContext): Promise<TableTarget | undefined> {
  const place = await locate(path, ddl);
  if (place.kind === 'source') return (await tableInSource(place, mayLack, ddl))?.target();
  const found = await lookUpRelation(path, mayLack, ddl);
  return found && targetOf(asTable(found), ddl, ddl.context);
}

export const truncate: Command<'truncate'> = async ({ path, mayLack, partition, purges }, ddl) => {
  const target = await truncated(path, mayLack, ddl);
  if (!target) return;
  const selector = await selectorOf(partition, target.table, ddl);
  await removePartitions({ ...target, purges: purges || target.purges }, selector, ddl.context, ddl.executor.tell);
};

export const discardTemporary: Command<'discardTemporary'> = async (_, ddl) => {
  await ddl.tables.discardTemporary();
};
