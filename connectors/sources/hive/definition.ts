import type { StoredFormat } from '../../tables/declared/declared-table.ts';
import { AVRO_SCHEMA, withAvroDefaults } from '../../tables/declared/hive-properties.ts';
import type { HiveProperties, HiveStorage, HiveTable } from './api.ts';
import { hiveFormat, sparkFormat } from './formats.ts';
import { locationOf } from './locations.ts';
import { Unreadable, unsupported } from './refusal.ts';
import { type Schema, sparkSchema } from './spark-schema.ts';
import { columnOf } from './types.ts';

/** What the metastore's record of a table means. */
export interface Definition extends Schema {
  readonly location: string;
  /** Whether the metastore lists the table's partitions. If not, the table's folders are its partitions. */
  readonly listsPartitions: boolean;
  /** The format of the table, or of one of its partitions. */
  formatOf(storage: HiveStorage): StoredFormat;
}

const NONE: HiveProperties = new Map();

/** In these tables, something other than the folder decides which rows count. */
function refuseOtherKinds({ kind = '', parameters = NONE, storage }: HiveTable): void {
  if (kind === 'VIRTUAL_VIEW') throw new Unreadable('it is a view, and a table is needed');
  if (kind === 'MATERIALIZED_VIEW') unsupported('it is a materialized view');
  if (kind !== 'MANAGED_TABLE' && kind !== 'EXTERNAL_TABLE') unsupported(`it is of the kind ${kind || 'none'}`);
  const marks = ['table_type', 'storage_handler', 'spark.sql.sources.provider'].map((key) => parameters.get(key));
  const marked = [...marks, storage?.inputFormat].join(' ');
  if (/iceberg/i.test(marked)) unsupported('it is an Iceberg table');
  if (/\bdelta\b/i.test(marked)) unsupported('it is a Delta Lake table');
  if (/hudi|hoodie/i.test(marked)) unsupported('it is a Hudi table');
  const [tableType, handler] = marks;
  if (handler) unsupported(`it has the storage handler ${handler}`);
  if (tableType && !/^hive$/i.test(tableType)) unsupported(`it has the table_type ${tableType}`);
  if (parameters.get('transactional')?.toLowerCase() === 'true') unsupported('it is a transactional (ACID) table');
}

export function definitionOf(table: HiveTable): Definition {
  refuseOtherKinds(table);
  const { parameters = NONE, storage = {}, partitionKeys = [] } = table;
  const { columns = [], serde } = storage;
  const provider = parameters.get('spark.sql.sources.provider')?.toLowerCase() ?? 'hive';
  const isDataSource = provider !== 'hive';
  const options = serde?.parameters ?? NONE;
  const format = isDataSource ? sparkFormat(provider, options) : undefined;

  const isPlaceholder = columns.length === 1 && `${columns[0]?.name} ${columns[0]?.type}` === 'col array<string>';
  const recorded = isDataSource || isPlaceholder ? sparkSchema(parameters) : undefined;
  if (!recorded && (columns.length === 0 || (isDataSource && isPlaceholder)))
    throw new Unreadable('the metastore does not record its columns');
  const schema = recorded ?? { columns: columns.map(columnOf), partitionColumns: partitionKeys.map(columnOf) };
  const path = isDataSource ? [...options].find(([key]) => key.toLowerCase() === 'path')?.[1] : undefined;
  const isTracked = !isDataSource || parameters.get('spark.sql.partitionProvider') === 'catalog';
  return {
    ...schema,
    columns: withAvroDefaults(schema.columns, parameters.get(AVRO_SCHEMA) ?? options.get(AVRO_SCHEMA)),
    location: locationOf(path ?? storage.location),
    listsPartitions: schema.partitionColumns.length > 0 && isTracked,
    formatOf: (own) => format ?? hiveFormat(own, parameters),
  };
}

/** From Hive's or Spark's statistics. Hive records 0 or -1 rows for files that it has not counted. */
export function recordedRows(parameters = NONE): number | undefined {
  return ['numRows', 'spark.sql.statistics.numRows']
    .map((key) => Number(parameters.get(key)))
    .find((rows) => rows > 0 && Number.isSafeInteger(rows));
}
