import type { ByteRange } from '../../storage/storage.ts';
import { type BlockCodec, type BlockCodecName, blockCodec } from '../block-codecs.ts';
import { Refusal } from '../file-errors.ts';
import { Message } from './message.ts';

const HEADER_BYTES = 3;
const PLAIN_CHUNK_BYTES = 256 << 10;
export const MAX_FOOTER_MEGABYTES = 64;

export interface Compression {
  readonly codec: BlockCodecName | undefined;
  /** The most that a chunk unpacks to. */
  readonly chunkBytes: number;
}

/** Gives exactly these bytes, which the next call may overwrite. */
export type ReadSync = (start: number, length: number) => Buffer;

/** Gives the unpacked bytes of a stream or a footer. Each chunk must be used before any other is asked for. */
export type Unpack = (read: ReadSync, range: ByteRange) => Generator<Buffer, void>;

function* plainChunks(read: ReadSync, { start, end }: ByteRange): Generator<Buffer, void> {
  for (let at = start; at < end; at += PLAIN_CHUNK_BYTES) yield read(at, Math.min(PLAIN_CHUNK_BYTES, end - at));
}

function packedChunks(codec: BlockCodec, limit: number): Unpack {
  return function* (read, { start, end }) {
    for (let at = start; at < end; ) {
      // A header is twice the chunk's length, plus one if packing did not pay.
      const header = read(at, HEADER_BYTES).readUIntLE(0, HEADER_BYTES);
      const length = header >> 1;
      at += HEADER_BYTES + length;
      if (at > end) throw new Error('a chunk is longer than its stream');
      const bytes = read(at - length, length);
      yield header & 1 ? bytes : codec(bytes, limit);
    }
  };
}

export async function unpackerOf({ codec, chunkBytes }: Compression): Promise<Unpack> {
  return codec ? packedChunks(await blockCodec(codec), chunkBytes) : plainChunks;
}

export function checkFooterSize(bytes: number): void {
  if (bytes > MAX_FOOTER_MEGABYTES << 20)
    throw new Refusal('LIMIT_EXCEEDED', `it claims a footer of more than ${MAX_FOOTER_MEGABYTES} MiB`);
}

export function unpackMessage(packed: Buffer, unpack: Unpack): Message {
  const read: ReadSync = (start, length) => packed.subarray(start, start + length);
  const chunks: Buffer[] = [];
  let length = 0;
  for (const chunk of unpack(read, { start: 0, end: packed.length })) {
    length += chunk.length;
    checkFooterSize(length);
    chunks.push(Buffer.from(chunk));
  }
  return new Message(Buffer.concat(chunks));
}
