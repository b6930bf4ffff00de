import { NULL_TYPE } from '../../../base/index.ts';
import type { Cursor } from './cursor.ts';
import {
  bytesEncoder,
  type Encoder,
  encodeBoolean,
  encodeNull,
  encodeString,
  floatEncoder,
  integerEncoder,
} from './defaults.ts';

export interface Scalar {
  readonly kind: 'scalar';
  /** The kernel's type. */
  readonly type: string;
  /** Gives the value as the batch builder takes it for this type. */
  read(cursor: Cursor): unknown;
  /** Spells a value that `read` gave. */
  text(value: unknown): string;
  skip(cursor: Cursor): void;
  /** Of a default. A logical type has that of the type beneath. */
  readonly encode?: Encoder | undefined;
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
  const text = (bytes: Buffer): string => bytes.toString('latin1');
  return { ...scalar('BLOB', (cursor) => cursor.fixed(size ?? cursor.size()), text), encode: bytesEncoder(size) };
}

function primitive(type: string, read: Scalar['read'], encode: Encoder): Scalar {
  return { ...scalar(type, read), encode };
}

export const PRIMITIVES: ReadonlyMap<string, Scalar> = new Map([
  ['null', primitive(NULL_TYPE, () => null, encodeNull)],
  ['boolean', primitive('BOOLEAN', readBoolean, encodeBoolean)],
  ['int', primitive('INTEGER', (cursor) => cursor.int(), integerEncoder(32))],
  ['long', primitive('BIGINT', (cursor) => cursor.long(), integerEncoder(64))],
  ['float', primitive('FLOAT', (cursor) => cursor.bytes.readFloatLE(cursor.skip(4)), floatEncoder(4))],
  ['double', primitive('DOUBLE', (cursor) => cursor.bytes.readDoubleLE(cursor.skip(8)), floatEncoder(8))],
  ['bytes', bytesScalar()],
  [
    'string',
    {
      ...primitive('VARCHAR', (cursor) => cursor.string(), encodeString),
      skip: (cursor) => void cursor.skip(cursor.size()),
    },
  ],
]);
