import { NULL_TYPE } from '../parquet/type-tree.ts';
import type { Cursor } from './cursor.ts';

export interface Scalar {
  readonly kind: 'scalar';
  /** The kernel's type. */
  readonly type: string;
  /** Gives the value as the batch builder takes it for this type. */
  read(cursor: Cursor): unknown;
  /** Spells a value that `read` gave. */
  text(value: unknown): string;
  skip(cursor: Cursor): void;
}

export function scalar<T>(type: string, read: (cursor: Cursor) => T, text: (value: T) => string = String): Scalar {
  return { kind: 'scalar', type, read, text: text as Scalar['text'], skip: read };
}

function readBoolean(cursor: Cursor): boolean {
  const byte = cursor.byte();
  if (byte > 1) throw new Error('a boolean is neither 0 nor 1');
  return byte === 1;
}

/** Bytes, or `fixed` if there is a size. */
export function bytesScalar(size?: number): Scalar {
  // Latin-1 is how Avro itself spells bytes in JSON.
  return scalar(
    'BLOB',
    (cursor) => cursor.fixed(size ?? cursor.size()),
    (bytes) => bytes.toString('latin1'),
  );
}

export const PRIMITIVES: ReadonlyMap<string, Scalar> = new Map([
  ['null', scalar(NULL_TYPE, () => null)],
  ['boolean', scalar('BOOLEAN', readBoolean)],
  ['int', scalar('INTEGER', (cursor) => cursor.int())],
  ['long', scalar('BIGINT', (cursor) => cursor.long())],
  ['float', scalar('FLOAT', (cursor) => cursor.bytes.readFloatLE(cursor.skip(4)))],
  ['double', scalar('DOUBLE', (cursor) => cursor.bytes.readDoubleLE(cursor.skip(8)))],
  ['bytes', bytesScalar()],
  ['string', { ...scalar('VARCHAR', (cursor) => cursor.string()), skip: (cursor) => void cursor.skip(cursor.size()) }],
]);
