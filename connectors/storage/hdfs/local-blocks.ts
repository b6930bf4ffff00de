import { type FileHandle, open } from 'node:fs/promises';
import { join } from 'node:path';
import type { BlockRead } from './blocks.ts';
import { type Checksummed, CRC_BYTES, checkChunkSize, checkedRange } from './chunk-checksums.ts';

const META_HEADER_BYTES = 7;
const META_VERSION = 1;

async function fill(buffer: Buffer, file: FileHandle, position: number): Promise<Buffer> {
  const { bytesRead } = await file.read(buffer, 0, buffer.length, position);
  if (bytesRead < buffer.length) throw new Error('The file is cut off');
  return buffer;
}

async function readChunks(block: FileHandle, meta: FileHandle, read: BlockRead): Promise<Checksummed> {
  const { replica, range, room } = read;
  const [header, { size }] = await Promise.all([fill(Buffer.alloc(META_HEADER_BYTES), meta, 0), block.stat()]);
  if (header.readUInt16BE(0) !== META_VERSION || size !== replica.bytes) throw new Error('The replica is stale');
  const [checksumType, chunkBytes] = [header.readUInt8(2), header.readUInt32BE(3)];
  checkChunkSize(chunkBytes);
  const [first, last] = [Math.floor(range.start / chunkBytes), Math.ceil(range.end / chunkBytes)];
  const start = first * chunkBytes;
  const [data, sums] = await Promise.all([
    fill(room.subarray(0, Math.min(size, last * chunkBytes) - start), block, start),
    fill(Buffer.allocUnsafe((last - first) * CRC_BYTES), meta, META_HEADER_BYTES + first * CRC_BYTES),
  ]);
  return { start, data, sums, checksumType, chunkBytes };
}

/** Checksummed bytes of a block from this machine's disks. Undefined for any fault, as a DataNode can still be asked. */
export async function readLocalBlock(read: BlockRead): Promise<Buffer | undefined> {
  const { pool, id, generation } = read.replica;
  const subfolders = [16, 8].map((shift) => `subdir${Math.floor(id / 2 ** shift) % 32}`);
  // The operator names the DataNode's folders that this process may read.
  for (const folder of process.env.SPRINGBOK_HDFS_DATA_DIRS?.split(',').filter(Boolean) ?? []) {
    const path = join(folder, 'current', pool, 'current', 'finalized', ...subfolders, `blk_${id}`);
    let block: FileHandle | undefined;
    let meta: FileHandle | undefined;
    try {
      meta = await open(`${path}_${generation}.meta`);
      block = await open(path);
      return await checkedRange(await readChunks(block, meta, read), read.range);
    } catch {
      // The next folder may have the block.
    } finally {
      await Promise.all([block?.close(), meta?.close()]);
    }
  }
  return undefined;
}
