import type { StructOf } from '../../thrift/index.ts';
import {
  bool,
  i16,
  i32,
  i64,
  list,
  map,
  method,
  nothing,
  optional,
  required,
  string,
  struct,
  type ValueOf,
} from '../../thrift/index.ts';

// The parts of the metastore's Thrift interface that are used here. Records keep their other fields, as a change sends
// a whole record back.

const Properties = map(string, string);
const FieldSchema = struct({ name: required(1, string), type: required(2, string), comment: optional(3, string) });
const SerDeInfo = struct({ library: optional(2, string), parameters: optional(3, Properties) }, true);

const Storage = struct(
  {
    columns: optional(1, list(FieldSchema)),
    location: optional(2, string),
    inputFormat: optional(3, string),
    outputFormat: optional(4, string),
    bucketCount: optional(6, i32),
    serde: optional(7, SerDeInfo),
    bucketColumns: optional(8, list(string)),
    parameters: optional(10, Properties),
    hasSkewFolders: optional(12, bool),
  },
  true,
);

const Table = struct(
  {
    name: required(1, string),
    database: required(2, string),
    owner: optional(3, string),
    created: optional(4, i32),
    storage: optional(7, Storage),
    partitionKeys: optional(8, list(FieldSchema)),
    parameters: optional(9, Properties),
    originalText: optional(10, string),
    expandedText: optional(11, string),
    kind: optional(12, string),
  },
  true,
);

const Partition = struct(
  {
    values: required(1, list(string)),
    database: optional(2, string),
    table: optional(3, string),
    storage: optional(6, Storage),
    parameters: optional(7, Properties),
  },
  true,
);

const Database = struct({
  name: optional(1, string),
  comment: optional(2, string),
  location: optional(3, string),
  owner: optional(6, string),
  ownerType: optional(7, i32),
});

const EnvironmentContext = struct({ properties: required(1, Properties) });

export type HiveContext = ValueOf<typeof EnvironmentContext>;
export type HiveField = ValueOf<typeof FieldSchema>;
export type HiveStorage = ValueOf<typeof Storage>;
export type HiveTable = ValueOf<typeof Table>;
export type HivePartition = ValueOf<typeof Partition>;
export type HiveProperties = ReadonlyMap<string, string>;

const tableName = { database: required(1, string), table: required(2, string) };
export type TableName = StructOf<typeof tableName>;
const LOOKUP_FAILURES = { Meta: 1, NoSuchObject: 2 };

export const getAllDatabases = method('get_all_databases', {}, list(string), { Meta: 1 });
export const getAllTables = method('get_all_tables', { database: required(1, string) }, list(string), { Meta: 1 });
export const getDatabase = method('get_database', { database: required(1, string) }, Database, {
  NoSuchObject: 1,
  Meta: 2,
});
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

/** Since Hive 2.3. */
export const getTablesByType = method(
  'get_tables_by_type',
  { database: required(1, string), pattern: required(2, string), kind: required(3, string) },
  list(string),
  { Meta: 1 },
);

/** The connection's later calls make and delete folders as this user. */
export const setUser = method(
  'set_ugi',
  { user: required(1, string), groups: required(2, list(string)) },
  list(string),
  { Meta: 1 },
);

const CREATE_FAILURES = { AlreadyExists: 1, InvalidObject: 2, Meta: 3, NoSuchObject: 4 };
const ALTER_FAILURES = { InvalidOperation: 1, Meta: 2 };
const DROP_FAILURES = { NoSuchObject: 1, Meta: 2 };

export const createDatabase = method('create_database', { database: required(1, Database) }, nothing, CREATE_FAILURES);
export const dropDatabase = method(
  'drop_database',
  { database: required(1, string), deletesData: required(2, bool), cascades: required(3, bool) },
  nothing,
  { NoSuchObject: 1, InvalidOperation: 2, Meta: 3 },
);

export const createTable = method('create_table', { record: required(1, Table) }, nothing, CREATE_FAILURES);
export const alterTable = method(
  'alter_table_with_environment_context',
  { ...tableName, record: required(3, Table), context: required(4, EnvironmentContext) },
  nothing,
  ALTER_FAILURES,
);
export const dropTable = method(
  'drop_table_with_environment_context',
  { ...tableName, deletesData: required(3, bool), context: required(4, EnvironmentContext) },
  nothing,
  DROP_FAILURES,
);

const AddPartitionsRequest = struct({
  ...tableName,
  partitions: required(3, list(Partition)),
  leaves: required(4, bool),
  needsResult: required(5, bool),
});
export const addPartitions = method('add_partitions_req', { request: required(1, AddPartitionsRequest) }, struct({}), {
  InvalidObject: 1,
  AlreadyExists: 2,
  Meta: 3,
});
export const alterPartitions = method(
  'alter_partitions_with_environment_context',
  { ...tableName, partitions: required(3, list(Partition)), context: required(4, EnvironmentContext) },
  nothing,
  ALTER_FAILURES,
);

const DropPartitionsRequest = struct({
  ...tableName,
  partitions: required(3, struct({ names: required(1, list(string)) })),
  deletesData: required(4, bool),
  mayLack: required(5, bool),
  context: required(7, EnvironmentContext),
  needsResult: required(8, bool),
});
export const dropPartitions = method(
  'drop_partitions_req',
  { request: required(1, DropPartitionsRequest) },
  struct({}),
  DROP_FAILURES,
);

const LockComponent = struct({
  kind: required(1, i32),
  level: required(2, i32),
  database: required(3, string),
  table: required(4, string),
});
const LockRequest = struct({
  components: required(1, list(LockComponent)),
  user: required(3, string),
  host: required(4, string),
  agent: required(5, string),
});
const LockResponse = struct({ id: required(1, i64), state: required(2, i32) });
const lockId = { request: required(1, struct({ id: required(1, i64) })) };

export const lock = method('lock', { request: required(1, LockRequest) }, LockResponse, {
  NoSuchTxn: 1,
  TxnAborted: 2,
});
export const checkLock = method('check_lock', lockId, LockResponse, { NoSuchTxn: 1, TxnAborted: 2, NoSuchLock: 3 });
export const unlock = method('unlock', lockId, nothing, { NoSuchLock: 1, TxnOpen: 2 });
