import { type Properties, storedFormatOf } from '../../connectors/tables/hive-properties.ts';
import { listPartitions, type StoredFormat } from '../../connectors/tables/index.ts';
import {
  declare,
  findRelation,
  type Relation,
  type TableDefinition,
  TEMPORARY_DATABASE,
} from '../catalog/definitions.ts';
import { showPlace } from '../catalog/locate.ts';
import { alterColumns } from './alter-columns.ts';
import { indexOfColumn } from './columns.ts';
import { type DdlContext, invalid, type Outcome } from './context.ts';
import { createView, takeOwnership } from './create.ts';
import { alterDatabase } from './databases.ts';
import { databaseIn, type Found, placeForNew, requireDatabase, requireRelation, updateRelation } from './names.ts';
import { addPartitions, dropPartitions, movePartition } from './partitions.ts';
import { checkedLocation, readFileFormat, readProperties, readRowFormat } from './storage-clauses.ts';
import { checkMayOwn } from './table-folders.ts';
import type { TokenReader } from './token-reader.ts';

/** The files stay where they are. A name without a database stays in the old one. */
async function rename(reader: TokenReader, found: Found, ddl: DdlContext): Promise<Outcome> {
  const path = reader.path();
  reader.end();
  const from = found.place.database;
  const place = await placeForNew(path.length === 1 ? ['springbok', from, ...path] : path, false, ddl);
  if ((from === TEMPORARY_DATABASE) !== (place.database === TEMPORARY_DATABASE)) {
    invalid('Renaming cannot make a temporary table a stored one, or the other way round');
  }
  await updateRelation(found, ddl, (relation, data) => {
    const [source, target] = [databaseIn(data, from), databaseIn(data, place.database)];
    const existing = findRelation(target, place.name);
    if (existing) invalid(`There is already a ${existing.kind} named ${showPlace(place)}`);
    source.relations = source.relations.filter((other) => other !== relation);
    target.relations.push({ ...relation, name: place.name });
  });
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
async function checkNewFormat(
  { place, relation }: Found<TableDefinition>,
  format: StoredFormat,
  ddl: DdlContext,
): Promise<void> {
  if (relation.isExternal || JSON.stringify(format) === JSON.stringify(relation.format)) return;
  const partitions = await listPartitions(declare(place.database, relation), ddl.context);
  if (partitions.some(({ files }) => files.length > 0)) {
    invalid(
      `${showPlace(place)} has files in its present format. Use CREATE OR REPLACE TABLE ... STORED AS ... AS SELECT`,
    );
  }
}

async function setFormat(reader: TokenReader, found: Found<TableDefinition>, ddl: DdlContext): Promise<Outcome> {
  const isRowFormat = reader.expect('SET FILEFORMAT', 'SET ROW FORMAT') === 'SET ROW FORMAT';
  const { format, properties } = isRowFormat
    ? readRowFormat(reader)
    : { format: readFileFormat(reader), properties: {} };
  reader.end();
  await checkNewFormat(found, storedFormatOf(format, { ...found.relation.properties, ...properties }), ddl);
  await updateRelation(found, ddl, (table) => {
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
  if (location === relation.location) return {};
  await updateRelation(found, ddl, (table) =>
    Object.assign(table, { location, isExternal: true, statistics: undefined, droppedColumns: [] }),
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
    const changed = structuredClone(relation);
    setProperties(changed, changeProperties(changed.properties));
    await checkMayOwn([changed], ddl);
    if (relation.kind === 'table' && changed.kind === 'table')
      await checkNewFormat({ place, relation }, changed.format, ddl);
    await updateRelation(found, ddl, (newest) => {
      if (newest.kind === 'table' && changed.kind === 'table' && newest.location !== changed.location) {
        invalid(`${showPlace(place)} was moved by another statement`);
      }
      setProperties(newest, changeProperties(newest.properties));
    });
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
