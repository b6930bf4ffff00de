import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf, SpringbokError } from '../../../kernel/index.ts';
import type { Compression } from './options.ts';

// A few bytes of zstd can stand for a whole block, so small steps keep the output of each step bounded.
const ZSTD_STEP_BYTES = 1024;

async function* unzstd(input: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { Decompress } = await import('fzstd');
  const blocks: Uint8Array[] = [];
  const decoder = new Decompress((block) => blocks.push(block));
  for await (const chunk of input) {
    for (let at = 0; at < chunk.length; at += ZSTD_STEP_BYTES) {
      decoder.push(chunk.subarray(at, at + ZSTD_STEP_BYTES));
      yield* blocks.splice(0);
    }
  }
  decoder.push(new Uint8Array(0), true);
  yield* blocks;
}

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
