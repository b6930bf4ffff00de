import { snappyUncompress } from 'hyparquet';
import { type Compression, decompress } from '../../storage/compression/decompress.ts';
import { cannotRead } from '../../storage/failures.ts';
import { snappyLength } from '../snappy.ts';

export type Codec = Compression | 'deflate' | 'snappy';

const MAX_BLOCK_BYTES = 64 << 20;

export function unpack(input: AsyncIterable<Uint8Array>, codec: Codec, location: string): AsyncIterable<Uint8Array> {
  return codec === 'snappy' ? unsnappy(input, location) : decompress(input, codec, location);
}

/** Hadoop's framing: a block is its unpacked length and then chunks, each its packed length and Snappy data. */
async function* unsnappy(input: AsyncIterable<Uint8Array>, location: string): AsyncGenerator<Uint8Array> {
  const damaged = (): Error => cannotRead('BAD_DATA', location, 'its snappy data is cut off or damaged');
  let bytes = Buffer.alloc(0);
  let missing = 0;
  for await (const more of input) {
    bytes = Buffer.concat([bytes, more]);
    while (bytes.length >= 4) {
      const length = bytes.readUInt32BE();
      if (length > MAX_BLOCK_BYTES) throw damaged();
      if (missing === 0) {
        [missing, bytes] = [length, bytes.subarray(4)];
        continue;
      }
      if (bytes.length < 4 + length) break;
      const packed = bytes.subarray(4, 4 + length);
      if (snappyLength(packed) > missing) throw damaged();
      const chunk = new Uint8Array(snappyLength(packed));
      try {
        snappyUncompress(packed, chunk);
      } catch {
        throw damaged();
      }
      [missing, bytes] = [missing - chunk.length, bytes.subarray(4 + length)];
      yield chunk;
    }
  }
  if (missing > 0 || bytes.length > 0) throw damaged();
}
