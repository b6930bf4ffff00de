import { Readable } from 'node:stream';
import { loadOnce } from '../../../base/load-once.ts';
import { unzstd } from '../../storage/compression/zstd.ts';

/** From this size on, work on a buffer is worth handing to a thread. */
export const LARGE_BYTES = 1 << 20;
/** WebAssembly's memory never shrinks, and the decoder does not notice when it runs out. */
const MAX_WASM_BYTES = 128 << 20;

const loadLz4 = loadOnce(() => import('lz4-napi'));
const loadZstd = loadOnce(async () => {
  const decoder = new (await import('zstddec')).ZSTDDecoder();
  await decoder.init();
  return decoder;
});

/** The most that one frame's blocks can unpack to, but for its last. The library takes no limit. */
function lz4Bound(frame: Buffer): number {
  const flags = frame.readUInt8(4);
  const blockBytes = 1 << (8 + 2 * ((frame.readUInt8(5) >> 4) & 7));
  const [checksumBytes, sizeBytes, endChecksumBytes] = [flags & 0x10 ? 4 : 0, flags & 0x08, flags & 0x04];
  let at = 7 + sizeBytes;
  let bound = -blockBytes;
  for (let word = frame.readUInt32LE(at); word !== 0; word = frame.readUInt32LE(at)) {
    const length = word & 0x7fffffff;
    bound += Math.min(blockBytes, 255 * length);
    at += 4 + length + checksumBytes;
  }
  if (at + 4 + endChecksumBytes !== frame.length) throw new Error('a buffer is not one LZ4 frame');
  return bound;
}

async function unpackLz4(packed: Buffer, length: number): Promise<Uint8Array> {
  // Writers fill their blocks, or nearly.
  if (lz4Bound(packed) > 2 * length) throw new Error('a buffer does not unpack to its size');
  const { decompressFrame, decompressFrameSync } = await loadLz4();
  return length < LARGE_BYTES ? decompressFrameSync(packed) : decompressFrame(packed);
}

async function unpackZstd(packed: Buffer, length: number): Promise<Uint8Array> {
  if (packed.length + length <= MAX_WASM_BYTES) return (await loadZstd()).decode(packed, length);
  const bytes = new Uint8Array(length);
  let filled = 0;
  for await (const chunk of unzstd(Readable.from([packed]))) {
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
  return bytes.subarray(0, filled);
}

/** By the numbers of `CompressionType` in Arrow's Message.fbs. Damage gives an error or another length. */
export const CODECS: ReadonlyArray<(packed: Buffer, length: number) => Promise<Uint8Array>> = [unpackLz4, unpackZstd];
