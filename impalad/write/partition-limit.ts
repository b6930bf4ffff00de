import { SpringbokError } from '../../kernel/index.ts';

const MAX_PARTITIONS = 10_000;

export function checkPartitionCount(count: number): void {
  if (count <= MAX_PARTITIONS) return;
  const limit = `A statement can write at most ${MAX_PARTITIONS.toLocaleString('en-US')} partitions`;
  throw new SpringbokError(
    'LIMIT_EXCEEDED',
    `${limit}. Partition by coarser values, or write a part of them at a time`,
  );
}
