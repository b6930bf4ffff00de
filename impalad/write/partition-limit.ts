import { SpringbokError } from '../../base/index.ts';

const MAX_PARTITIONS = 10_000;

export function checkPartitionCount(count: number): void {
  if (count <= MAX_PARTITIONS) return;
  const limit = `A statement can write at most ${MAX_PARTITIONS.toLocaleString('en-US')} partitions`;
  throw new SpringbokError(
    'LIMIT_EXCEEDED',
    `${limit}. Partition by coarser values, or write a part of them at a time`,
  );
}

/** The kernel's own number. Fewer rows make smaller row groups. */
const MAX_PARTITIONED_ROWS = 524_288;
const BYTES_PER_PARTITIONED_ROW = 4000;

/** How many rows the kernel gathers before it deals them to partitions. With too many for its memory, it fails. */
export function partitionedRowsIn(memoryBytes: number): number {
  return Math.min(MAX_PARTITIONED_ROWS, Math.ceil(memoryBytes / BYTES_PER_PARTITIONED_ROW));
}
