import { TtlCache } from '../../../base/index.ts';
import type { Source } from '../source.ts';
import { findCollection, listTables } from './catalog.ts';
import { inferSchema, type Schema } from './schema/infer-schema.ts';
import { Server } from './server.ts';
import { collectionTable } from './table.ts';
import { parseUrl } from './url.ts';

export { connector } from './connector.ts';

/** A collection's version misses some writes, such as those that a secondary replays. */
const SCHEMA_LIFE_MS = 60_000;

export function createSource(name: string, url: string): Source {
  const { driverUrl, displayUrl, sampleSize } = parseUrl(name, url);
  const server = new Server(name, driverUrl);
  const schemas = new TtlCache<Schema>(SCHEMA_LIFE_MS, 1000);
  return {
    displayUrl,
    async resolve(path, request, { signal }) {
      const collection = await findCollection(server, path, signal);
      const { version } = collection;
      const infer = (): Promise<Schema> => inferSchema(server, collection, sampleSize, signal);
      const schema = await (version === undefined
        ? infer()
        : schemas.getOrLoad(`${version} ${collection.name}`, infer));
      return collectionTable(server, { collection, schema }, request);
    },
    listTables: (prefix, { signal }) => listTables(server, prefix, signal),
    close: () => server.close(),
  };
}
