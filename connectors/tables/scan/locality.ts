import { sizedCache } from '../../../base/caches.ts';
import { storageFor } from '../../storage/index.ts';
import type { Block, ByteRange, FileInfo, StorageContext } from '../../storage/storage.ts';

/** Replicas move rarely, and a stale place costs only a remote read. */
const FRESH_MS = 60_000;

const knownBlocks = sizedCache<{ readonly blocks: readonly Block[]; readonly time: number }>(200_000);

export const isOnHdfs = (location: string): boolean => /^(s?web)?hdfs:/.test(location);

export async function blocksOf(file: FileInfo, context: StorageContext): Promise<readonly Block[]> {
  const storage = await storageFor(file.location);
  if (!storage.locate || file.member) return [];
  const key = JSON.stringify([file.location, file.identity]);
  const known = knownBlocks.get(key);
  if (known && performance.now() - known.time < FRESH_MS) return known.blocks;
  const blocks = await storage.locate(file, context);
  knownBlocks.set(key, { blocks, time: performance.now() }, { size: blocks.length + 1 });
  return blocks;
}

/** A range that straddles blocks belongs to the one that holds its midpoint. */
export function dataNodesOf(blocks: readonly Block[], range: ByteRange): readonly string[] | undefined {
  const midpoint = Math.floor((range.start + range.end) / 2);
  return blocks.find(({ start, end }) => start <= midpoint && midpoint < end)?.dataNodes;
}
