import { mapBounded, SpringbokError } from '../../../base/index.ts';
import { getPartitionNames, getPartitionsByNames, type HivePartition, type HiveTable } from './api.ts';
import type { Metastore } from './metastore.ts';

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
