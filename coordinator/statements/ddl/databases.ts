import { invalid, SpringbokError } from '../../../base/index.ts';
import { Conflict } from '../../../connectors/index.ts';
import {
  CATALOG_NAME,
  DEFAULT_DATABASE,
  findDatabase,
  INFORMATION_SCHEMA,
  TEMPORARY_DATABASE,
} from '../../catalog/definitions.ts';
import { locateDatabase } from '../../catalog/locate.ts';
import { pendingOf, settledRelation } from '../../catalog/pending-change.ts';
import { findSourceName } from '../../catalog/sources.ts';
import type { Command } from '../context.ts';
import { createDatabaseIn, dropDatabaseIn } from './in-source.ts';
import { checkName, databaseIn, requireDatabase } from './names.ts';
import { checkedLocation, checkMayOwn, loosenFolders, removeAbandoned, removeLoose } from './table-folders.ts';

const RESERVED = [CATALOG_NAME, TEMPORARY_DATABASE, INFORMATION_SCHEMA, 'dfs', 'recurring'];

function checkUnreserved(name: string): void {
  if (RESERVED.includes(name)) invalid(`The name ${name} is reserved`);
}

export const createDatabase: Command<'createDatabase'> = async (statement, ddl) => {
  const { source, name, ifTaken, comment, location: typed } = statement;
  if (source !== undefined) return createDatabaseIn(source, statement, ddl);
  checkUnreserved(name);
  checkName(name, 'database');
  if (findSourceName(ddl.sourceUrls, name)) invalid(`There is already a source named ${name}`);
  const location = typed === undefined ? undefined : await checkedLocation(typed, ddl);
  await ddl.tables.stored.update((data) => {
    if (!findDatabase(data, name)) data.databases.push({ name, comment, location, relations: [] });
    else if (ifTaken === 'refuse') invalid(`There is already a database named ${name}`);
  });
};

export const alterDatabase: Command<'alterDatabase'> = async ({ name, location: typed }, ddl) => {
  checkUnreserved(name);
  await requireDatabase(name, ddl);
  const location = await checkedLocation(typed, ddl);
  await ddl.tables.stored.update((data) => Object.assign(databaseIn(data, name), { location }));
};

export const dropDatabase: Command<'dropDatabase'> = async (statement, ddl) => {
  const { source, name, mayLack, cascades } = statement;
  if (source !== undefined) return dropDatabaseIn(source, statement, ddl);
  checkUnreserved(name);
  if (name === DEFAULT_DATABASE) invalid('The default database cannot be dropped');
  if (!mayLack) await requireDatabase(name, ddl);
  const { stored } = ddl.tables;
  const names = cascades ? (findDatabase(await stored.read(), name)?.relations ?? []).map((one) => one.name) : [];
  const found = await Promise.all(
    names.map((table) => settledRelation(stored, { database: name, name: table }, ddl.context)),
  );
  const checked = found.flatMap((relation) => relation ?? []);
  await checkMayOwn(checked, ddl);
  await removeAbandoned(stored, ddl);
  const { folders, info } = await stored.update((data) => {
    const { relations = [] } = findDatabase(data, name) ?? {};
    if (cascades && relations.some((relation) => pendingOf(relation) || !checked.some(({ id }) => id === relation.id)))
      throw new Conflict(`Another statement changed the database ${name} meanwhile`);
    if (relations.length > 0 && !cascades) {
      invalid(`The database ${name} is not empty. DROP DATABASE ${name} CASCADE drops its tables and views too`);
    }
    data.databases = data.databases.filter((database) => database.name !== name);
    return loosenFolders(data, relations, false, ddl);
  });
  const outcome = { info: (await removeLoose(folders, stored, ddl)) ?? info };
  return ddl.database.toLowerCase() === name ? { ...outcome, database: DEFAULT_DATABASE } : outcome;
};

export const use: Command<'use'> = async ({ path }, ddl) => {
  const place = await locateDatabase(path, ddl);
  if (place.kind === 'own') {
    if (place.database !== INFORMATION_SCHEMA) await requireDatabase(place.database, ddl);
    return { database: place.database };
  }
  const database = [place.source, ...place.path].join('.');
  const source = await ddl.pool.named(ddl.sourceUrls, place.source);
  if (place.path.length === 0) return { database };
  if ((await source.listDatabases?.(ddl.context))?.includes(place.path.join('.').toLowerCase())) return { database };
  if (place.path.length === 1 && (await source.listTables(place.path, ddl.context)).length > 0) return { database };
  const advice = `SHOW DATABASES IN ${place.source} lists where there are some`;
  throw new SpringbokError('NOT_FOUND', `There are no tables in ${database}. ${advice}`);
};
