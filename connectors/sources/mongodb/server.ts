import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AbstractCursor,
  type AggregateOptions,
  BSON,
  type ClientSession,
  type Document,
  MongoClient,
  MongoNetworkError,
  MongoServerError,
  MongoServerSelectionError,
} from 'mongodb';
import { getOrCreate, messageOf, SpringbokError, throwIfCancelled, untilAborted } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { latestTime, READ_WITHOUT_SNAPSHOT, type SnapshotTime, startSession } from './snapshot.ts';
import { invalidUrl } from './url.ts';

export interface Namespace {
  readonly database: string;
  readonly collection: string;
  /** When to read the collection. By default each document is read as it is at that moment. */
  readonly snapshot?: SnapshotTime | undefined;
}

const UNAUTHORIZED = 13;
const AUTHENTICATION_FAILED = 18;
const SNAPSHOT_TOO_OLD = 239;
/** A larger batch's objects live long enough to burden the garbage collector, and smaller ones cost more calls. */
const BATCH_DOCUMENTS = 2048;
const ABANDON_WAIT_MS = 500;

/** Stops the server's work. The driver's own way leaves a cursor open if it is closed while a batch is on its way. */
async function abandon(
  client: MongoClient,
  session: ClientSession,
  cursor: AbstractCursor,
  fetch: Promise<unknown>,
): Promise<void> {
  const kill = session.hasEnded ? undefined : client.db('admin').command({ killSessions: [session.id] });
  const closed = Promise.allSettled([kill, fetch])
    .then(() => cursor.close())
    .then(() => session.endSession());
  await Promise.race([closed.catch(() => undefined), sleep(ABANDON_WAIT_MS, undefined, { ref: false })]);
}

/** A pool of connections to one source. Its failures name the source and hold no secret. */
export class Server {
  readonly source: string;
  readonly url: string;
  readonly #snapshots = new WeakMap<PlanContext, Promise<SnapshotTime | undefined>>();
  #client: MongoClient | undefined;

  constructor(source: string, url: string) {
    this.source = source;
    this.url = url;
    // This connects to nothing yet, but refuses a URL in which a password could pass for something else.
    this.#open();
  }

  /** The database that the URL names, if any. */
  get database(): string | undefined {
    return /^[^/]*\/\/[^/]*\/[^?]/.test(this.url) ? this.#open().options.dbName : undefined;
  }

  /** Gives up as soon as the signal aborts, even while the driver is still looking for the server. */
  async call<T>(signal: AbortSignal, action: (client: MongoClient) => Promise<T>): Promise<T> {
    throwIfCancelled(signal);
    try {
      return await untilAborted(action(this.#open()), signal);
    } catch (error) {
      throwIfCancelled(signal);
      throw this.#explain(error);
    }
  }

  /** The one moment at which all scans of a query read. */
  snapshotOf(query: PlanContext): Promise<SnapshotTime | undefined> {
    return getOrCreate(this.#snapshots, query, () => this.call(query.signal, latestTime));
  }

  /** Streams a pipeline's documents as BSON. The server prepares the next batch while the caller works on this one. */
  async *rawBatches(
    { database, collection, snapshot }: Namespace,
    pipeline: readonly Document[],
    signal: AbortSignal,
    hint?: AggregateOptions['hint'],
  ): AsyncGenerator<Buffer[]> {
    throwIfCancelled(signal);
    const client = this.#open();
    const session = startSession(client, snapshot);
    const readConcern = snapshot === undefined ? {} : { readConcern: 'snapshot' as const };
    const settings = { batchSize: BATCH_DOCUMENTS, allowDiskUse: true, raw: true, session, hint, ...readConcern };
    const stored = client.db(database).collection(collection);
    const cursor = stored.aggregate<Buffer>([...pipeline], settings);
    let more = cursor.hasNext();
    let hasEnded = false;
    try {
      while (await this.call(signal, () => more)) {
        const batch = cursor.readBufferedDocuments();
        more = cursor.hasNext();
        more.catch(() => undefined);
        yield batch;
      }
      // Closing the client closes its cursors, which then look as if they had ended.
      if (this.#client !== client)
        throw new SpringbokError('UNAVAILABLE', `MongoDB source '${this.source}' was closed`);
      hasEnded = true;
    } finally {
      if (hasEnded) await session.endSession();
      else await abandon(client, session, cursor, more);
    }
  }

  decode(batch: readonly Buffer[], numbers: Pick<AggregateOptions, 'promoteValues' | 'useBigInt64'>): Document[] {
    const options = { bsonRegExp: true, ...numbers };
    try {
      return batch.map((bytes) => BSON.deserialize(bytes, options));
    } catch (error) {
      throw this.#explain(error);
    }
  }

  /** For small results. Numbers keep their BSON types unless `promoteValues` is set. */
  async documents(
    at: Namespace,
    pipeline: Document[],
    signal: AbortSignal,
    { promoteValues = false } = {},
  ): Promise<Document[]> {
    const documents: Document[] = [];
    for await (const batch of this.rawBatches(at, pipeline, signal))
      documents.push(...this.decode(batch, { promoteValues }));
    return documents;
  }

  async close(): Promise<void> {
    const client = this.#client;
    this.#client = undefined;
    await client?.close();
  }

  #open(): MongoClient {
    try {
      this.#client ??= new MongoClient(this.url);
      return this.#client;
    } catch (error) {
      // The driver's other messages may quote the URL.
      const unknownOption = /^options? [\w, ]+ not supported$/.exec(messageOf(error))?.[0];
      throw invalidUrl(this.source, unknownOption ?? 'expected mongodb://user:password@host:port/database?options');
    }
  }

  #explain(error: unknown): SpringbokError {
    if (error instanceof SpringbokError) return error;
    const source = `MongoDB source '${this.source}'`;
    const cause = messageOf(error);
    if (error instanceof MongoServerError && error.code === AUTHENTICATION_FAILED) {
      return new SpringbokError('ACCESS_DENIED', `Authentication failed for ${source}: wrong user name or password`);
    }
    if (error instanceof MongoServerError && error.code === UNAUTHORIZED) {
      // The rest repeats the whole command.
      return new SpringbokError('ACCESS_DENIED', `${source} denied access: ${cause.split(' to execute command')[0]}`);
    }
    if (error instanceof MongoServerError && error.code === SNAPSHOT_TOO_OLD) {
      const advice = `Raise the server's minSnapshotHistoryWindowInSeconds, or ${READ_WITHOUT_SNAPSHOT}`;
      return new SpringbokError('LIMIT_EXCEEDED', `The query has outlasted its snapshot of ${source}. ${advice}`);
    }
    if (error instanceof BSON.BSONError) return new SpringbokError('BAD_DATA', `${source} sent bad data: ${cause}`);
    const isUnreachable =
      error instanceof MongoServerSelectionError || error instanceof MongoNetworkError || 'syscall' in Object(error);
    const problem = isUnreachable ? `Cannot reach ${source}` : `${source} failed`;
    return new SpringbokError('UNAVAILABLE', `${problem}: ${cause}`);
  }
}
