import { mapBounded, SpringbokError } from '../../../base/index.ts';
import { ApplicationException, DeclaredException, FAILURE } from '../../thrift/index.ts';
import {
  getFields,
  getPartitionNames,
  getPartitionsByNames,
  getTable,
  getTableByRequest,
  type HivePartition,
  type HiveTable,
} from './api.ts';
import { type Metastore, MetastoreRefusal } from './metastore.ts';

const answerIn = (error: unknown): unknown => (error instanceof MetastoreRefusal ? error.answer : undefined);

/** Finds `[database, table]`, or `[table]` in the database `default`. Hive keeps names in lower case. */
export async function findTable(
  metastore: Metastore,
  source: string,
  path: readonly string[],
  signal: AbortSignal,
): Promise<HiveTable> {
  const typed = [source, ...path].join('.');
  const [table, database = 'default', ...more] = path.map((part) => part.toLowerCase()).reverse();
  if (table === undefined || more.length > 0) {
    throw new SpringbokError('NOT_FOUND', `${typed} does not name a table. Write ${source}.<database>.<table>`);
  }
  try {
    return await withCurrentColumns(metastore, await fetchTable(metastore, database, table, signal), signal);
  } catch (error) {
    const answer = answerIn(error);
    if (!(answer instanceof DeclaredException)) throw error;
    if (answer.exception === 'NoSuchObject') throw new SpringbokError('NOT_FOUND', `Table ${typed} does not exist`);
    // Hive 3 shows these only to a client that claims to read them.
    if (!answer.message.includes('insert-only')) throw error;
    throw new SpringbokError(
      'UNSUPPORTED',
      `Cannot read ${typed}: it is a transactional (ACID) table, which is not supported`,
    );
  }
}

async function fetchTable(
  metastore: Metastore,
  database: string,
  table: string,
  signal: AbortSignal,
): Promise<HiveTable> {
  try {
    return (await metastore.call(getTableByRequest, { request: { database, table } }, signal)).table;
  } catch (error) {
    const answer = answerIn(error);
    if (!(answer instanceof ApplicationException && answer.type === FAILURE.unknownMethod)) throw error;
    return metastore.call(getTable, { database, table }, signal);
  }
}

/** An Avro table's columns are those of its schema, which may have changed since they were recorded. */
async function withCurrentColumns(metastore: Metastore, found: HiveTable, signal: AbortSignal): Promise<HiveTable> {
  const { database, name, parameters, storage } = found;
  const keys = [...(parameters?.keys() ?? []), ...(storage?.serde?.parameters?.keys() ?? [])];
  if (
    !storage?.serde?.library?.endsWith('.AvroSerDe') ||
    !keys.some((key) => /^avro\.schema\.(url|literal)$/.test(key))
  )
    return found;
  try {
    return {
      ...found,
      storage: { ...storage, columns: await metastore.call(getFields, { database, table: name }, signal) },
    };
  } catch (error) {
    // Since Hive 3, a metastore reads such schemas only if it is set up to.
    if (error instanceof MetastoreRefusal) return found;
    throw error;
  }
}

/** Hive's own client asks for as many at a time. */
const PARTITIONS_IN_A_CALL = 300;
const PARALLEL_CALLS = 2;

/** Each as its folder would be spelled, such as `year=2026/city=a%2Fb`. */
export function partitionNames(
  metastore: Metastore,
  { database, name }: HiveTable,
  signal: AbortSignal,
): Promise<readonly string[]> {
  return metastore.call(getPartitionNames, { database, table: name, limit: -1 }, signal);
}

export async function fetchPartitions(
  metastore: Metastore,
  { database, name: table }: HiveTable,
  names: readonly string[],
  signal: AbortSignal,
): Promise<HivePartition[]> {
  const batches = Array.from({ length: Math.ceil(names.length / PARTITIONS_IN_A_CALL) }, (_, index) =>
    names.slice(index * PARTITIONS_IN_A_CALL, (index + 1) * PARTITIONS_IN_A_CALL),
  );
  const replies = await mapBounded(batches, PARALLEL_CALLS, (batch) =>
    metastore.call(getPartitionsByNames, { database, table, names: batch }, signal),
  );
  const partitions = replies.flat();
  if (partitions.length === names.length) return partitions;
  throw new SpringbokError(
    'UNAVAILABLE',
    `Partitions of ${database}.${table} were dropped while it was read. Run the statement again`,
  );
}
