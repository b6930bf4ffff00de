import * as arrow from 'apache-arrow';
import { strideForType } from 'apache-arrow/type';
import koffi from 'koffi';
import { SpringbokError } from '../../base/errors.ts';
import { ARRAY, copyBytes, NULLABLE_FLAG, pointersAt, SCHEMA, wordAt } from './arrow-abi.ts';
import { typeOfFormat } from './arrow-formats.ts';
import type { Pointer } from './library.ts';
import { zeroNullSlots } from './null-slots.ts';

function readMetadata(start: Pointer): Map<string, string> {
  const metadata = new Map<string, string>();
  if (start === 0n) return metadata;
  let position = start + 4n;
  const nextText = (): string => {
    const length = koffi.decode.int32(position);
    const text = Buffer.from(copyBytes(position + 4n, length)).toString();
    position += 4n + BigInt(length);
    return text;
  };
  for (let pairs = koffi.decode.int32(start); pairs > 0; pairs--) metadata.set(nextText(), nextText());
  return metadata;
}

export function readField(schema: Pointer): arrow.Field {
  const children = pointersAt(schema, SCHEMA.children, SCHEMA.childCount).map(readField);
  let type = typeOfFormat(koffi.decode.string(wordAt(schema, SCHEMA.format)), children);
  const dictionary = wordAt(schema, SCHEMA.dictionary);
  if (dictionary !== 0n) type = new arrow.Dictionary(readField(dictionary).type, type as arrow.Int32);
  const name = wordAt(schema, SCHEMA.name);
  const nullable = (wordAt(schema, SCHEMA.flags) & NULLABLE_FLAG) !== 0n;
  const metadata = readMetadata(wordAt(schema, SCHEMA.metadata));
  return new arrow.Field(name === 0n ? '' : koffi.decode.string(name), type, nullable, metadata);
}

/** Copies a C array, buffer by buffer, into memory that JavaScript owns. With a null pointer, gives no rows. */
export function readData(array: Pointer, type: arrow.DataType): arrow.Data {
  const { DataType } = arrow;
  const present = array !== 0n;
  if (present && wordAt(array, ARRAY.offset) !== 0n) throw new SpringbokError('INTERNAL', 'Sliced Arrow array');
  const length = present ? Number(wordAt(array, ARRAY.length)) : 0;
  if (DataType.isNull(type)) return arrow.makeData({ type, length });

  const buffers = present ? pointersAt(array, ARRAY.buffers, ARRAY.bufferCount) : [];
  const childArrays = present ? pointersAt(array, ARRAY.children, ARRAY.childCount) : [];
  const bytes = (index: number, count: number): Uint8Array<ArrayBuffer> => copyBytes(buffers[index] ?? 0n, count);
  const offsets = (): Int32Array => (length === 0 ? Int32Array.of(0) : new Int32Array(bytes(1, 4 * length + 4).buffer));
  const children = (): arrow.Data[] => type.children.map((field, i) => readData(childArrays[i] ?? 0n, field.type));
  const bitmapBytes = Math.ceil(length / 8);

  if (DataType.isSparseUnion(type)) {
    return arrow.makeData({ type, length, typeIds: new Int8Array(bytes(0, length).buffer), children: children() });
  }
  const nullCount = present && buffers[0] ? Number(wordAt(array, ARRAY.nullCount)) : 0;
  const parts: Array<unknown> = [];
  parts[arrow.BufferType.VALIDITY] = bytes(0, nullCount === 0 ? 0 : bitmapBytes);
  let dictionary: arrow.Vector | undefined;

  if (DataType.isUtf8(type) || DataType.isBinary(type)) {
    const valueOffsets = offsets();
    parts[arrow.BufferType.OFFSET] = valueOffsets;
    parts[arrow.BufferType.DATA] = bytes(2, valueOffsets[length] ?? 0);
  } else if (DataType.isList(type) || DataType.isMap(type)) {
    parts[arrow.BufferType.OFFSET] = offsets();
  } else if (DataType.isBool(type)) {
    parts[arrow.BufferType.DATA] = bytes(1, bitmapBytes);
  } else if (!DataType.isStruct(type) && !DataType.isFixedSizeList(type)) {
    const stored: arrow.DataType = DataType.isDictionary(type) ? type.indices : type;
    const width = strideForType(stored) * stored.ArrayType.BYTES_PER_ELEMENT;
    parts[arrow.BufferType.DATA] = new stored.ArrayType(bytes(1, length * width).buffer);
    if (DataType.isDictionary(type)) {
      dictionary = new arrow.Vector([readData(present ? wordAt(array, ARRAY.dictionary) : 0n, type.dictionary)]);
    }
  }
  const nested = DataType.isDictionary(type) || !type.children ? [] : children();
  const data = new arrow.Data(type, 0, length, nullCount, parts as never, nested, dictionary);
  zeroNullSlots(data);
  return data;
}
