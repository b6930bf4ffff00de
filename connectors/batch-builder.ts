import * as arrow from 'apache-arrow';
import type { DataType } from '../base/index.ts';
import { ColumnBuilder } from './column-builder.ts';

/**
 * How a column travels to a row buffer, which casts it to the declared type: send decimals and the like as `text`.
 *
 * | Type | JavaScript value, besides null and undefined |
 * |---|---|
 * | `int32`, `float32`, `float64` | number |
 * | `int64` | bigint, or a whole number |
 * | `date` | days since 1970, as a number |
 * | `timestamp`, `timestamptz`, `time` | microseconds since 1970 or midnight, as for `int64` |
 * | `boolean`, `text`, `binary` | boolean, string, Uint8Array |
 * | `list` | an array of its elements |
 * | `struct` | an array of its fields' values, by position |
 * | `map` | an array of `[key, value]` pairs |
 */
export type ValueType =
  | keyof typeof FIXED_WIDTH_TYPES
  | keyof typeof BUILT_TYPES
  | { readonly list: ValueType }
  | { readonly struct: readonly { readonly name: string; readonly type: ValueType }[] }
  | { readonly map: readonly [key: ValueType, value: ValueType] };

const BUILT_TYPES = { boolean: new arrow.Bool(), text: new arrow.Utf8(), binary: new arrow.Binary() };
const FIXED_WIDTH_TYPES = {
  int32: new arrow.Int32(),
  int64: new arrow.Int64(),
  float32: new arrow.Float32(),
  float64: new arrow.Float64(),
  date: new arrow.DateDay(),
  time: new arrow.TimeMicrosecond(),
  timestamp: new arrow.TimestampMicrosecond(),
  timestamptz: new arrow.TimestampMicrosecond('UTC'),
};

const VALUE_TYPES: Readonly<Record<string, ValueType>> = {
  BOOLEAN: 'boolean',
  INTEGER: 'int32',
  BIGINT: 'int64',
  FLOAT: 'float32',
  DOUBLE: 'float64',
  BLOB: 'binary',
  DATE: 'date',
  TIME: 'time',
  TIMESTAMP: 'timestamp',
  'TIMESTAMP WITH TIME ZONE': 'timestamptz',
};

/** How values of a type travel to the kernel. */
export function valueTypeOf(type: DataType): ValueType {
  switch (type.kind) {
    case 'scalar':
      return VALUE_TYPES[type.name] ?? 'text';
    case 'list':
      return { list: valueTypeOf(type.element) };
    case 'map':
      return { map: [valueTypeOf(type.key), valueTypeOf(type.value)] };
    case 'struct':
      return { struct: type.fields.map(({ name, type }) => ({ name, type: valueTypeOf(type) })) };
  }
}

/** Turns rows, each an array of values by position, into one unsliced batch. Values are not checked. */
export function buildBatch(types: readonly ValueType[], rows: readonly (readonly unknown[])[]): arrow.RecordBatch {
  const data = structData(
    types.map((type, index) => ({ name: `c${index}`, type })),
    rows,
  );
  return new arrow.RecordBatch(new arrow.Schema(data.type.children), data);
}

/** For columns that are Arrow already. There must be at least one. */
export function batchOf(
  columns: readonly arrow.Data[],
  metadata: ReadonlyArray<Map<string, string> | undefined> = [],
): arrow.RecordBatch {
  const fields = columns.map(({ type }, index) => new arrow.Field(`c${index}`, type, true, metadata[index]));
  const data = arrow.makeData({
    type: new arrow.Struct(fields),
    length: columns[0]?.length ?? 0,
    children: [...columns],
  });
  return new arrow.RecordBatch(new arrow.Schema(fields), data);
}

function dataOf(type: ValueType, values: readonly unknown[]): arrow.Data {
  if (typeof type === 'object') {
    if ('struct' in type) return structData(type.struct, values);
    return 'list' in type ? listData(type.list, values) : mapData(type.map, values);
  }
  if (type === 'text' || type === 'binary' || type === 'boolean') return builtData(BUILT_TYPES[type], values);
  return fixedWidthData(FIXED_WIDTH_TYPES[type], values as (number | bigint | null)[]);
}

const isPresent = (value: unknown): boolean => value !== null && value !== undefined;

function validity(values: readonly unknown[]): { length: number; nullCount: number; nullBitmap: Uint8Array } {
  const nullBitmap = new Uint8Array(Math.ceil(values.length / 64) * 8);
  let nullCount = 0;
  for (let i = 0; i < values.length; i++) {
    if (isPresent(values[i])) (nullBitmap[i >> 3] as number) |= 1 << (i & 7);
    else nullCount++;
  }
  return { length: values.length, nullCount, nullBitmap };
}

function fixedWidthData(type: arrow.DataType, values: readonly (number | bigint | null)[]): arrow.Data {
  const data = new type.ArrayType(values.length);
  if (data instanceof BigInt64Array) for (let i = 0; i < values.length; i++) data[i] = BigInt(values[i] ?? 0n);
  else for (let i = 0; i < values.length; i++) data[i] = values[i] ?? 0;
  return arrow.makeData({ type: type as arrow.Int, ...validity(values), data });
}

function builtData(type: arrow.DataType, values: readonly unknown[]): arrow.Data {
  const builder = new ColumnBuilder(type, values.length);
  for (const value of values) {
    if (!isPresent(value)) builder.addNull();
    else if (type === BUILT_TYPES.text) builder.addText(value as string);
    else if (type === BUILT_TYPES.boolean) builder.addBoolean(Boolean(value));
    else {
      builder.append(value as Uint8Array, 0, (value as Uint8Array).length);
      builder.endBytes();
    }
  }
  return builder.finish();
}

function structData(
  fields: readonly { readonly name: string; readonly type: ValueType }[],
  values: readonly unknown[],
): arrow.Data<arrow.Struct> {
  const rows = values as (readonly unknown[] | null)[];
  const children = fields.map(({ type }, index) =>
    dataOf(
      type,
      rows.map((row) => row?.[index]),
    ),
  );
  const type = new arrow.Struct(children.map((child, i) => new arrow.Field(fields[i]?.name ?? '', child.type, true)));
  return arrow.makeData({ type, ...validity(values), children });
}

function flatten(values: readonly unknown[]): { elements: unknown[]; valueOffsets: Int32Array } {
  const elements: unknown[] = [];
  const valueOffsets = new Int32Array(values.length + 1);
  for (let i = 0; i < values.length; i++) {
    for (const element of (values[i] ?? []) as readonly unknown[]) elements.push(element);
    valueOffsets[i + 1] = elements.length;
  }
  return { elements, valueOffsets };
}

function listData(elementType: ValueType, values: readonly unknown[]): arrow.Data {
  const { elements, valueOffsets } = flatten(values);
  const child = dataOf(elementType, elements);
  const type = new arrow.List(new arrow.Field('item', child.type, true));
  return arrow.makeData({ type, ...validity(values), valueOffsets, child });
}

function mapData([key, value]: readonly [ValueType, ValueType], values: readonly unknown[]): arrow.Data {
  const { elements, valueOffsets } = flatten(values);
  const fields = [
    { name: 'key', type: key },
    { name: 'value', type: value },
  ];
  const child = structData(fields, elements);
  const type = new arrow.Map_(new arrow.Field('entries', child.type, false));
  return arrow.makeData({ type, ...validity(values), valueOffsets, child });
}
