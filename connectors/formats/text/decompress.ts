import { pipeline, Readable } from 'node:stream';
import { createUnzip } from 'node:zlib';
import { messageOf, SpringbokError } from '../../../base/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { Compression } from './options.ts';
import { unzstd } from './zstd.ts';

/** Reads gzip, and the zlib streams of Hadoop's `.deflate` files. */
function unzip(input: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  // A failure reaches the reader through the last stream.
  return pipeline(Readable.from(input), createUnzip({ chunkSize: 1 << 18 }), () => {});
}

export async function* decompress(
  input: AsyncIterable<Uint8Array>,
  compression: Compression | 'deflate',
  location: string,
): AsyncGenerator<Uint8Array> {
  if (compression === 'none') return yield* input;
  try {
    if (compression === 'bzip2') yield* (await import('../../compression/bzip2.ts')).bunzip2(input, location);
    else yield* compression === 'zstd' ? unzstd(input) : unzip(input);
  } catch (error) {
    if (error instanceof SpringbokError) throw error;
    const problem = `its ${compression} data is cut off or damaged (${messageOf(error)})`;
    throw cannotRead('BAD_DATA', location, problem);
  }
}
