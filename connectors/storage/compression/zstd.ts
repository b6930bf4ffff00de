import { ByteQueue } from './byte-queue.ts';

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a5;
const REPEATED_BYTE_BLOCK = 1;
const SKIP_STEP_BYTES = 1 << 20;

let hashing: ReturnType<typeof import('xxhash-wasm').default> | undefined;

/** fzstd ignores a frame's checksum, so the frame is walked here, as RFC 8878 lays it out, one block at a time. */
async function* unpackFrame(magic: Buffer, bytes: ByteQueue): AsyncGenerator<Uint8Array> {
  const { Decompress } = await import('fzstd');
  hashing ??= import('xxhash-wasm').then((module) => module.default());
  const descriptor = await bytes.take(1);
  const flags = descriptor.readUInt8();
  const hash = flags & 0x04 ? (await hashing).create64() : undefined;
  const isSingleSegment = (flags & 0x20) !== 0;
  const sizeBytes = flags >> 6 === 0 ? Number(isSingleSegment) : 1 << (flags >> 6);
  const dictionaryBytes = (1 << (flags & 3)) >> 1;
  const blocks: Uint8Array[] = [];
  const decoder = new Decompress((block) => blocks.push(block));
  let parts = [magic, descriptor, await bytes.take(Number(!isSingleSegment) + dictionaryBytes + sizeBytes)];
  for (let isLast = false; !isLast; parts = []) {
    const header = await bytes.take(3);
    const bits = header.readUIntLE(0, 3);
    isLast = (bits & 1) === 1;
    const content = await bytes.take(((bits >> 1) & 3) === REPEATED_BYTE_BLOCK ? 1 : bits >> 3);
    const checksum = await bytes.take(isLast && hash ? 4 : 0);
    decoder.push(Buffer.concat([...parts, header, content, checksum]), isLast);
    for (const block of blocks) hash?.update(block);
    if (isLast && hash && BigInt.asUintN(32, hash.digest()) !== BigInt(checksum.readUInt32LE())) {
      throw new Error('the checksum is wrong');
    }
    yield* blocks.splice(0);
  }
}

export async function* unzstd(input: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const bytes = new ByteQueue(input);
  try {
    while (await bytes.has(1)) {
      const magic = await bytes.take(4);
      if (magic.readUInt32LE() === FRAME_MAGIC) yield* unpackFrame(magic, bytes);
      else if (magic.readUInt32LE() >>> 4 !== SKIPPABLE_MAGIC) throw new Error('no frame starts here');
      else {
        const length = (await bytes.take(4)).readUInt32LE();
        for (let rest = length; rest > 0; rest -= SKIP_STEP_BYTES) await bytes.take(Math.min(rest, SKIP_STEP_BYTES));
      }
    }
  } finally {
    await bytes.close();
  }
}
