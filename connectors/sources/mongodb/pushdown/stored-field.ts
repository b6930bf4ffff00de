import type { Document } from 'mongodb';
import type { ColumnPath } from '../../../contracts/filter.ts';
import { type BsonType, STRING_TYPES } from '../bson-type.ts';
import type { Collection } from '../catalog.ts';
import { type Field, fieldNamed, isPathName } from '../schema/field.ts';
import type { Schema } from '../schema/infer-schema.ts';
import { hasOtherSpelling } from './other-spellings.ts';

/** A collection with its inferred columns. */
export interface Target {
  readonly collection: Collection;
  readonly schema: Schema;
}

/** A column or a struct's field, as a pipeline reaches it. */
export interface StoredField {
  readonly field: Field;
  /** The column that holds it. */
  readonly root: Field;
  /** One for each spelling. */
  readonly paths: readonly [string, ...string[]];
  /**
   * Set if it has one path, and the server compares its sampled values just as the engine does: the BSON types for
   * which that holds.
   */
  readonly exactTypes: readonly BsonType[] | undefined;
  readonly isCollated: boolean;
  readonly isHashed: boolean;
  /** No index finds arrays, so they are looked for only where one may be. */
  readonly mayHoldArrays: boolean;
  /** If documents outside the sample may spell it otherwise: an expression that is true for those. */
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
