import { type Properties, storedFormatOf } from '../../../connectors/tables/declared/hive-properties.ts';
import {
  type CatalogData,
  findRelation,
  type Relation,
  type TableDefinition,
  TEMPORARY_DATABASE,
} from '../../catalog/definitions.ts';
import { showPlace } from '../../catalog/locate.ts';
import type { Found } from '../../catalog/table-target.ts';
import { checkedLocation, readFileFormat, readProperties, readRowFormat } from '../../sql/parser/storage-clauses.ts';
import type { TokenReader } from '../../sql/parser/token-reader.ts';
import { alterColumns } from './alter-columns.ts';
import { changeTable, hasFilesNow, updateRelation } from './change-table.ts';
import { indexOfColumn } from './columns.ts';
import { type DdlContext, invalid, type Outcome } from './context.ts';
import { createView } from './create.ts';
import { alterDatabase } from './databases.ts';
import { databaseIn, placeForNew, requireDatabase, requireRelation } from './names.ts';
import { takeOwnership } from './new-table.ts';
import { addPartitions, dropPartitions, movePartition } from './partitions.ts';
import { checkMayOwn, provideFolder } from './table-folders.ts';

/** The files stay where they are. A name without a database stays in the old one. */
async function rename(reader: TokenReader, found: Found, ddl: DdlContext): Promise<Outcome> {
  const path = reader.path();
  reader.end();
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
  const { relation } = found;
  if (relation.kind === 'view') await updateRelation(found, ddl, move);
  else
    await changeTable(
      { ...found, relation },
      ddl,
      async () => undefined,
      (table, _, data) => move(table, data),
    );
  return {};
}

function setProperties(relation: Relation, { comment, ...properties }: Properties): void {
  relation.comment = comment ?? relation.comment;
  if (relation.kind === 'view') {
    relation.properties = properties;
    return;
  }
  Object.assign(relation, takeOwnership(properties, relation.isExternal));
  relation.format = storedFormatOf(relation.format.name, properties);
}

function readPropertyChange(reader: TokenReader): ((old: Properties) => Properties) | undefined {
  if (reader.accept('SET TBLPROPERTIES', 'SET SERDEPROPERTIES')) {
    const given = readProperties(reader);
    return (old) => ({ ...old, ...given });
  }
  if (!reader.accept('UNSET TBLPROPERTIES')) return undefined;
  reader.accept('IF EXISTS');
  const keys = reader.list(() => reader.text("a property's name in quotes"));
  return (old) => Object.fromEntries(Object.entries(old).filter(([key]) => !keys.includes(key)));
}

/** A managed table's files were written in its format, and with other delimiters they would give other values. */
function changeFormat(
  found: Found<TableDefinition>,
  ddl: DdlContext,
  change: (table: TableDefinition) => void,
): Promise<void> {
  const check = async ({ place, relation }: Found<TableDefinition>): Promise<void> => {
    const changed = structuredClone(relation);
    change(changed);
    if (relation.isExternal) return checkMayOwn([changed], ddl);
    if (
      JSON.stringify(changed.format) !== JSON.stringify(relation.format) &&
      (await hasFilesNow({ place, relation }, ddl))
    )
      invalid(
        `${showPlace(place)} has files in its present format. Use CREATE OR REPLACE TABLE ... STORED AS ... AS SELECT`,
      );
  };
  return changeTable(found, ddl, check, change);
}

async function setFormat(reader: TokenReader, found: Found<TableDefinition>, ddl: DdlContext): Promise<Outcome> {
  const isRowFormat = reader.expect('SET FILEFORMAT', 'SET ROW FORMAT') === 'SET ROW FORMAT';
  const { format, properties } = isRowFormat
    ? readRowFormat(reader)
    : { format: readFileFormat(reader), properties: {} };
  reader.end();
  await changeFormat(found, ddl, (table) => {
    table.properties = { ...table.properties, ...properties };
    table.format = storedFormatOf(format, table.properties);
  });
  return {};
}

async function alterTable(reader: TokenReader, found: Found<TableDefinition>, ddl: DdlContext): Promise<Outcome> {
  if (reader.sees('SET FILEFORMAT', 'SET ROW FORMAT')) return setFormat(reader, found, ddl);
  if (reader.accept('PARTITION')) return movePartition(reader, found, ddl);
  if (reader.sees('ADD PARTITION', 'ADD IF NOT EXISTS PARTITION', 'DROP PARTITION', 'DROP IF EXISTS PARTITION')) {
    return (reader.accept('ADD', 'DROP') === 'ADD' ? addPartitions : dropPartitions)(reader, found, ddl);
  }
  if (reader.accept('RECOVER PARTITIONS')) {
    reader.end();
    return {};
  }
  if (!reader.accept('SET LOCATION')) return alterColumns(reader, found, ddl);
  const typed = reader.text("a folder's path in quotes");
  reader.end();
  const location = await checkedLocation(typed, ddl);
  const { relation } = found;
  await provideFolder(location, ddl);
  if (location === relation.location) return {};
  const moved = { location, isExternal: true, statistics: undefined, droppedColumns: [] };
  await changeTable(
    found,
    ddl,
    async () => undefined,
    (table) => Object.assign(table, moved),
  );
  return {
    info: relation.isExternal ? undefined : `The table is now external. Any files in '${relation.location}' stay there`,
  };
}

export async function alter(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  if (reader.accept('DATABASE', 'SCHEMA')) return alterDatabase(reader, ddl);
  const word = reader.expect('TABLE', 'VIEW');
  const found = await requireRelation(reader.path(), ddl);
  const { place, relation } = found;
  if (relation.kind !== word.toLowerCase())
    invalid(`${showPlace(place)} is a ${relation.kind}. Use ALTER ${relation.kind.toUpperCase()}`);
  if (reader.accept('RENAME TO')) return rename(reader, found, ddl);
  const changeProperties = readPropertyChange(reader);
  if (changeProperties) {
    reader.end();
    const change = (newest: Relation): void => setProperties(newest, changeProperties(newest.properties));
    await (relation.kind === 'view'
      ? updateRelation(found, ddl, change)
      : changeFormat({ place, relation }, ddl, change));
    return {};
  }
  return relation.kind === 'view'
    ? createView(reader, place, 'replace', ddl)
    : alterTable(reader, { place, relation }, ddl);
}

/** What follows COMMENT ON. */
export async function commentOn(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  const word = reader.expect('DATABASE', 'SCHEMA', 'TABLE', 'VIEW', 'COLUMN');
  const path = reader.path('a name');
  reader.expect('IS');
  const comment = reader.accept('NULL') ? undefined : reader.text();
  reader.end();
  if (word === 'DATABASE' || word === 'SCHEMA') {
    const { name } = await requireDatabase(path.join('.').toLowerCase(), ddl);
    await ddl.tables.storeOf(name).update((data) => Object.assign(databaseIn(data, name), { comment }));
    return {};
  }
  const column = word === 'COLUMN' ? path.pop() : undefined;
  if (path.length === 0) invalid('A column is named as table.column');
  await updateRelation(await requireRelation(path, ddl), ddl, (relation) => {
    const columns = [...relation.columns, ...(relation.kind === 'table' ? relation.partitionColumns : [])];
    const target = column === undefined ? relation : columns[indexOfColumn(columns, column)];
    Object.assign(target ?? invalid(`${relation.name} has no column named ${column}`), { comment });
  });
  return {};
}
