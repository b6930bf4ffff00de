import type { Document } from 'mongodb';
import { bsonTypeOf } from './bson-type.ts';
import type { Collection } from './catalog.ts';
import type { Server } from './server.ts';

const SPLIT_DOCUMENTS = 10_000;
const SPLIT_BYTES = 16 << 20;
const MAX_SPLITS = 32;
const SAMPLES_PER_SPLIT = 20;
/** `$sample` reads the whole collection unless it takes under 5% of it. */
const MIN_SPLIT_DOCUMENTS = 25 * SAMPLES_PER_SPLIT;

/** Values of one family have one order in ranges. A double is left out, as it may be NaN. */
const FAMILIES: Readonly<Record<string, string>> = {
  int: 'number',
  long: 'number',
  string: 'string',
  objectId: 'objectId',
  date: 'date',
  binData: 'binData',
};

/** Queries of which each document matches exactly one, or none if the collection is not worth splitting. */
export async function idRanges(server: Server, collection: Collection, signal: AbortSignal): Promise<Document[]> {
  const { documents = 0, bytes = 0 } = collection.size ?? {};
  const wanted = Math.max(documents / SPLIT_DOCUMENTS, bytes / SPLIT_BYTES);
  const count = Math.floor(Math.min(wanted, documents / MIN_SPLIT_DOCUMENTS, MAX_SPLITS));
  if (count < 2) return [];
  const pipeline = [
    { $sample: { size: count * SAMPLES_PER_SPLIT } },
    { $project: { _id: 1 } },
    { $bucketAuto: { groupBy: '$_id', buckets: count } },
  ];
  const starts: unknown[] = (await server.documents(collection, pipeline, signal)).slice(1).map(({ _id }) => _id.min);
  const familyOf = (id: unknown): string | undefined => (id === null ? undefined : FAMILIES[bsonTypeOf(id)]);
  const family = familyOf(starts[starts.length >> 1]);
  if (!family) return [];
  const bounds = starts.filter((id) => familyOf(id) === family);
  // A range matches only its own family, so the first query takes all the others.
  const ranges = bounds.map(($gte, index) => (index + 1 < bounds.length ? { $gte, $lt: bounds[index + 1] } : { $gte }));
  return [{ $not: { $gte: bounds[0] } }, ...ranges].map((_id) => ({ _id }));
}
