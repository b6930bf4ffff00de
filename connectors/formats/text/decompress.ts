import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf, SpringbokError } from '../../../kernel/index.ts';
import type { Compression } from './options.ts';
import { unzstd } from './zstd.ts';

function gunzip(input: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  // A failure reaches the reader through the last stream.
  return pipeline(Readable.from(input), createGunzip({ chunkSize: 1 << 18 }), () => {});
}

export async function* decompress(
  input: AsyncIterable<Uint8Array>,
  compression: Compression,
  location: string,
): AsyncGenerator<Uint8Array> {
  if (compression === 'none') return yield* input;
  try {
    yield* compression === 'gzip' ? gunzip(input) : unzstd(input);
  } catch (error) {
    if (error instanceof SpringbokError) throw error;
    const problem = `its ${compression} data is cut off or damaged (${messageOf(error)})`;
    throw new SpringbokError('BAD_DATA', `Cannot read '${location}': ${problem}`);
  }
}
