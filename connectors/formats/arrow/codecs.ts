import { Readable } from 'node:stream';
import { loadOnce } from '../../../base/load-once.ts';
import { HAS_CODECS, unpackLz4Block, unpackZstdFrames } from '../../../kernel/index.ts';
import { unzstd } from '../../storage/compression/zstd.ts';

/** Fills the target from its start, and gives how many bytes that took. Damage gives an error or another length. */
type Codec = (packed: Buffer, target: Buffer) => Promise<number>;

const LZ4_MAGIC = 0x184d2204;
const LZ4_FLAGS = { version: 0x40, independent: 0x20, blockChecksums: 0x10, size: 0x08, endChecksum: 0x04 };

const loadLz4 = loadOnce(() => import('lz4-napi'));

function blocksOf(frame: Buffer, flags: number): Array<{ bytes: Buffer; isPacked: boolean }> {
  const blocks = [];
  let at = 7 + (flags & LZ4_FLAGS.size ? 8 : 0);
  for (let word = frame.readInt32LE(at); word !== 0; word = frame.readInt32LE(at)) {
    const end = at + 4 + (word & 0x7fffffff);
    blocks.push({ bytes: frame.subarray(at + 4, end), isPacked: word > 0 });
    at = end + (flags & LZ4_FLAGS.blockChecksums ? 4 : 0);
  }
  const end = at + (flags & LZ4_FLAGS.endChecksum ? 8 : 4);
  if (frame.readUInt32LE() !== LZ4_MAGIC || end !== frame.length) throw new Error('a buffer is not one LZ4 frame');
  return blocks;
}

async function unpackLz4(frame: Buffer, target: Buffer): Promise<number> {
  const flags = frame.readUInt8(4);
  const blocks = blocksOf(frame, flags);
  // The kernel knows only blocks, so a frame with checksums goes to the package.
  if (HAS_CODECS && (flags & ~(LZ4_FLAGS.independent | LZ4_FLAGS.size)) === LZ4_FLAGS.version) {
    let filled = 0;
    for (const { bytes, isPacked } of blocks) {
      if (!isPacked) target.set(bytes, filled);
      const length = isPacked ? await unpackLz4Block(bytes, target, filled) : bytes.length;
      if (length < 0) return length;
      filled += length;
    }
    return filled;
  }
  // The package takes no limit. Writers fill their blocks, or nearly, but for the last.
  const blockBytes = 1 << (8 + 2 * ((frame.readUInt8(5) >> 4) & 7));
  const bound = blocks.reduce((sum, { bytes }) => sum + Math.min(blockBytes, 255 * bytes.length), 0);
  if (bound - blockBytes > 2 * target.length) return bound;
  const bytes = await (await loadLz4()).decompressFrame(frame);
  bytes.copy(target);
  return bytes.length;
}

async function streamZstd(packed: Buffer, target: Buffer): Promise<number> {
  let filled = 0;
  for await (const chunk of unzstd(Readable.from([packed]))) {
    target.set(chunk, filled);
    filled += chunk.length;
  }
  return filled;
}

/** By the numbers of `CompressionType` in Arrow's Message.fbs. */
export const CODECS: readonly Codec[] = [unpackLz4, HAS_CODECS ? unpackZstdFrames : streamZstd];
