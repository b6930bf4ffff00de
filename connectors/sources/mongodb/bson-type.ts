import { Binary, type Code, DBRef, type Document } from 'mongodb';

/** As the server's `$type` names them, without `null`. */
export const BSON_TYPES = [
  'int',
  'long',
  'double',
  'decimal',
  'string',
  'objectId',
  'bool',
  'date',
  'binData',
  'object',
  'array',
  'timestamp',
  'regex',
  'symbol',
  'javascript',
  'javascriptWithScope',
  'dbPointer',
  'minKey',
  'maxKey',
  'undefined',
] as const;

export type BsonType = (typeof BSON_TYPES)[number];

export const NUMBER_TYPES: readonly BsonType[] = ['int', 'long', 'double', 'decimal'];

/** The server compares a symbol as a string, and the driver reads it as one. */
export const STRING_TYPES: readonly BsonType[] = ['string', 'symbol'];

const TYPE_BY_CLASS: Readonly<Record<string, BsonType>> = {
  Int32: 'int',
  Long: 'long',
  Double: 'double',
  Decimal128: 'decimal',
  ObjectId: 'objectId',
  Binary: 'binData',
  Timestamp: 'timestamp',
  BSONRegExp: 'regex',
  BSONSymbol: 'symbol',
  MinKey: 'minKey',
  MaxKey: 'maxKey',
};

/** The fields of an embedded document. The driver gives one with `$ref` and `$id` a class of its own. */
export function asDocument(value: unknown): Document | undefined {
  if (value instanceof DBRef) return value.toJSON();
  const isPlain = typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
  return isPlain ? value : undefined;
}

export function isUuid(value: unknown): value is Binary {
  return value instanceof Binary && value.sub_type === Binary.SUBTYPE_UUID && value.length() === 16;
}

/** The type of a value that is not null. A plain number no longer tells an `int` from a whole `double`. */
export function bsonTypeOf(value: unknown): BsonType {
  if (value === undefined) return 'undefined';
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'bigint') return 'long';
  if (typeof value === 'number') return value === (value | 0) ? 'int' : 'double';
  if (value instanceof Date) return 'date';
  if (Array.isArray(value)) return 'array';
  if (asDocument(value)) return 'object';
  const className = (value as { _bsontype: string })._bsontype;
  return TYPE_BY_CLASS[className] ?? ((value as Code).scope ? 'javascriptWithScope' : 'javascript');
}
