import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { crc32, inflateRaw } from 'node:zlib';
import { SpringbokError } from '../../../base/index.ts';
import { decompress } from '../../storage/compression/decompress.ts';
import { unsnappy } from '../../storage/compression/snappy.ts';
import { blockTooLarge, MAX_BLOCK_BYTES } from './errors.ts';

export type Codec = (block: Buffer, location: string) => Uint8Array | Promise<Uint8Array>;

async function inflate(block: Buffer): Promise<Buffer> {
  try {
    return await promisify(inflateRaw)(block, { maxOutputLength: MAX_BLOCK_BYTES, chunkSize: 1 << 17 });
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? blockTooLarge() : error;
  }
}

/** Avro adds a checksum of the unpacked bytes. */
function unsnappyChecked(block: Buffer): Uint8Array {
  const bytes = unsnappy(block.subarray(0, -4), MAX_BLOCK_BYTES);
  if (!bytes) throw blockTooLarge();
  if (crc32(bytes) !== block.readUInt32BE(block.length - 4)) throw new Error('the checksum is wrong');
  return bytes;
}

async function unpack(block: Buffer, compression: 'zstd' | 'bzip2', location: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of decompress(Readable.from([block]), compression, location)) {
    length += chunk.length;
    if (length > MAX_BLOCK_BYTES) throw blockTooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

const CODECS = new Map<string, Codec>([
  ['null', (block) => block],
  ['deflate', inflate],
  ['snappy', unsnappyChecked],
  ['zstandard', (block, location) => unpack(block, 'zstd', location)],
  ['bzip2', (block, location) => unpack(block, 'bzip2', location)],
]);

export function codecNamed(name: string, location: string): Codec {
  const codec = CODECS.get(name);
  if (codec) return codec;
  const problem = `its codec is ${name.slice(0, 40)}, and only ${[...CODECS.keys()].join(', ')} are supported`;
  throw new SpringbokError('UNSUPPORTED', `Cannot read the Avro file '${location}': ${problem}`);
}
