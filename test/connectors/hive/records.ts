import { connect } from 'node:net';
import {
  i32,
  list,
  type Method,
  map,
  method,
  nothing,
  optional,
  required,
  string,
  struct,
  ThriftClient,
} from '../../../connectors/thrift/index.ts';

// Writes to a metastore what Spark cannot: tables of other kinds, and partitions in formats of their own.

const Properties = map(string, string);
const Columns = list(struct({ name: required(1, string), type: required(2, string) }));
const Storage = struct({
  columns: required(1, Columns),
  location: optional(2, string),
  inputFormat: required(3, string),
  outputFormat: optional(4, string),
  buckets: optional(6, i32),
  bucketColumns: optional(8, list(string)),
  serde: required(7, struct({ library: required(2, string), parameters: required(3, Properties) })),
});
const Table = struct({
  name: required(1, string),
  database: required(2, string),
  retention: optional(6, i32),
  storage: required(7, Storage),
  partitionKeys: required(8, Columns),
  parameters: required(9, Properties),
  originalText: optional(10, string),
  expandedText: optional(11, string),
  kind: required(12, string),
});
const Partition = struct({
  values: required(1, list(string)),
  database: required(2, string),
  table: required(3, string),
  storage: required(6, Storage),
  parameters: required(7, Properties),
});
const FAILURES = { First: 1, Second: 2, Third: 3, Fourth: 4 };
export const createTable = method('create_table', { table: required(1, Table) }, nothing, FAILURES);
/** Gives a field that Springbok does not know. */
export const getRetention = method(
  'get_table_req',
  { request: required(1, struct({ database: required(1, string), table: required(2, string) })) },
  struct({ table: required(1, struct({ retention: required(6, i32), parameters: required(9, Properties) })) }),
);
export const addPartitions = method('add_partitions', { partitions: required(1, list(Partition)) }, i32, FAILURES);

const FORMATS = {
  text: ['org.apache.hadoop.mapred.TextInputFormat', 'serde2.lazy.LazySimpleSerDe'],
  parquet: ['org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat', 'ql.io.parquet.serde.ParquetHiveSerDe'],
  avro: ['org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat', 'serde2.avro.AvroSerDe'],
  rcfile: ['org.apache.hadoop.hive.ql.io.RCFileInputFormat', 'serde2.columnar.ColumnarSerDe'],
  orc: ['org.apache.hadoop.hive.ql.io.orc.OrcInputFormat', 'ql.io.orc.OrcSerde'],
};

export const propertiesOf = (properties: Record<string, string> = {}) => new Map(Object.entries(properties));

export function storageOf(format: keyof typeof FORMATS, location?: string, options?: Record<string, string>) {
  const [inputFormat, library] = FORMATS[format];
  const serde = { library: `org.apache.hadoop.hive.${library}`, parameters: propertiesOf(options) };
  return { columns: [{ name: 'id', type: 'int' }], location, inputFormat, serde };
}

export function tableOf(
  database: string,
  name: string,
  storage = storageOf('text'),
  properties?: Record<string, string>,
) {
  return { database, name, storage, partitionKeys: [], parameters: propertiesOf(properties), kind: 'MANAGED_TABLE' };
}

export async function send<Args, Result>(url: string, call: Method<Args, Result>, args: Args) {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname);
  return new ThriftClient(socket, 1 << 20).call(call, args).finally(() => socket.destroy());
}

/** Hive 2 lets no other table be transactional. */
export const ACID_STORAGE = {
  ...storageOf('orc'),
  outputFormat: 'org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat',
  buckets: 1,
  bucketColumns: ['id'],
};
