import { randomUUID } from 'node:crypto';
import type { Properties } from '../../connectors/tables/hive-properties.ts';
import { quoteName } from '../../kernel/index.ts';
import {
  allColumnsOf,
  type CatalogData,
  declare,
  findRelation,
  type Relation,
  type TableDefinition,
  type ViewDefinition,
} from '../catalog/definitions.ts';
import { environmentOfView, expandView } from '../catalog/expand-view.ts';
import { type OwnPlace, relationAt, showPlace } from '../catalog/locate.ts';
import { queryEnvironmentOf } from '../catalog/resolve-table.ts';
import type { QueryProfile } from '../scheduler/profile.ts';
import { bindUserQuery, toKernelSql } from '../sql/bind-user-query.ts';
import { appendQuery } from '../writes/index.ts';
import { checkColumnNames, indexOfColumn } from './columns.ts';
import { type DdlContext, invalid, type Outcome } from './context.ts';
import { createDatabase } from './databases.ts';
import { databaseIn, placeForNew } from './names.ts';
import { shapeOf } from './new-table.ts';
import { readTableClauses } from './read-create-table.ts';
import { unlessWritten } from './replace.ts';
import { checkedLocation, readProperties } from './storage-clauses.ts';
import { checkMayOwn, isVacant, loosenFolders, removeLoose, reserveFolder, unlistFolder } from './table-folders.ts';
import type { TokenReader } from './token-reader.ts';

/** What is done if the name is taken. */
type IfTaken = 'refuse' | 'leave' | 'replace';

interface Creation {
  readonly place: OwnPlace;
  readonly kind: Relation['kind'];
  readonly ifTaken: IfTaken;
}

function mayCreate({ place, kind, ifTaken }: Creation, existing: Relation | undefined): boolean {
  if (!existing || (ifTaken === 'replace' && existing.kind === kind)) return true;
  return ifTaken === 'leave' ? false : invalid(`There is already a ${existing.kind} named ${showPlace(place)}`);
}

/** Gives what it replaces, or undefined if it was left out. */
function record(data: CatalogData, creation: Creation, relation: Relation): Relation[] | undefined {
  const database = databaseIn(data, creation.place.database);
  const existing = findRelation(database, relation.name);
  if (!mayCreate(creation, existing)) return undefined;
  database.relations = [...database.relations.filter((other) => other !== existing), relation];
  return existing ? [existing] : [];
}

const identityFor = ({ name }: OwnPlace): Pick<Relation, 'id' | 'name' | 'created'> => ({
  id: randomUUID(),
  name,
  created: new Date().toISOString(),
});

/** Takes the properties that say whose the files are out of the others. */
export function takeOwnership(
  properties: Properties,
  isExternal: boolean,
): { properties: Properties; isExternal: boolean } {
  const flag = (name: string): boolean | undefined => {
    const value = Object.entries(properties).find(([key]) => key.toLowerCase() === name)?.[1];
    if (value !== undefined && !/^(true|false)$/i.test(value)) invalid(`The property ${name} is TRUE or FALSE`);
    return value === undefined ? undefined : value.toLowerCase() === 'true';
  };
  const purges = flag('external.table.purge');
  const others = Object.entries(properties).filter(([key]) => !/^external(\.table\.purge)?$/i.test(key));
  return {
    properties: Object.fromEntries(others),
    isExternal: purges === undefined ? (flag('external') ?? isExternal) : !purges,
  };
}

/** The write takes columns by position, and a query need not have the partition columns last. */
async function fill(
  table: TableDefinition,
  place: OwnPlace,
  query: string,
  order: string[],
  ddl: DdlContext,
): Promise<QueryProfile> {
  const given = order.map((name) => ({ name }));
  const positions = allColumnsOf(table).map(({ name }) => indexOfColumn(given, name));
  const declared = declare(place.database, table);
  if (positions.every((position, index) => position === index)) return appendQuery(declared, query, ddl);
  const sql = await toKernelSql(query, ddl.settings.dialect, ddl.queryEnvironment(ddl.context));
  const items = positions.map((position) => `#${position + 1} AS ${quoteName(order[position] ?? '')}`);
  return appendQuery(declared, `SELECT ${items.join(', ')} FROM (${sql})`, {
    ...ddl,
    settings: { ...ddl.settings, dialect: 'standard' },
  });
}

async function createTable(
  reader: TokenReader,
  creation: Creation,
  saysExternal: boolean,
  ddl: DdlContext,
): Promise<Outcome> {
  const { place } = creation;
  const clauses = readTableClauses(reader);
  const existing = await relationAt(place, ddl);
  if (!mayCreate(creation, existing)) return {};
  const given = clauses.location === undefined ? undefined : await checkedLocation(clauses.location, ddl);
  const { shape, order } = await shapeOf(clauses, ddl);
  const ownership = takeOwnership(shape.properties, saysExternal || given !== undefined);
  if (given && clauses.query && !(await isVacant(given, ddl))) {
    invalid(`'${given}' is not empty. Create the table without AS and then INSERT, or choose another location`);
  }
  const store = ddl.tables.storeOf(place.database);
  const location = given ?? (await reserveFolder(place, ddl));
  const table: TableDefinition = {
    kind: 'table',
    ...identityFor(place),
    ...shape,
    ...ownership,
    location,
    partitions: [],
    droppedColumns: [],
  };
  let replaced: ReturnType<typeof loosenFolders> | undefined;
  let profile: QueryProfile | undefined;
  try {
    await checkMayOwn(existing ? [existing, table] : [table], ddl);
    const { query } = clauses;
    if (query) profile = await unlessWritten(place, existing, ddl, () => fill(table, place, query, order, ddl));
    replaced = await store.update((data) => {
      const old = record(data, creation, table);
      if (old && !given) unlistFolder(data, location);
      return old && loosenFolders(data, old);
    });
  } finally {
    if (!replaced && !given) await removeLoose([location], store, ddl);
  }
  return { profile, info: replaced && ((await removeLoose(replaced.folders, store, ddl)) ?? replaced.info) };
}

/** What follows a view's name. */
export async function createView(
  reader: TokenReader,
  place: OwnPlace,
  ifTaken: IfTaken,
  ddl: DdlContext,
): Promise<Outcome> {
  const readColumn = (): { name: string; comment: string | undefined } => ({
    name: reader.name("a column's name"),
    comment: reader.accept('COMMENT') && reader.text(),
  });
  const listed = reader.sees('(') ? reader.list(readColumn) : [];
  const comment = reader.accept('COMMENT') && reader.text();
  const properties = reader.accept('TBLPROPERTIES') ? readProperties(reader) : {};
  reader.expect('AS');
  const { text, inPlace } = reader.query();
  const creation: Creation = { place, kind: 'view', ifTaken };
  if (!mayCreate(creation, await relationAt(place, ddl))) return {};

  const { dialect, database } = ddl.settings;
  const origin = { dialect, database, workingDirectory: ddl.context.workingDirectory };
  const outer = ddl.queryEnvironment(ddl.context).catalog;
  const catalog = environmentOfView(place, origin, outer);
  const bound = await bindUserQuery(inPlace, dialect, queryEnvironmentOf(catalog));
  if (listed.length > bound.columns.length)
    invalid(`The view names ${listed.length} columns, and its query has ${bound.columns.length}`);
  const columns = bound.columns.map(({ name, type }, index) => ({ name, type, ...listed[index] }));
  checkColumnNames(columns);
  // A name that the query gives twice cannot tell its columns apart.
  const queryColumns = bound.columns.map(({ name }, index) =>
    indexOfColumn(bound.columns, name) === index ? name : '',
  );
  const view: ViewDefinition = {
    kind: 'view',
    ...identityFor(place),
    ...origin,
    sql: text,
    queryColumns,
    columns,
    comment,
    properties,
  };
  // Some statements bind and yet cannot stand inside a query.
  await bindUserQuery(await expandView(place, view, outer), 'standard', queryEnvironmentOf(catalog));
  await ddl.tables.storeOf(place.database).update((data) => record(data, creation, view));
  return {};
}

export async function create(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  if (reader.accept('DATABASE', 'SCHEMA')) return createDatabase(reader, ddl);
  const replaces = reader.accept('OR REPLACE');
  const isTemporary = reader.accept('TEMPORARY', 'TEMP') !== undefined;
  const word =
    reader.accept('TABLE', 'EXTERNAL TABLE', 'VIEW') ??
    reader.unsupported('Only a DATABASE, a TABLE or a VIEW can be created');
  const leaves = reader.accept('IF NOT EXISTS');
  if (leaves && replaces) invalid('OR REPLACE and IF NOT EXISTS contradict each other');
  const ifTaken = replaces ? 'replace' : leaves ? 'leave' : 'refuse';
  const place = await placeForNew(reader.path(), isTemporary, ddl);
  if (word === 'VIEW') return createView(reader, place, ifTaken, ddl);
  return createTable(reader, { place, kind: 'table', ifTaken }, word !== 'TABLE', ddl);
}
