import type { CollectionInfo, Db } from 'mongodb';
import { fallBackTo, invalid, SpringbokError, sameLetters } from '../../../base/index.ts';
import type { Namespace, Server } from './server.ts';

export interface Collection extends Namespace {
  /** `source.database.collection`, as stored. */
  readonly name: string;
  /** Also true of a time series: neither has an index on `_id`. */
  readonly isView: boolean;
  /** Whether the server may compare the collection's strings otherwise than by their bytes. */
  readonly isCollated: boolean;
  /** The server reads a capped collection only as it is now. No transaction can write to one. */
  readonly isCapped: boolean;
  /** Paths with a hashed index, which finds equal values and nothing else. */
  readonly hashedPaths?: readonly string[];
  /** Each index has the paths of its keys, in their order. */
  readonly indexes?: ReadonlyArray<{ readonly name: string; readonly paths: readonly string[] }>;
  /** Estimates, absent for a view. */
  readonly size?: { readonly documents: number; readonly bytes: number };
  /** Changes when the collection is written to. Absent if the server does not tell. */
  readonly version?: string;
}

const SYSTEM_DATABASES: readonly string[] = ['admin', 'config', 'local'];
const USUAL_DOCUMENT_BYTES = 500;

async function databaseNames(server: Server, signal: AbortSignal): Promise<string[]> {
  const { databases } = await server.call(signal, (client) => client.db().admin().listDatabases({ nameOnly: true }));
  return databases.map(({ name }) => name);
}

function collectionsOf(server: Server, database: string, signal: AbortSignal): Promise<CollectionInfo[]> {
  const options = { nameOnly: true, authorizedCollections: true, signal };
  return server.call(signal, (client) => client.db(database).listCollections({}, options).toArray());
}

function choose(names: readonly string[], typed: string, parent: string): string | undefined {
  if (names.includes(typed)) return typed;
  const matches = names.filter((name) => sameLetters(name, typed)).sort();
  if (matches.length < 2) return matches[0];
  return invalid(`'${typed}' in ${parent} may mean '${matches.join("' or '")}'. Use the exact spelling`);
}

export async function listTables(server: Server, prefix: readonly string[], signal: AbortSignal): Promise<string[][]> {
  const [wanted, ...rest] = prefix;
  const tables: string[][] = [];
  for (const database of (await databaseNames(server, signal)).sort()) {
    if (wanted === undefined ? SYSTEM_DATABASES.includes(database) : !sameLetters(database, wanted)) continue;
    const names = (await collectionsOf(server, database, signal)).map(({ name }) => name).sort();
    const listed = names.filter((name) => (rest.length ? sameLetters(name, rest.join('.')) : !/^system\./.test(name)));
    tables.push(...listed.map((name) => [database, name]));
  }
  return tables;
}

/** A collection's name may hold dots, and the database may be left out when the URL names one. */
export async function findCollection(
  server: Server,
  path: readonly string[],
  signal: AbortSignal,
): Promise<Collection> {
  const databases = await databaseNames(server, signal);
  const candidates = [
    [path[0], path.slice(1).join('.')],
    [server.database, path.join('.')],
  ] as const;
  for (const [typedDatabase, typedCollection] of candidates) {
    const database = typedDatabase && typedCollection && choose(databases, typedDatabase, server.source);
    if (!database) continue;
    const infos = await collectionsOf(server, database, signal);
    const names = infos.map(({ name }) => name);
    const collection = choose(names, typedCollection, `${server.source}.${database}`);
    if (collection === undefined) continue;
    const isView = infos[names.indexOf(collection)]?.type !== 'collection';
    return describe(server, { database, collection }, isView, signal);
  }
  const advice = path.length < 2 && !server.database ? `. Write ${server.source}.database.collection` : '';
  throw new SpringbokError('NOT_FOUND', `There is no collection ${[server.source, ...path].join('.')}${advice}`);
}

/** A user who may only `find` can still read the collection, with less pushed down. */
export const unlessUnauthorized = fallBackTo<readonly never[]>([], 'ACCESS_DENIED');

async function describe(server: Server, at: Namespace, isView: boolean, signal: AbortSignal): Promise<Collection> {
  const ask = <T>(action: (database: Db) => Promise<T[]>): Promise<readonly T[]> =>
    server.call(signal, (client) => action(client.db(at.database))).catch(unlessUnauthorized);
  const [info] = await ask((database) => database.listCollections<CollectionInfo>({ name: at.collection }).toArray());
  const isCollated = !info || (info.options?.collation?.locale ?? 'simple') !== 'simple';
  const isCapped = info?.options?.capped === true;
  const collection = { ...at, isCapped, name: `${server.source}.${at.database}.${at.collection}`, isView, isCollated };
  if (isView) return collection;
  const listing = ask((database) => database.collection(at.collection).indexes());
  const [indexes, { size, version }] = await Promise.all([listing, statisticsOf(server, at, signal)]);
  return {
    ...collection,
    indexes: indexes.map(({ name = '', key }) => ({ name, paths: Object.keys(key) })),
    hashedPaths: indexes.flatMap(({ key }) => Object.keys(key).filter((path) => key[path] === 'hashed')),
    size,
    version: version && `${info?.info?.uuid},${version}`,
  };
}

async function statisticsOf(
  server: Server,
  at: Namespace,
  signal: AbortSignal,
): Promise<Pick<Collection, 'size' | 'version'>> {
  const totals = {
    _id: null,
    documents: { $sum: '$storageStats.count' },
    bytes: { $sum: '$storageStats.size' },
    writes: { $sum: { $sum: ['$latencyStats.writes.ops', '$latencyStats.transactions.ops'] } },
  };
  const pipeline = [{ $collStats: { storageStats: {}, latencyStats: {} } }, { $group: totals }];
  const [stats] = await server.documents(at, pipeline, signal, { promoteValues: true }).catch(unlessUnauthorized);
  if (stats) {
    const { documents, bytes, writes } = stats;
    return { size: { documents, bytes }, version: [documents, bytes, writes].join() };
  }
  const documents = await server.call(signal, (client) =>
    client.db(at.database).collection(at.collection).estimatedDocumentCount(),
  );
  return { size: { documents, bytes: documents * USUAL_DOCUMENT_BYTES } };
}
