import { invalid } from '../../../base/index.ts';
import { storedFormatOf } from '../../../connectors/index.ts';
import {
  allColumnsOf,
  type CatalogData,
  findRelation,
  type Relation,
  type TableDefinition,
  TEMPORARY_DATABASE,
} from '../../catalog/definitions.ts';
import { showPlace } from '../../catalog/locate.ts';
import { asTable, type FoundTable } from '../../catalog/table-target.ts';
import type { Command, DdlContext } from '../context.ts';
import { changeTable, hasFilesNow, updateRelation } from './change-table.ts';
import { indexOfColumn } from './columns.ts';
import {
  databaseIn,
  placeForNew,
  requireAltered,
  requireAlteredTable,
  requireDatabase,
  requireRelation,
} from './names.ts';
import { takeOwnership } from './new-table.ts';
import { checkedLocation, checkMayOwn, provideFolder } from './table-folders.ts';

const unchecked = async (): Promise<void> => undefined;

/** The files stay where they are. A name without a database stays in the old one. */
export const rename: Command<'rename'> = async (statement, ddl) => {
  const [found, path] = [await requireAltered(statement, ddl), statement.to];
  const from = found.place.database;
  const place = await placeForNew(path.length === 1 ? ['springbok', from, ...path] : path, false, ddl);
  if ((from === TEMPORARY_DATABASE) !== (place.database === TEMPORARY_DATABASE)) {
    invalid('Renaming cannot make a temporary table a stored one, or the other way round');
  }
  const move = (relation: Relation, data: CatalogData): void => {
    const [source, target] = [databaseIn(data, from), databaseIn(data, place.database)];
    const existing = findRelation(target, place.name);
    if (existing) invalid(`There is already a ${existing.kind} named ${showPlace(place)}`);
    source.relations = source.relations.filter((other) => other !== relation);
    target.relations.push({ ...relation, name: place.name });
  };
  if (statement.subject === 'view') await updateRelation(found, ddl, move);
  else await changeTable(asTable(found), ddl, unchecked, (table, _, data) => move(table, data));
};

/** A managed table's files were written in its format, and with other delimiters they would give other values. */
function changeFormat(found: FoundTable, ddl: DdlContext, change: (table: TableDefinition) => void): Promise<void> {
  const check = async ({ place, relation }: FoundTable): Promise<void> => {
    const changed = structuredClone(relation);
    change(changed);
    if (relation.isExternal) return checkMayOwn([changed], ddl);
    if (JSON.stringify(changed.format) === JSON.stringify(relation.format)) return;
    const remedy = 'Use CREATE OR REPLACE TABLE ... STORED AS ... AS SELECT';
    if (await hasFilesNow({ place, relation }, ddl))
      invalid(`${showPlace(place)} has files in its present format. ${remedy}`);
  };
  return changeTable(found, ddl, check, change);
}

export const setProperties: Command<'setProperties'> = async (statement, ddl) => {
  const change = (relation: Relation): void => {
    const kept = Object.entries(relation.properties).filter(([key]) => !statement.unset.includes(key));
    const { comment, ...properties } = { ...Object.fromEntries(kept), ...statement.set };
    Object.assign(relation, { comment: comment ?? relation.comment, properties });
    if (relation.kind === 'view') return;
    Object.assign(relation, takeOwnership(properties, relation.isExternal));
    relation.format = storedFormatOf(relation.format.name, properties);
  };
  const found = await requireAltered(statement, ddl);
  await (statement.subject === 'view' ? updateRelation(found, ddl, change) : changeFormat(asTable(found), ddl, change));
};

export const setFormat: Command<'setFormat'> = async (statement, ddl) => {
  await changeFormat(await requireAlteredTable(statement, ddl), ddl, (table) => {
    table.properties = { ...table.properties, ...statement.properties };
    table.format = storedFormatOf(statement.format, table.properties);
  });
};

export const setLocation: Command<'setLocation'> = async (statement, ddl) => {
  const found = await requireAlteredTable(statement, ddl);
  const location = await checkedLocation(statement.location, ddl);
  const { location: old, isExternal } = found.relation;
  await provideFolder(location, ddl);
  if (location === old) return;
  const moved = { location, isExternal: true, statistics: undefined, droppedColumns: [] };
  await changeTable(found, ddl, unchecked, (table) => Object.assign(table, moved));
  return isExternal ? undefined : { info: `The table is now external. Any files in '${old}' stay there` };
};

export const commentOn: Command<'commentOn'> = async ({ subject, path: typed, comment }, ddl) => {
  if (subject === 'database') {
    const { name } = await requireDatabase(typed.join('.').toLowerCase(), ddl);
    await ddl.tables.storeOf(name).update((data) => Object.assign(databaseIn(data, name), { comment }));
    return;
  }
  const [path, column] = subject === 'column' ? [typed.slice(0, -1), typed.at(-1)] : [typed];
  if (path.length === 0) invalid('A column is named as table.column');
  await updateRelation(await requireRelation(path, ddl), ddl, (relation) => {
    const columns = allColumnsOf(relation);
    const target = column === undefined ? relation : columns[indexOfColumn(columns, column)];
    Object.assign(target ?? invalid(`${relation.name} has no column named ${column}`), { comment });
  });
};
