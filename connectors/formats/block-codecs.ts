import { brotliDecompressSync, inflateRawSync, unzipSync } from 'node:zlib';
import { HAS_CODECS, unpackLz4BlockSync, unpackZstdFramesSync } from '../../kernel/index.ts';
import { unsnappyInto } from '../storage/compression/snappy.ts';

/** Unpacks a whole block, and throws if that takes more than `limit` bytes. The next call of any codec may overwrite the result. */
export type BlockCodec = (packed: Buffer, limit: number) => Buffer;

/** `zlib` also reads gzip, and `deflate` is zlib's data without a header. */
export type BlockCodecName = 'deflate' | 'zlib' | 'brotli' | 'snappy' | 'lz4' | 'zstd';

let scratch = Buffer.alloc(0);

function intoScratch(unpack: (packed: Buffer, target: Buffer) => number): BlockCodec {
  return (packed, limit) => {
    if (scratch.length < limit) scratch = Buffer.allocUnsafeSlow(limit);
    const length = unpack(packed, scratch.subarray(0, limit));
    if (length < 0) throw new Error('a block cannot be unpacked');
    return scratch.subarray(0, length);
  };
}

function ofNode(unpack: typeof inflateRawSync): BlockCodec {
  return (packed, limit) =>
    unpack(packed, { maxOutputLength: limit, chunkSize: Math.min(limit, 1 << 20, 8 * packed.length) + 64 });
}

async function portableZstd(): Promise<BlockCodec> {
  const { Decompress } = await import('fzstd');
  return intoScratch((packed, target) => {
    let filled = 0;
    new Decompress((block) => {
      target.set(block, filled);
      filled += block.length;
    }).push(packed, true);
    return filled;
  });
}

async function portableLz4(): Promise<BlockCodec> {
  const { uncompressSync } = await import('lz4-napi');
  // The package takes the size of its target from the block's start.
  return (packed, limit) => uncompressSync(Buffer.concat([Buffer.from(Uint32Array.of(limit).buffer), packed]));
}

export async function blockCodec(name: BlockCodecName, hasKernelCodecs = HAS_CODECS): Promise<BlockCodec> {
  switch (name) {
    case 'deflate':
      return ofNode(inflateRawSync);
    case 'zlib':
      return ofNode(unzipSync);
    case 'brotli':
      return ofNode(brotliDecompressSync);
    case 'snappy':
      return intoScratch(unsnappyInto);
    case 'lz4':
      return hasKernelCodecs ? intoScratch(unpackLz4BlockSync) : portableLz4();
    case 'zstd':
      return hasKernelCodecs ? intoScratch(unpackZstdFramesSync) : portableZstd();
  }
}
