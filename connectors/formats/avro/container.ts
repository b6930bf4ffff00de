import { throwIfCancelled } from '../../../base/index.ts';
import { readBytes } from '../../storage/index.ts';
import type { ByteRange, FileInfo, StorageContext } from '../../storage/storage.ts';
import { isSparksJulian } from '../julian.ts';
import { type WriterZone, writerZoneOf } from '../writer-zone.ts';
import { type Codec, codecNamed } from './codecs.ts';
import { Cursor, OutOfBytes } from './cursor.ts';
import { blockTooLarge, LimitError, MAX_BLOCK_BYTES, MAX_HEADER_BYTES } from './errors.ts';
import { parseSchema, type RecordType } from './schema.ts';

const MAGIC = 'Obj\u0001';
const SYNC_BYTES = 16;
/** A block starts with two longs: its rows and its size. */
const BLOCK_START_BYTES = 20;
const SMALL_READ_BYTES = 16 << 10;
const LARGE_READ_BYTES = 4 << 20;

export interface Header {
  readonly schema: string;
  readonly record: RecordType;
  readonly properties: ReadonlyMap<string, Buffer>;
  readonly writerZone: WriterZone | undefined;
  readonly codec: Codec;
  readonly sync: Buffer;
  /** Where the sync marker that ends the header starts. */
  readonly syncOffset: number;
  /** The first block's rows for each of its bytes, as far as the header's read shows it. */
  readonly rowsPerByte: number;
}

export interface Block {
  readonly offset: number;
  readonly rows: number;
  readonly packed: Buffer;
}

function parseHeader(cursor: Cursor, file: FileInfo): Header {
  if (cursor.bytes.toString('latin1', 0, 4) !== MAGIC) throw new Error('it is not an Avro container file');
  cursor.skip(MAGIC.length);
  const metadata = new Map<string, Buffer>();
  cursor.eachItem(() => metadata.set(cursor.string(), cursor.fixed(cursor.size())));
  const syncOffset = cursor.position;
  const sync = cursor.fixed(SYNC_BYTES);
  const rowsPerByte = cursor.position === file.size ? 0 : cursor.size() / (cursor.size() + SYNC_BYTES);
  const schema = metadata.get('avro.schema')?.toString();
  if (schema === undefined) throw new Error('its header has no schema');
  const codec = codecNamed(metadata.get('avro.codec')?.toString() || 'null', file.location);
  const find = (key: string): string | undefined => metadata.get(key)?.toString();
  const isJulian = isSparksJulian(find) || find('writer.proleptic') === 'false';
  const [record, writerZone] = [parseSchema(schema, isJulian), writerZoneOf(find)];
  return { schema, record, properties: metadata, writerZone, codec, sync, syncOffset, rowsPerByte };
}

export async function readHeader(file: FileInfo, context: StorageContext): Promise<Header> {
  for (let wanted = SMALL_READ_BYTES; wanted <= MAX_HEADER_BYTES; wanted *= 32) {
    const end = Math.min(wanted, file.size);
    const cursor = new Cursor(await readBytes(file, { start: 0, end }, context));
    try {
      return parseHeader(cursor, file);
    } catch (error) {
      if (!(error instanceof OutOfBytes)) throw error;
      if (end === file.size) throw new Error('it is cut off');
    }
  }
  throw new LimitError(`its header is larger than ${MAX_HEADER_BYTES >> 20} MiB`);
}

/** Gives at least `length` bytes from an offset, or all that are left. The window reads ahead, but little past `end`. */
function windowOn(
  file: FileInfo,
  end: number,
  context: StorageContext,
): (at: number, length: number) => Promise<Buffer> {
  let start = 0;
  let bytes: Buffer = Buffer.alloc(0);
  return async (at, length) => {
    throwIfCancelled(context.signal);
    const held = bytes.subarray(at - start);
    if (held.length >= length || at + held.length === file.size) return held;
    const ahead = Math.min(LARGE_READ_BYTES, end - at + SMALL_READ_BYTES);
    const range = { start: at + held.length, end: Math.min(at + Math.max(length, ahead), file.size) };
    bytes = Buffer.concat([held, await readBytes(file, range, context)]);
    start = at;
    return bytes;
  };
}

/**
 * The blocks that follow the sync markers which start within a range. Every block's closing marker is checked, so
 * the range before a damaged marker fails, although the range that should have started at it passes it by.
 */
export async function* readBlocks(
  file: FileInfo,
  { sync, syncOffset }: Header,
  range: ByteRange,
  context: StorageContext,
): AsyncGenerator<Block> {
  const bytesAt = windowOn(file, range.end, context);
  let marker = Math.max(range.start, syncOffset);
  while (marker < range.end) {
    const bytes = await bytesAt(marker, SYNC_BYTES);
    if (bytes.length < SYNC_BYTES) return;
    const found = bytes.indexOf(sync);
    marker += found < 0 ? bytes.length - SYNC_BYTES + 1 : found;
    if (found >= 0) break;
  }
  while (marker < range.end && marker + SYNC_BYTES < file.size) {
    const offset = marker + SYNC_BYTES;
    const cutOff = (): Error => new Error(`it is cut off in the block at byte ${offset}`);
    if (file.size - offset < SYNC_BYTES + 2) throw cutOff();
    const cursor = new Cursor(await bytesAt(offset, BLOCK_START_BYTES));
    const [rows, size] = [cursor.size(), cursor.size()];
    const end = cursor.position + size;
    if (offset + end + SYNC_BYTES > file.size) throw cutOff();
    if (size > MAX_BLOCK_BYTES) throw blockTooLarge();
    const bytes = await bytesAt(offset, end + SYNC_BYTES);
    if (!sync.equals(bytes.subarray(end, end + SYNC_BYTES))) {
      throw new Error(`the block at byte ${offset} is damaged: no sync marker follows it`);
    }
    yield { offset, rows, packed: bytes.subarray(cursor.position, end) };
    marker = offset + end;
  }
}
