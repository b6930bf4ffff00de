import { pipeline, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { crc32, createInflateRaw } from 'node:zlib';
import { messageOf, SpringbokError } from '../../../base/index.ts';
import { cannotRead, checkRange } from '../failures.ts';
import type { ByteRange, FileInfo, Member, Storage, StorageContext } from '../storage.ts';
import { decompress } from './decompress.ts';

const HEADER_MAGIC = 0x04034b50;
const HEADER_BYTES = 30;
const CHUNK_BYTES = 1 << 20;

type Unpacker = (packed: AsyncIterable<Uint8Array>, location: string, size: number) => AsyncIterable<Uint8Array>;

/** By the method numbers of PKWARE's APPNOTE. */
const UNPACKERS = new Map<Member['method'], Unpacker>([
  [0, (packed) => packed],
  [
    8,
    (packed, _location, size) =>
      pipeline(
        Readable.from(packed, { highWaterMark: 1 }),
        createInflateRaw({ chunkSize: Math.min(CHUNK_BYTES, size + 64) }),
        () => {},
      ),
  ],
  [12, (packed, location) => decompress(packed, 'bzip2', location)],
  [93, (packed, location) => decompress(packed, 'zstd', location)],
]);
const REFUSALS = new Map<Member['method'], string>([
  ['encrypted', 'it is encrypted'],
  ['link', 'it is a symbolic link'],
  [9, 'it is packed with Deflate64'],
  [14, 'it is packed with LZMA'],
  [95, 'it is packed with xz'],
]);

export function damagedArchive(location: string, error: unknown): SpringbokError {
  if (error instanceof SpringbokError) return error;
  return cannotRead('BAD_DATA', location, `the zip archive is cut off or damaged (${messageOf(error)})`);
}

async function* unpack(
  storage: Storage,
  { location, size }: FileInfo,
  member: Member,
  context: StorageContext,
): AsyncGenerator<Uint8Array> {
  const { archive, offset, packedBytes, method } = member;
  const unpacker = UNPACKERS.get(method);
  if (!unpacker) {
    const problem = REFUSALS.get(method) ?? `it is packed with zip's method ${method}`;
    throw cannotRead('UNSUPPORTED', location, `${problem}. Unpack the archive first`);
  }
  const read = (start: number, length: number): AsyncIterable<Uint8Array> =>
    // An unpacker keeps chunks, so they cannot share a room.
    storage.read(archive, { start, end: start + length }, { ...context, room: undefined });
  const header = await buffer(read(offset, HEADER_BYTES));
  if (header.readUInt32LE() !== HEADER_MAGIC) throw new Error("the file's header is missing");
  const packed = read(offset + HEADER_BYTES + header.readUInt16LE(26) + header.readUInt16LE(28), packedBytes);
  yield* unpacker(packed, location, size);
}

/** As `Storage.read`, for a file in an archive. It unpacks from the start, and checks a read that reaches the end. */
export async function* readMember(
  storage: Storage,
  file: FileInfo,
  member: Member,
  range: ByteRange,
  context: StorageContext,
): AsyncGenerator<Uint8Array> {
  checkRange(file, range);
  let [position, crc] = [0, 0];
  try {
    for await (const chunk of unpack(storage, file, member, context)) {
      if (position + chunk.length > file.size) throw new Error('the file is longer than it says');
      crc = crc32(chunk, crc);
      const wanted = chunk.subarray(Math.max(0, range.start - position), range.end - position);
      position += chunk.length;
      if (position === file.size && crc !== member.crc) throw new Error('the checksum is wrong');
      if (wanted.length > 0) yield wanted;
      if (position >= range.end && range.end < file.size) return;
    }
    if (position < file.size) throw new Error('the file is shorter than it says');
  } catch (error) {
    throw damagedArchive(file.location, error);
  }
}
