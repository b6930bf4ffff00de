import type { StructOf } from '../../thrift/index.ts';
import { i16, list, map, method, optional, required, string, struct, type ValueOf } from '../../thrift/index.ts';

// The parts of the metastore's Thrift interface that are used here. Other fields are skipped.

const Properties = map(string, string);
const FieldSchema = struct({ name: required(1, string), type: required(2, string) });
const SerDeInfo = struct({ library: optional(2, string), parameters: optional(3, Properties) });

const storageFields = {
  location: optional(2, string),
  inputFormat: optional(3, string),
  serde: optional(7, SerDeInfo),
};
const PartitionStorage = struct(storageFields);

const Table = struct({
  name: required(1, string),
  database: required(2, string),
  storage: optional(7, struct({ columns: optional(1, list(FieldSchema)), ...storageFields })),
  partitionKeys: optional(8, list(FieldSchema)),
  parameters: optional(9, Properties),
  kind: optional(12, string),
});

const Partition = struct({
  values: required(1, list(string)),
  storage: optional(6, PartitionStorage),
  parameters: optional(7, Properties),
});

export type HiveField = ValueOf<typeof FieldSchema>;
export type HiveStorage = ValueOf<typeof PartitionStorage>;
export type HiveTable = ValueOf<typeof Table>;
export type HivePartition = ValueOf<typeof Partition>;
export type HiveProperties = ReadonlyMap<string, string>;

const tableName = { database: required(1, string), table: required(2, string) };
export type TableName = StructOf<typeof tableName>;
const LOOKUP_FAILURES = { Meta: 1, NoSuchObject: 2 };

export const getAllDatabases = method('get_all_databases', {}, list(string), { Meta: 1 });
export const getAllTables = method('get_all_tables', { database: required(1, string) }, list(string), { Meta: 1 });
export const getDatabase = method(
  'get_database',
  { database: required(1, string) },
  struct({ location: optional(3, string) }),
  { NoSuchObject: 1, Meta: 2 },
);
export const getConfigValue = method(
  'get_config_value',
  { name: required(1, string), fallback: required(2, string) },
  string,
  { ConfigValSecurity: 1 },
);

/** Since Hive 2.3. */
export const getTableByRequest = method(
  'get_table_req',
  { request: required(1, struct(tableName)) },
  struct({ table: required(1, Table) }),
  LOOKUP_FAILURES,
);
/** Until Hive 4.0. */
export const getTable = method('get_table', tableName, Table, LOOKUP_FAILURES);
export const getFields = method('get_fields', tableName, list(FieldSchema), {
  Meta: 1,
  UnknownTable: 2,
  UnknownDatabase: 3,
});

/** Which exception has which id depends on the version. */
export const getPartitionNames = method(
  'get_partition_names',
  { ...tableName, limit: required(3, i16) },
  list(string),
  { First: 1, Second: 2 },
);
export const getPartitionsByNames = method(
  'get_partitions_by_names',
  { ...tableName, names: required(3, list(string)) },
  list(Partition),
  LOOKUP_FAILURES,
);
