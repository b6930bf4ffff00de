import { setImmediate as nextTurn } from 'node:timers/promises';
import { BitReader } from './bit-reader.ts';
import { decodeBlock } from './bzip2-block.ts';
import { checkExpansion } from './expansion.ts';

const STREAM_MAGIC = 0x425a68;
const BLOCK_MAGIC = 0x314159_265359;
const END_MAGIC = 0x177245_385090;
/** A block of the longest codes, with its tables. */
const MAX_PACKED_BLOCK_BYTES = 2_400_000;

/** Four tables, for four bytes a step. bzip2's CRC takes the highest bit first, unlike zlib's. */
const CRC_TABLES = Int32Array.from({ length: 1024 }, (_, index) => {
  let crc = index << 24;
  for (let bit = 0; bit < 8 + 8 * (index >> 8); bit++) crc = (crc << 1) ^ (crc < 0 ? 0x04c11db7 : 0);
  return crc;
});

function crcOf(bytes: Uint8Array): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let crc = -1;
  let at = 0;
  for (; at + 4 <= bytes.length; at += 4) {
    crc ^= view.getInt32(at);
    crc =
      (CRC_TABLES[768 + (crc >>> 24)] as number) ^
      (CRC_TABLES[512 + ((crc >>> 16) & 255)] as number) ^
      (CRC_TABLES[256 + ((crc >>> 8) & 255)] as number) ^
      (CRC_TABLES[crc & 255] as number);
  }
  for (; at < bytes.length; at++) crc = (crc << 8) ^ (CRC_TABLES[(crc >>> 24) ^ (bytes[at] as number)] as number);
  return ~crc;
}

/** Gives the blocks of one or more streams, as `pbzip2` and `cat` join them, each once its checksum has been checked. */
export async function* bunzip2(input: AsyncIterable<Uint8Array>, location: string): AsyncGenerator<Uint8Array> {
  const chunks = input[Symbol.asyncIterator]();
  const bits = new BitReader();
  let [takenBytes, unpackedBytes] = [0, 0];

  /** Makes sure that a whole block is at hand. False at the end of the input. */
  async function hasMore(): Promise<boolean> {
    const more: Uint8Array[] = [];
    for (let held = bits.bytesLeft; held < MAX_PACKED_BLOCK_BYTES; ) {
      const { done, value } = await chunks.next();
      if (done) break;
      more.push(value);
      held += value.length;
      takenBytes += value.length;
    }
    if (more.length > 0) bits.refill(more);
    return bits.bytesLeft > 0;
  }

  async function* blocksOfStream(): AsyncGenerator<Uint8Array> {
    if (bits.read(24) !== STREAM_MAGIC || !/[1-9]/.test(String.fromCharCode(bits.read(8)))) {
      throw new Error('no stream starts here');
    }
    for (let combined = 0; ; await hasMore()) {
      const [magic, crc] = [bits.read(24) * 2 ** 24 + bits.read(24), bits.readInt32()];
      if (magic === END_MAGIC && crc === combined) return bits.skipToByte();
      if (magic !== BLOCK_MAGIC)
        throw new Error(magic === END_MAGIC ? 'the checksum is wrong' : 'no block starts here');
      const block = decodeBlock(bits);
      if (crcOf(block) !== crc) throw new Error('the checksum is wrong');
      combined = ((combined << 1) | (combined >>> 31)) ^ crc;
      unpackedBytes += block.length;
      checkExpansion(location, takenBytes - bits.bytesLeft, unpackedBytes);
      yield block;
      await nextTurn();
    }
  }

  try {
    while (await hasMore()) yield* blocksOfStream();
  } finally {
    await chunks.return?.();
  }
}
