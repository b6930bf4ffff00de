import { type FileHandle, open } from 'node:fs/promises';
import { join } from 'node:path';
import { loadOnce } from '../../load-once.ts';
import type { ByteRange } from '../storage.ts';
import { CRC_BYTES, matchesChecksums } from './chunk-checksums.ts';

/** What names a finished, plain block's files on a DataNode's disk. */
export interface Replica {
  readonly pool: string;
  readonly id: number;
  readonly generation: number;
  readonly bytes: number;
}

const META_HEADER_BYTES = 7;
const META_VERSION = 1;
const MAX_CHUNK_BYTES = 65_536;
const CRC_BY_TYPE: Readonly<Record<number, 'crc32' | 'crc32c' | undefined>> = { 1: 'crc32', 2: 'crc32c' };

const loadCrcs = loadOnce(() => import('@node-rs/crc32'));

/** The DataNode's folders that the operator has opened to this process. */
export function dataFolders(): string[] {
  return process.env.SPRINGBOK_HDFS_DATA_DIRS?.split(',').filter(Boolean) ?? [];
}

async function readExactly(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafeSlow(length), 0, length, position);
  if (bytesRead < length) throw new Error('The file is cut off');
  return buffer;
}

async function readChecked(block: FileHandle, meta: FileHandle, { bytes }: Replica, range: ByteRange): Promise<Buffer> {
  const [header, { size }, crcs] = await Promise.all([
    readExactly(meta, 0, META_HEADER_BYTES),
    block.stat(),
    loadCrcs(),
  ]);
  const [crcName, chunkBytes] = [CRC_BY_TYPE[header.readUInt8(2)], header.readUInt32BE(3)];
  if (
    header.readUInt16BE(0) !== META_VERSION ||
    !crcName ||
    chunkBytes === 0 ||
    chunkBytes > MAX_CHUNK_BYTES ||
    size !== bytes
  ) {
    throw new Error('The replica is stale or has no checksums');
  }
  const [first, last] = [Math.floor(range.start / chunkBytes), Math.ceil(range.end / chunkBytes)];
  const start = first * chunkBytes;
  const [data, sums] = await Promise.all([
    readExactly(block, start, Math.min(bytes, last * chunkBytes) - start),
    readExactly(meta, META_HEADER_BYTES + first * CRC_BYTES, (last - first) * CRC_BYTES),
  ]);
  if (!matchesChecksums(data, sums, chunkBytes, crcs[crcName])) throw new Error('The replica is damaged');
  return data.subarray(range.start - start, range.end - start);
}

/** Checksummed bytes of a block from this machine's disks. Undefined for any fault, as a DataNode can still be asked. */
export async function readLocalBlock(replica: Replica, range: ByteRange): Promise<Buffer | undefined> {
  const { pool, id, generation } = replica;
  const subfolders = [16, 8].map((shift) => `subdir${Math.floor(id / 2 ** shift) % 32}`);
  for (const folder of dataFolders()) {
    const path = join(folder, 'current', pool, 'current', 'finalized', ...subfolders, `blk_${id}`);
    let block: FileHandle | undefined;
    let meta: FileHandle | undefined;
    try {
      meta = await open(`${path}_${generation}.meta`);
      block = await open(path);
      return await readChecked(block, meta, replica, range);
    } catch {
      // The next folder may have it.
    } finally {
      await Promise.all([block?.close(), meta?.close()]);
    }
  }
  return undefined;
}
