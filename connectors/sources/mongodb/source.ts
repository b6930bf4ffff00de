import { TtlCache } from '../../../base/index.ts';
import type { ResolveRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Source } from '../source.ts';
import { type Collection, findCollection, listTables } from './catalog.ts';
import { inferSchema, type Schema } from './schema/infer-schema.ts';
import { Server } from './server.ts';
import { CollectionTable } from './table.ts';
import { parseUrl } from './url.ts';

/** A collection's version misses some writes, such as those that a secondary replays. */
const SCHEMA_LIFE_MS = 60_000;

export class MongoSource implements Source {
  readonly displayUrl: string;
  readonly #server: Server;
  readonly #sampleSize: number | undefined;
  readonly #schemas = new TtlCache<Schema>(SCHEMA_LIFE_MS, 1000);

  constructor(name: string, url: string) {
    const { driverUrl, displayUrl, sampleSize } = parseUrl(name, url);
    this.displayUrl = displayUrl;
    this.#server = new Server(name, driverUrl);
    this.#sampleSize = sampleSize;
  }

  async resolve(path: readonly string[], request: ResolveRequest, { signal }: PlanContext): Promise<Table> {
    const collection = await findCollection(this.#server, path, signal);
    const schema = await this.#schemaOf(collection, signal);
    return new CollectionTable(this.#server, { collection, schema }, request);
  }

  listTables(prefix: readonly string[], { signal }: PlanContext): Promise<string[][]> {
    return listTables(this.#server, prefix, signal);
  }

  close(): Promise<void> {
    return this.#server.close();
  }

  #schemaOf(collection: Collection, signal: AbortSignal): Promise<Schema> {
    const { name, version } = collection;
    const infer = (): Promise<Schema> => inferSchema(this.#server, collection, this.#sampleSize, signal);
    return version === undefined ? infer() : this.#schemas.getOrLoad(`${version} ${name}`, infer);
  }
}
