import type { Document } from 'mongodb';
import type { ColumnPath } from '../../../contracts/filter.ts';
import { type BsonType, STRING_TYPES } from '../bson-type.ts';
import type { Collection } from '../catalog.ts';
import { type Field, fieldNamed, isPathName } from '../schema/field.ts';
import type { Schema } from '../schema/infer-schema.ts';

/** A collection with its inferred columns. */
export interface Target {
  readonly collection: Collection;
  readonly schema: Schema;
}

/** A column or a struct's field, as a pipeline reaches it. */
export interface StoredField {
  readonly field: Field;
  /** The column that holds the field. */
  readonly root: Field;
  /** One for each spelling. */
  readonly paths: readonly [string, ...string[]];
  /**
   * The BSON types that the server compares just as the engine does. Set if the field has one path, and its sampled
   * values are all of these types.
   */
  readonly exactTypes: readonly BsonType[] | undefined;
  readonly isCollated: boolean;
  readonly isHashed: boolean;
  /** No index finds arrays, so they are looked for only where one may be. */
  readonly mayHoldArrays: boolean;
  /** If documents outside the sample may spell the field otherwise: an expression that is true for such a document. */
  readonly isRespelt: Document | undefined;
}

const MAX_SPELLINGS = 16;

function comparableTypes({ type, bsonTypes }: Field, isCollated: boolean): readonly BsonType[] | undefined {
  switch (type.kind) {
    case 'boolean':
      return ['bool'];
    case 'timestamp':
      return ['date'];
    case 'int64':
      return ['int', 'long'];
    case 'float64':
      return ['int', 'long', 'double'];
    case 'decimal':
      return ['int', 'long', 'decimal'];
    case 'text':
      if (bsonTypes[0] === 'objectId') return ['objectId'];
      return bsonTypes[0] === 'string' && !isCollated ? STRING_TYPES : undefined;
    default:
      return undefined;
  }
}

export function storedField({ collection, schema }: Target, [first, ...rest]: ColumnPath): StoredField | undefined {
  const root = fieldNamed(schema.fields, first);
  if (!root?.spellings.every(isPathName)) return undefined;
  let field = root;
  let paths = root.spellings;
  for (const name of rest) {
    const child = field.type.kind === 'struct' ? fieldNamed(field.type.fields, name) : undefined;
    if (!child?.spellings.every(isPathName)) return undefined;
    field = child;
    paths = paths.flatMap((path) => child.spellings.map((spelling) => `${path}.${spelling}`));
  }
  if (paths.length > MAX_SPELLINGS) return undefined;
  const { isCollated, isView } = collection;
  const types = comparableTypes(field, isCollated);
  const isExact = paths.length === 1 && field.bsonTypes.every((type) => types?.includes(type));
  const isKey = paths.join() === '_id' && !isView;
  return {
    field,
    root,
    paths: paths as [string, ...string[]],
    exactTypes: isExact ? types : undefined,
    isCollated,
    isHashed: paths.some((path) => collection.hashedPaths?.includes(path)),
    mayHoldArrays: field.bsonTypes.includes('array') || (schema.sampled !== undefined && !isKey),
    isRespelt: schema.sampled === undefined || isKey ? undefined : hasOtherSpelling(paths),
  };
}

/** The server's `$toLower` changes only ASCII letters, so the others are listed in their usual cases. */
function foldedSpellings(name: string): string[] {
  const cases = [name, name.toLowerCase(), name.toUpperCase(), name.replace(/^./u, (first) => first.toUpperCase())];
  return cases.map((each) => each.replace(/[A-Z]/g, (letter) => letter.toLowerCase()));
}

/** The `{k, v}` pairs of a document whose names are among these in any letter case. */
function pairsNamed(document: unknown, names: readonly string[], conditions: readonly Document[]): Document {
  const isNamed = { $in: [{ $toLower: '$$this.k' }, [...new Set(names.flatMap(foldedSpellings))]] };
  return { $filter: { input: { $objectToArray: document }, cond: { $and: [isNamed, ...conditions] } } };
}

const isMissing = (path: string): Document => ({ $eq: [{ $type: `$${path}` }, 'missing'] });

/** An expression for whether a document lacks all these paths, and has a field on the way in another letter case. */
function hasOtherSpelling(paths: readonly string[]): Document {
  const steps = paths.map((path) => path.split('.'));
  const checks = steps.flatMap((names) =>
    names.map((_, depth) => {
      const parent = depth === 0 ? '$$ROOT' : `$${names.slice(0, depth).join('.')}`;
      const document = { $cond: [{ $eq: [{ $type: parent }, 'object'] }, parent, {}] };
      const known = steps.map((each) => each[depth] as string);
      const isOther = [{ $not: { $in: ['$$this.k', known] } }, { $ne: ['$$this.v', null] }];
      return { $gt: [{ $size: pairsNamed(document, known, isOther) }, 0] };
    }),
  );
  return { $cond: [{ $and: paths.map(isMissing) }, { $or: checks }, false] };
}
