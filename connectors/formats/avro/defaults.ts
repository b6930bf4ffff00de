import { MAX_SCHEMA_DEPTH } from './errors.ts';
import type { AvroType } from './schema.ts';

// A field's default is JSON in the schema. It is put into Avro's binary encoding here, so that it is read as stored
// values are, logical types included.

/** Gives undefined for a value that is not of its type. */
export type Encoder = (value: unknown) => Buffer | undefined;

const LONG_MARK = '\0long';
const STRING_OR_LONG = /"(?:[^"\\]|\\.)*"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;

/** As `JSON.parse`, but a whole number that a double might round is a bigint. */
export function parseExactJson(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_LONG, (token) =>
    token[0] === '"' ? token : JSON.stringify(LONG_MARK + token),
  );
  return JSON.parse(marked, (_, value) =>
    typeof value === 'string' && value.startsWith(LONG_MARK) ? BigInt(value.slice(LONG_MARK.length)) : value,
  );
}

function encodeLong(value: number | bigint): Buffer {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.of(...bytes, Number(rest));
}

const withLength = (bytes: Buffer): Buffer => Buffer.concat([encodeLong(bytes.length), bytes]);

export const encodeNull: Encoder = (value) => (value === null ? Buffer.alloc(0) : undefined);
export const encodeBoolean: Encoder = (value) => (typeof value === 'boolean' ? Buffer.of(Number(value)) : undefined);
export const encodeString: Encoder = (value) =>
  typeof value === 'string' ? withLength(Buffer.from(value)) : undefined;

export function integerEncoder(bits: number): Encoder {
  return (value) => {
    const whole = typeof value === 'bigint' || Number.isInteger(value) ? BigInt(value as number) : undefined;
    return whole !== undefined && BigInt.asIntN(bits, whole) === whole ? encodeLong(whole) : undefined;
  };
}

export function floatEncoder(bytes: 4 | 8): Encoder {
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
export function bytesEncoder(size: number | undefined): Encoder {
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

function joined(parts: ReadonlyArray<Buffer | undefined>): Buffer | undefined {
  return parts.includes(undefined) ? undefined : Buffer.concat(parts as Buffer[]);
}

function encodeItems(items: ReadonlyArray<Buffer | undefined>): Buffer | undefined {
  return joined([...(items.length > 0 ? [encodeLong(items.length), ...items] : []), encodeLong(0)]);
}

/** Undefined if the value is not of the type. A union takes the first branch that it fits. */
export function encodeDefault(type: AvroType, value: unknown): Buffer | undefined {
  // A record's missing fields take their own defaults, which may hold that record again without end.
  let stepsLeft = 1_000_000;
  const encode = (type: AvroType, value: unknown, depth: number): Buffer | undefined => {
    if (depth > MAX_SCHEMA_DEPTH || stepsLeft-- < 0) return undefined;
    const inner = (part: AvroType, item: unknown): Buffer | undefined => encode(part, item, depth + 1);
    const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
    const entries = isObject ? new Map<string, unknown>(Object.entries(value)) : undefined;
    switch (type.kind) {
      case 'scalar':
        return type.encode?.(value);
      case 'recursion':
        return inner(type.record, value);
      case 'array':
        return Array.isArray(value) ? encodeItems(value.map((item) => inner(type.item, item))) : undefined;
      case 'map':
        return (
          entries && encodeItems([...entries].map(([key, item]) => joined([encodeString(key), inner(type.item, item)])))
        );
      case 'record':
        return (
          entries &&
          joined(
            type.fields.map((field) =>
              inner(field.type, entries.has(field.name) ? entries.get(field.name) : field.default),
            ),
          )
        );
      case 'union': {
        const branches = type.branches.map((branch, index) => joined([encodeLong(index), inner(branch.type, value)]));
        return branches.find((bytes) => bytes !== undefined);
      }
    }
  };
  return encode(type, value, 0);
}
