import { SpringbokError } from '../../../base/index.ts';
import { Conflict } from '../../../connectors/storage/commit/conflict.ts';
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
import { checkedLocation, readProperties } from '../../sql/parser/storage-clauses.ts';
import type { TokenReader } from '../../sql/parser/token-reader.ts';
import { type DdlContext, invalid, type Outcome } from './context.ts';
import { checkName, databaseIn, requireDatabase } from './names.ts';
import { checkMayOwn, loosenFolders, removeAbandoned, removeLoose } from './table-folders.ts';

const RESERVED = [CATALOG_NAME, TEMPORARY_DATABASE, INFORMATION_SCHEMA, 'dfs', 'recurring'];

function readDatabaseName(reader: TokenReader): string {
  const name = reader.name("a database's name").toLowerCase();
  return RESERVED.includes(name) ? invalid(`The name ${name} is reserved`) : name;
}

export async function createDatabase(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  const leaves = reader.accept('IF NOT EXISTS');
  const name = readDatabaseName(reader);
  const comment = reader.accept('COMMENT') && reader.text();
  const typed = reader.accept('LOCATION') && reader.text("a folder's path in quotes");
  if (reader.accept('WITH DBPROPERTIES')) readProperties(reader);
  reader.end();
  checkName(name, 'database');
  if (findSourceName(ddl.sourceUrls, name)) invalid(`There is already a source named ${name}`);
  const location = typed === undefined ? undefined : await checkedLocation(typed, ddl);
  await ddl.tables.stored.update((data) => {
    if (!findDatabase(data, name)) data.databases.push({ name, comment, location, relations: [] });
    else if (!leaves) invalid(`There is already a database named ${name}`);
  });
  return {};
}

export async function alterDatabase(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  const name = readDatabaseName(reader);
  reader.expect('SET LOCATION');
  const typed = reader.text("a folder's path in quotes");
  reader.end();
  await requireDatabase(name, ddl);
  const location = await checkedLocation(typed, ddl);
  await ddl.tables.stored.update((data) => Object.assign(databaseIn(data, name), { location }));
  return {};
}

export async function dropDatabase(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  const mayLack = reader.accept('IF EXISTS');
  const name = readDatabaseName(reader);
  const cascades = reader.accept('CASCADE', 'RESTRICT') === 'CASCADE';
  reader.end();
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
}

export async function use(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  const path = reader.path("a database's name");
  reader.end();
  const place = await locateDatabase(path, ddl);
  if (place.kind === 'own') {
    if (place.database !== INFORMATION_SCHEMA) await requireDatabase(place.database, ddl);
    return { database: place.database };
  }
  const database = [place.source, ...place.path].join('.');
  const { pool } = ddl.queryEnvironment(ddl.context).catalog;
  const source = await pool.named(ddl.sourceUrls, place.source);
  if (
    place.path.length > 1 ||
    (place.path.length > 0 && (await source.listTables(place.path, ddl.context)).length === 0)
  ) {
    throw new SpringbokError(
      'NOT_FOUND',
      `There are no tables in ${database}. SHOW DATABASES IN ${place.source} lists where there are some`,
    );
  }
  return { database };
}
