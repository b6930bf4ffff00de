import { snappyUncompress } from 'hyparquet';
import { ByteQueue } from './byte-queue.ts';

const MAX_BLOCK_BYTES = 64 << 20;

/** Undefined if the data unpacks to more than `limit` bytes, which its start tells. */
export function unsnappy(packed: Uint8Array, limit: number): Uint8Array | undefined {
  let length = 0;
  for (const [index, byte] of packed.subarray(0, 5).entries()) {
    length += (byte & 127) * 128 ** index;
    if (byte < 128) break;
  }
  if (length > limit) return undefined;
  const bytes = new Uint8Array(length);
  snappyUncompress(packed, bytes);
  return bytes;
}

/** Hadoop's framing: a block is its unpacked length and then chunks, each its packed length and Snappy data. */
export async function* unsnappyBlocks(input: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const bytes = new ByteQueue(input);
  const takeLength = async (): Promise<number> => {
    const length = (await bytes.take(4)).readUInt32BE();
    if (length > MAX_BLOCK_BYTES) throw new Error('a block is too long');
    return length;
  };
  try {
    while (await bytes.has(1)) {
      for (let missing = await takeLength(); missing > 0; ) {
        const chunk = unsnappy(await bytes.take(await takeLength()), missing);
        if (!chunk) throw new Error('a chunk is longer than its block');
        missing -= chunk.length;
        yield chunk;
      }
    }
  } finally {
    await bytes.close();
  }
}
