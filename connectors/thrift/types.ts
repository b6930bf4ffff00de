import { malformed, type Reader, WIRE, type Writer } from './wire.ts';

export interface ThriftType<Value> {
  readonly wire: number;
  read(reader: Reader): Value;
  write(writer: Writer, value: Value): void;
}

export type ValueOf<Type> = Type extends ThriftType<infer Value> ? Value : never;

export const bool: ThriftType<boolean> = {
  wire: WIRE.bool,
  read: (reader) => reader.i8() !== 0,
  write: (writer, value) => writer.i8(value ? 1 : 0),
};

function integer(size: 'i8' | 'i16' | 'i32'): ThriftType<number> {
  return { wire: WIRE[size], read: (reader) => reader[size](), write: (writer, value) => writer[size](value) };
}

export const i8 = integer('i8');
export const i16 = integer('i16');
/** Enums travel as this type too. */
export const i32 = integer('i32');

export const i64: ThriftType<bigint> = {
  wire: WIRE.i64,
  read: (reader) => reader.bytes.readBigInt64BE(reader.advance(8)),
  write: (writer, value) => writer.extend(8).writeBigInt64BE(value, writer.length - 8),
};

export const double: ThriftType<number> = {
  wire: WIRE.double,
  read: (reader) => reader.bytes.readDoubleBE(reader.advance(8)),
  write: (writer, value) => writer.extend(8).writeDoubleBE(value, writer.length - 8),
};

export const string: ThriftType<string> = {
  wire: WIRE.binary,
  read: (reader) => reader.binary().toString(),
  write: (writer, value) => writer.string(value),
};

export const binary: ThriftType<Buffer> = {
  wire: WIRE.binary,
  // A copy, so that a few kept bytes do not keep their whole message.
  read: (reader) => Buffer.from(reader.binary()),
  write: (writer, value) => writer.slice(value, 0, value.length),
};

/** Reads the head of a list, set or map. Some writers give an empty one any item type. */
function readCount(reader: Reader, ...parts: ReadonlyArray<ThriftType<unknown>>): number {
  const mismatches = parts.filter((part) => reader.i8() !== part.wire);
  const count = reader.i32();
  if (count > 0 && mismatches.length > 0) throw malformed('a collection has items of the wrong type');
  return count;
}

export function list<Item>(item: ThriftType<Item>): ThriftType<readonly Item[]> {
  return {
    wire: WIRE.list,
    read: (reader) => Array.from({ length: readCount(reader, item) }, () => item.read(reader)),
    write: (writer, items) => {
      writer.i8(item.wire);
      writer.i32(items.length);
      for (const value of items) item.write(writer, value);
    },
  };
}

export function map<Key, Item>(key: ThriftType<Key>, item: ThriftType<Item>): ThriftType<ReadonlyMap<Key, Item>> {
  return {
    wire: WIRE.map,
    read: (reader) => {
      const entries = new Map<Key, Item>();
      for (let left = readCount(reader, key, item); left > 0; left--) entries.set(key.read(reader), item.read(reader));
      return entries;
    },
    write: (writer, entries) => {
      writer.i8(key.wire);
      writer.i8(item.wire);
      writer.i32(entries.size);
      for (const [name, value] of entries) {
        key.write(writer, name);
        item.write(writer, value);
      }
    },
  };
}
