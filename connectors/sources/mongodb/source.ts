import type { ResolveRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Source } from '../source.ts';
import { type Collection, findCollection, listTables } from './catalog.ts';
import { inferSchema, type Schema } from './schema/infer-schema.ts';
import { Server } from './server.ts';
import { CollectionTable } from './table.ts';
import { parseUrl } from './url.ts';

interface StoredSchema {
  readonly schema: Schema;
  readonly version: string;
  readonly expiresAt: number;
}

/** A collection's version misses some writes, such as those that a secondary replays. */
const SCHEMA_LIFE_MS = 60_000;

export class MongoSource implements Source {
  readonly displayUrl: string;
  readonly #server: Server;
  readonly #sampleSize: number | undefined;
  readonly #schemas = new Map<string, StoredSchema>();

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

  async #schemaOf(collection: Collection, signal: AbortSignal): Promise<Schema> {
    for (const [name, { expiresAt }] of this.#schemas) if (expiresAt < Date.now()) this.#schemas.delete(name);
    const { name, version } = collection;
    const stored = this.#schemas.get(name);
    if (stored && stored.version === version) return stored.schema;
    const schema = await inferSchema(this.#server, collection, this.#sampleSize, signal);
    if (version !== undefined) this.#schemas.set(name, { schema, version, expiresAt: Date.now() + SCHEMA_LIFE_MS });
    return schema;
  }
}
