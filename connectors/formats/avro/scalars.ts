import { NULL_TYPE } from '../../../base/index.ts';
import type { Cursor } from './cursor.ts';

/** Puts a default's JSON into Avro's binary encoding. Gives undefined for a value that is not of its type. */
type Encoder = (value: unknown) => Buffer | undefined;

export function encodeLong(value: number | bigint): Buffer {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.of(...bytes, Number(rest));
}

const withLength = (bytes: Buffer): Buffer => Buffer.concat([encodeLong(bytes.length), bytes]);

const encodeNull: Encoder = (value) => (value === null ? Buffer.alloc(0) : undefined);
const encodeBoolean: Encoder = (value) => (typeof value === 'boolean' ? Buffer.of(Number(value)) : undefined);
export const encodeString: Encoder = (value) =>
  typeof value === 'string' ? withLength(Buffer.from(value)) : undefined;

function integerEncoder(bits: number): Encoder {
  return (value) => {
    const whole = typeof value === 'bigint' || Number.isInteger(value) ? BigInt(value as number) : undefined;
    return whole !== undefined && BigInt.asIntN(bits, whole) === whole ? encodeLong(whole) : undefined;
  };
}

function floatEncoder(bytes: 4 | 8): Encoder {
  return (value) => {
    // JSON has no number for these, so Java's library takes them as text.
    const isSpecial = value === 'NaN' || value === 'Infinity' || value === '-Infinity';
    if (typeof value !== 'number' && typeof value !== 'bigint' && !isSpecial) return undefined;
    const buffer = Buffer.alloc(bytes);
    buffer[bytes === 4 ? 'writeFloatLE' : 'writeDoubleLE'](Number(value));
    return buffer;
  };
}

/** For bytes, or `fixed` if there is a size. Each character stands for one byte. */
function bytesEncoder(size: number | undefined): Encoder {
  return (value) => {
    if (typeof value !== 'string' || /[\u0100-\uffff]/.test(value)) return undefined;
    const bytes = Buffer.from(value, 'latin1');
    if (size === undefined) return withLength(bytes);
    return bytes.length === size ? bytes : undefined;
  };
}

export function enumEncoder(symbols: readonly unknown[]): Encoder {
  return (value) => (symbols.includes(value) ? encodeLong(symbols.indexOf(value)) : undefined);
}

export interface Scalar {
  readonly kind: 'scalar';
  /** The kernel's type. */
  readonly type: string;
  /** Gives the value as the batch builder takes it for this type. */
  read(cursor: Cursor): unknown;
  /** For a logical type: reads the type beneath. */
  readonly readPlain?: ((cursor: Cursor) => unknown) | undefined;
  /** Spells a value that `read` gave. */
  text(value: unknown): string;
  skip(cursor: Cursor): void;
  /** Encodes a default. A logical type has the encoder of the type beneath. */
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

export const skipBytes = (cursor: Cursor): void => void cursor.skip(cursor.size());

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
  ['string', { ...primitive('VARCHAR', (cursor) => cursor.string(), encodeString), skip: skipBytes }],
]);
