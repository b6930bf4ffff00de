import type { ScalarType } from '../../../../base/index.ts';
import type { WrittenType } from '../../../formats/avro/write-container.ts';
import { uniqueNames } from '../../../formats/text/names.ts';
import { toTwosComplement, type Value } from '../values.ts';

// The Avro schemas of format version 2. Other engines find the fields by their ids.

type Field = { readonly name: string; readonly type: WrittenType };

const required = (id: number, name: string, type: WrittenType): Field => ({ name, type, ...{ 'field-id': id } });
const optional = (id: number, name: string, type: WrittenType): Field => ({
  ...required(id, name, ['null', type]),
  ...{ default: null },
});
const record = (name: string, fields: readonly Field[]): WrittenType => ({ type: 'record', name, fields });
const listOf = (id: number, items: WrittenType): WrittenType => ({ type: 'array', items, 'element-id': id });
const byId = (keyId: number, type: string): WrittenType => ({
  type: 'array',
  logicalType: 'map',
  items: record(`k${keyId}_v${keyId + 1}`, [required(keyId, 'key', 'int'), required(keyId + 1, 'value', type)]),
});

const FIELD_SUMMARY = record('r508', [
  required(509, 'contains_null', 'boolean'),
  optional(518, 'contains_nan', 'boolean'),
  optional(510, 'lower_bound', 'bytes'),
  optional(511, 'upper_bound', 'bytes'),
]);

export const MANIFEST_LIST = record('manifest_file', [
  required(500, 'manifest_path', 'string'),
  required(501, 'manifest_length', 'long'),
  required(502, 'partition_spec_id', 'int'),
  required(517, 'content', 'int'),
  required(515, 'sequence_number', 'long'),
  required(516, 'min_sequence_number', 'long'),
  required(503, 'added_snapshot_id', 'long'),
  required(504, 'added_files_count', 'int'),
  required(505, 'existing_files_count', 'int'),
  required(506, 'deleted_files_count', 'int'),
  required(512, 'added_rows_count', 'long'),
  required(513, 'existing_rows_count', 'long'),
  required(514, 'deleted_rows_count', 'long'),
  optional(507, 'partitions', listOf(508, FIELD_SUMMARY)),
]);

export interface PartitionColumn {
  readonly id: number;
  /** In Avro. */
  readonly name: string;
  readonly type: ScalarType;
}

const PLAIN_TYPES: Readonly<Record<string, WrittenType>> = {
  ...{ BOOLEAN: 'boolean', INTEGER: 'int', BIGINT: 'long', FLOAT: 'float', DOUBLE: 'double' },
  ...{ VARCHAR: 'string', BLOB: 'bytes' },
  DATE: { type: 'int', logicalType: 'date' },
  TIME: { type: 'long', logicalType: 'time-micros' },
};

const bytesOfDecimal = (precision: number): number => toTwosComplement(10n ** BigInt(precision) - 1n).length;

function avroTypeOf({ id, type }: PartitionColumn): WrittenType {
  const fixed = { type: 'fixed', name: `fixed_${id}`, logicalType: type.family };
  if (type.family === 'decimal')
    return { ...fixed, size: bytesOfDecimal(type.precision), precision: type.precision, scale: type.scale };
  if (type.family === 'timestamp')
    return { type: 'long', logicalType: 'timestamp-micros', 'adjust-to-utc': type.isZoned };
  return PLAIN_TYPES[type.name] ?? { ...fixed, size: 16 };
}

/** As Iceberg's own libraries spell a name that Avro does not allow. A JavaScript object does not allow `__proto__`. */
const avroName = (name: string): string =>
  name.replace(/^\d|^__proto__$/, '_$&').replace(/\W/g, (sign) => `_x${sign.charCodeAt(0).toString(16).toUpperCase()}`);

/** Two names may have one spelling in Avro, as `1` and `_1` do. */
export const avroNames = (names: readonly string[]): string[] => uniqueNames(names.map(avroName));

export function partitionRecord(columns: readonly PartitionColumn[], values: ReadonlyArray<Value | null>): object {
  const fields = columns.map(({ name, type }, at) => {
    const value = values[at];
    const isDecimal = type.family === 'decimal' && typeof value === 'bigint';
    return [name, isDecimal ? toTwosComplement(value, bytesOfDecimal(type.precision)) : value];
  });
  return Object.fromEntries(fields);
}

export function manifestSchemaOf(columns: readonly PartitionColumn[]): WrittenType {
  const partition = columns.map((column) => optional(column.id, column.name, avroTypeOf(column)));
  const file = record('r2', [
    required(134, 'content', 'int'),
    required(100, 'file_path', 'string'),
    required(101, 'file_format', 'string'),
    required(102, 'partition', record('r102', partition)),
    required(103, 'record_count', 'long'),
    required(104, 'file_size_in_bytes', 'long'),
    optional(108, 'column_sizes', byId(117, 'long')),
    optional(109, 'value_counts', byId(119, 'long')),
    optional(110, 'null_value_counts', byId(121, 'long')),
    optional(137, 'nan_value_counts', byId(138, 'long')),
    optional(125, 'lower_bounds', byId(126, 'bytes')),
    optional(128, 'upper_bounds', byId(129, 'bytes')),
    optional(131, 'key_metadata', 'bytes'),
    optional(132, 'split_offsets', listOf(133, 'long')),
    optional(135, 'equality_ids', listOf(136, 'int')),
    optional(140, 'sort_order_id', 'int'),
    optional(143, 'referenced_data_file', 'string'),
  ]);
  return record('manifest_entry', [
    required(0, 'status', 'int'),
    optional(1, 'snapshot_id', 'long'),
    optional(3, 'sequence_number', 'long'),
    optional(4, 'file_sequence_number', 'long'),
    required(2, 'data_file', file),
  ]);
}
