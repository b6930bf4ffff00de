import { ByteQueue } from './byte-queue.ts';

const MAX_BLOCK_BYTES = 64 << 20;

/** Up to this many bytes are quicker to copy word by word than by a call. */
const STRIDE = 16;

/** The unpacked length, and where the data starts after it. */
function preambleOf(packed: Uint8Array): readonly [length: number, start: number] {
  for (let at = 0, length = 0; at < Math.min(5, packed.length); at++) {
    length += ((packed[at] as number) & 127) * 128 ** at;
    if ((packed[at] as number) < 128) return [length, at + 1];
  }
  throw new Error('a block has no length');
}

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Gives how many bytes it wrote, or -1 if the data is damaged or does not fit. The rest of the target may be overwritten. */
export function unsnappyInto(packed: Uint8Array, target: Uint8Array): number {
  const [total, start] = preambleOf(packed);
  if (total > target.length) return -1;
  const input = viewOf(packed);
  const output = viewOf(target);
  const end = packed.length;
  const room = target.length - STRIDE;
  let at = start;
  let filled = 0;
  while (at < end) {
    const tag = packed[at++] as number;
    let length = (tag >> 2) + 1;
    if ((tag & 3) === 0) {
      if (length > 60) {
        const lengthBytes = length - 60;
        length = 1;
        for (let index = 0; index < lengthBytes; index++) length += input.getUint8(at++) * 256 ** index;
      }
      if (at + length > end || filled + length > total) return -1;
      if (length <= STRIDE && at + STRIDE <= end && filled <= room) {
        for (let done = 0; done < length; done += 4)
          output.setInt32(filled + done, input.getInt32(at + done, true), true);
      } else target.set(packed.subarray(at, at + length), filled);
      at += length;
    } else {
      let distance: number;
      if ((tag & 3) === 1) {
        length = ((tag >> 2) & 7) + 4;
        distance = ((tag >> 5) << 8) | input.getUint8(at++);
      } else {
        distance = tag & 1 ? input.getInt32(at, true) : input.getUint16(at, true);
        at += tag & 1 ? 4 : 2;
      }
      const from = filled - distance;
      if (distance <= 0 || from < 0 || filled + length > total) return -1;
      if (distance >= 4 && filled + length <= room) {
        for (let done = 0; done < length; done += 4)
          output.setInt32(filled + done, output.getInt32(from + done, true), true);
      } else for (let done = 0; done < length; done++) target[filled + done] = target[from + done] as number;
    }
    filled += length;
  }
  return filled === total ? total : -1;
}

/** Undefined if the data unpacks to more than `limit` bytes, which its start tells. */
export function unsnappy(packed: Uint8Array, limit: number): Uint8Array | undefined {
  const [length] = preambleOf(packed);
  if (length > limit) return undefined;
  const bytes = new Uint8Array(length);
  if (unsnappyInto(packed, bytes) < 0) throw new Error('a block cannot be unpacked');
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
