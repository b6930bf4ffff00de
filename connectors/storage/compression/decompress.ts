import { pipeline, Readable } from 'node:stream';
import { createUnzip } from 'node:zlib';
import { messageOf, SpringbokError } from '../../../base/index.ts';
import { cannotRead } from '../failures.ts';
import { unzstd } from './zstd.ts';

export type Compression = 'none' | 'gzip' | 'zstd' | 'bzip2';
/** Hadoop's own two have no mark in their bytes. */
export type Codec = Compression | 'deflate' | 'snappy';

/** The packing that a file's first bytes show. */
export function compressionOf(head: Buffer): Compression {
  const hex = head.toString('hex', 0, 10);
  if (hex.startsWith('1f8b')) return 'gzip';
  if (/^(28b52ffd|5.2a4d18)/.test(hex)) return 'zstd';
  return /^425a683.(314159|177245)/.test(hex) ? 'bzip2' : 'none';
}

/** Reads gzip, and the zlib streams of Hadoop's `.deflate` files. */
function unzip(input: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  // A failure reaches the reader through the last stream.
  return pipeline(Readable.from(input), createUnzip({ chunkSize: 1 << 18 }), () => {});
}

export async function* decompress(
  input: AsyncIterable<Uint8Array>,
  compression: Codec,
  location: string,
): AsyncGenerator<Uint8Array> {
  if (compression === 'none') return yield* input;
  try {
    if (compression === 'bzip2') yield* (await import('./bzip2.ts')).bunzip2(input, location);
    else if (compression === 'snappy') yield* (await import('./snappy.ts')).unsnappyBlocks(input);
    else yield* compression === 'zstd' ? unzstd(input) : unzip(input);
  } catch (error) {
    if (error instanceof SpringbokError) throw error;
    const problem = `its ${compression} data is cut off or damaged (${messageOf(error)})`;
    throw cannotRead('BAD_DATA', location, problem);
  }
}
