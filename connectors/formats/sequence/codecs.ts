import { Readable } from 'node:stream';
import { decompress } from '../../storage/compression/decompress.ts';
import { type BlockCodec, blockCodec } from '../block-codecs.ts';
import { Refusal } from '../file-errors.ts';
import { Cursor } from './cursor.ts';

const MAX_BLOCK_MEGABYTES = 128;
const MAX_BLOCK_BYTES = MAX_BLOCK_MEGABYTES << 20;

/** By the last part of the name of Hadoop's class. */
const CODECS = {
  DefaultCodec: 'zlib',
  DeflateCodec: 'zlib',
  GzipCodec: 'zlib',
  BZip2Codec: 'bzip2',
  SnappyCodec: 'snappy',
  Lz4Codec: 'lz4',
  ZStandardCodec: 'zstd',
} as const;

export type CodecName = (typeof CODECS)[keyof typeof CODECS];

/** Unpacks a record's value, or one of a block's four parts. */
export type Codec = (packed: Buffer) => Buffer | Promise<Buffer>;

export function checkBlockSize(bytes: number): number {
  if (bytes <= MAX_BLOCK_BYTES) return bytes;
  throw new Refusal('LIMIT_EXCEEDED', `it claims a record or a block of more than ${MAX_BLOCK_MEGABYTES} MiB`);
}

export function codecOfClass(className: string): CodecName {
  const [, name] = Object.entries(CODECS).find(([own]) => className.endsWith(`.${own}`)) ?? [];
  if (name) return name;
  throw new Refusal(
    'UNSUPPORTED',
    `its codec is ${className.slice(0, 100)}, and only ${Object.keys(CODECS).join(', ')} are supported`,
  );
}

/** Hadoop frames Snappy and LZ4 alike: an unpacked length, and then chunks that each start with their packed length. */
function framed(codec: BlockCodec): Codec {
  return (packed) => {
    const chunks: Buffer[] = [];
    for (let cursor = new Cursor(packed), total = 0; cursor.left > 0; ) {
      let missing = cursor.int() >>> 0;
      total = checkBlockSize(total + missing);
      while (missing > 0) {
        const chunk = Buffer.from(codec(cursor.take(cursor.int()), missing));
        chunks.push(chunk);
        missing -= chunk.length;
      }
    }
    return chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
  };
}

async function bunzip(packed: Buffer, location: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let total = 0;
  for await (const chunk of decompress(Readable.from([packed]), 'bzip2', location)) {
    total = checkBlockSize(total + chunk.length);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function codecNamed(name: CodecName, location: string): Promise<Codec> {
  if (name === 'bzip2') return (packed) => bunzip(packed, location);
  const codec = await blockCodec(name);
  return name === 'snappy' || name === 'lz4' ? framed(codec) : (packed) => Buffer.from(codec(packed, MAX_BLOCK_BYTES));
}
