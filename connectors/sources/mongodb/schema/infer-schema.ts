import { Decimal128, type Document } from 'mongodb';
import { SpringbokError } from '../../../../base/index.ts';
import type { Collection } from '../catalog.ts';
import type { Server } from '../server.ts';
import { type Field, isPathName } from './field.ts';
import { Shape } from './shape.ts';

export interface Schema {
  readonly fields: readonly Field[];
  readonly estimatedRows: number;
  /** How many documents were checked, if that may not be all. */
  readonly sampled: number | undefined;
}

/** A run of documents from one end of the collection. */
interface Window {
  readonly stages: readonly Document[];
  readonly hint?: Document;
}

const DEFAULT_SAMPLE_DOCUMENTS = 100_000;
const DEFAULT_SAMPLE_BYTES = 128 << 20;
const FIRST_ROUND_DOCUMENTS = 8;
const MAX_COLUMNS = 4000;
const EMPTY_COLLECTION: readonly Field[] = [{ name: '_id', spellings: ['_id'], bsonTypes: [], type: { kind: 'text' } }];

function defaultSampleSize({ size }: Collection): number {
  const fitting = size?.bytes ? Math.ceil((DEFAULT_SAMPLE_BYTES / size.bytes) * size.documents) : Infinity;
  return Math.min(DEFAULT_SAMPLE_DOCUMENTS, fitting);
}

/** The server's `multipleOf` rounds a double to 15 digits, so it cannot tell how many places one needs. */
function hasDoubleInDecimal(shape: Shape): boolean {
  if (shape.types.has('double') && shape.type.kind === 'decimal') return true;
  return [...shape.fields.values(), ...(shape.element ? [shape.element] : [])].some(hasDoubleInDecimal);
}

/**
 * Finds the columns while fetching few documents. The server checks the sample against the shape so far, and sends
 * only the documents that would widen it.
 */
export async function inferSchema(
  server: Server,
  collection: Collection,
  sampleSize: number | undefined,
  signal: AbortSignal,
): Promise<Schema> {
  const shape = new Shape();
  const learn = async (window: Window, stages: readonly Document[]): Promise<number> => {
    let count = 0;
    for await (const batch of server.rawBatches(collection, [...window.stages, ...stages], signal, window.hint)) {
      for (const document of server.decode(batch, { promoteValues: false })) shape.observe(document);
      count += batch.length;
      if (shape.fields.size > MAX_COLUMNS) {
        throw new SpringbokError('LIMIT_EXCEEDED', `${collection.name} has more than ${MAX_COLUMNS} top-level fields`);
      }
    }
    return count;
  };

  const size = sampleSize ?? defaultSampleSize(collection);
  const estimatedRows = collection.size?.documents ?? (await countUpTo(server, collection, size + 1, signal));
  const sampled = estimatedRows > size ? size : undefined;
  const windows = windowsOf(collection, sampled);
  for (const window of windows) {
    // Each round starts over, and doubling keeps the rounds few however varied the documents are.
    let wanted = FIRST_ROUND_DOCUMENTS;
    while ((await learn(window, [{ $match: unlike(shape) }, { $limit: wanted }])) === wanted) wanted *= 2;
  }
  const names = [...shape.fields.values()].filter(hasDoubleInDecimal).flatMap((field) => [...field.spellings]);
  for (const window of names.length > 0 ? windows : []) {
    const $project = Object.fromEntries(names.map((name) => [name, 1]));
    await learn(window, names.every(isPathName) ? [{ $project }] : []);
  }
  return { fields: shape.fields.size > 0 ? shape.toFields() : EMPTY_COLLECTION, estimatedRows, sampled };
}

async function countUpTo(server: Server, view: Collection, most: number, signal: AbortSignal): Promise<number> {
  const limit = Number.isFinite(most) ? [{ $limit: most }] : [];
  const [result] = await server.documents(view, [...limit, { $count: 'count' }], signal);
  return Number(result?.count ?? 0);
}

function windowsOf({ isView }: Collection, sampled: number | undefined): Window[] {
  if (sampled === undefined) return [{ stages: [] }];
  if (isView) return [{ stages: [{ $limit: sampled }] }];
  // The oldest and the newest documents differ most, and unlike a random sample they give the same columns each time.
  return [1, -1].map(($natural) => ({ stages: [{ $limit: Math.ceil(sampled / 2) }], hint: { $natural } }));
}

const NOT_FINITE = ['NaN', 'Infinity', '-Infinity'].map((text) => Decimal128.fromString(text));

/** `properties` would read a dot in a name as a path. */
const exactPattern = (name: string): string => `^${name.replace(/[^\w\u0080-\uffff]/g, '\\$&')}\\z`;

function objectRules(shape: Shape): Document {
  const entries = [...shape.fields.values()].flatMap((field) =>
    [...field.spellings].map((name) => [name, jsonSchemaOf(field)] as const),
  );
  const odd = entries.filter(([name]) => !isPathName(name)).map(([name, schema]) => [exactPattern(name), schema]);
  return {
    properties: Object.fromEntries(entries.filter(([name]) => isPathName(name))),
    ...(odd.length > 0 && { patternProperties: Object.fromEntries(odd) }),
    additionalProperties: false,
  };
}

/** A `$jsonSchema` that holds for the values from which the shape would learn nothing. */
function jsonSchemaOf(shape: Shape): Document {
  const { types } = shape;
  const isOnly = (wanted: string): boolean =>
    !shape.isJson && types.size > 0 && [...types].every((type) => type === wanted || type === 'undefined');
  const limited: Document[] = [];
  if (types.has('long') && !shape.hasWideLong) {
    limited.push({ bsonType: 'long', minimum: Number.MIN_SAFE_INTEGER, maximum: Number.MAX_SAFE_INTEGER });
  }
  if (types.has('decimal')) {
    const multipleOf = Decimal128.fromString(`1E-${shape.scale}`);
    limited.push({ bsonType: 'decimal', anyOf: [{ multipleOf }, { enum: NOT_FINITE }] });
  }
  const free = {
    bsonType: ['null', ...types].filter((type) => !limited.some(({ bsonType }) => bsonType === type)),
    ...(types.has('object') && isOnly('object') && objectRules(shape)),
    ...(shape.element && isOnly('array') && { items: jsonSchemaOf(shape.element) }),
  };
  return limited.length > 0 ? { anyOf: [free, ...limited] } : free;
}

/** Matches the documents that would widen the shape of a whole collection. */
function unlike(shape: Shape): Document {
  return { $nor: [{ $jsonSchema: objectRules(shape) }] };
}
