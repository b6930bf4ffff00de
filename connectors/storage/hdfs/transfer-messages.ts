import { PbfReader, PbfWriter } from 'pbf';
import type { ByteRange } from '../storage.ts';
import type { Replica } from './blocks.ts';
import { type Checksummed, CRC_BYTES, checkChunkSize } from './chunk-checksums.ts';

/** Protocol version 28, then the operation READ_BLOCK. Field numbers are those of Hadoop's `datatransfer.proto`. */
const READ_BLOCK = Uint8Array.of(0, 28, 81);
const STATUS = { success: 0, error: 1, checksumOk: 6 } as const;
const MAX_VARINT_BYTES = 3;

/** Lets the DataNode take another request on the same connection. */
export const READ_IS_DONE = Uint8Array.of(2, 8, STATUS.checksumOk);

/** A parser yields buffers, and each is filled from the connection before the parser goes on. */
export type Parser<T> = Generator<Uint8Array, T, void>;

/** The DataNode speaks the protocol, but has no good copy of this block. */
export class BadReplica extends Error {}

export function readRequest({ pool, id, generation, bytes }: Replica, { start, end }: ByteRange): Uint8Array {
  const writer = new PbfWriter();
  const nested = (field: number, write: () => void): void => writer.writeMessage(field, write, undefined);
  writer.writeRawMessage(() => {
    nested(1, () => {
      nested(1, () =>
        nested(1, () => {
          writer.writeStringField(1, pool);
          writer.writeVarintField(2, id);
          writer.writeVarintField(3, generation);
          writer.writeVarintField(4, bytes);
        }),
      );
      writer.writeStringField(2, 'springbok');
    });
    writer.writeVarintField(2, start);
    writer.writeVarintField(3, end - start);
  }, undefined);
  return Buffer.concat([READ_BLOCK, writer.finish()]);
}

function* take(length: number): Parser<Buffer> {
  const bytes = Buffer.allocUnsafe(length);
  yield bytes;
  return bytes;
}

function* delimited(): Parser<PbfReader> {
  for (let length = 0, count = 0; count < MAX_VARINT_BYTES; count++) {
    const byte = (yield* take(1)).readUInt8();
    length += (byte & 127) << (7 * count);
    if (byte < 128) return new PbfReader(yield* take(length));
  }
  throw new Error('The reply is not that of a DataNode');
}

function* response(): Parser<{ start: number; checksumType: number; chunkBytes: number }> {
  const reader = yield* delimited();
  const fields = { status: -1, start: -1, checksumType: 0, chunkBytes: 0 };
  const readChecksum = (field: number): void => {
    if (field === 1) fields.checksumType = reader.readVarint();
    else if (field === 2) fields.chunkBytes = reader.readVarint();
  };
  const readChecksumInfo = (field: number): void => {
    if (field === 1) reader.readMessage(readChecksum, undefined);
    else if (field === 2) fields.start = reader.readVarint();
  };
  reader.readFields((field) => {
    if (field === 1) fields.status = reader.readVarint();
    else if (field === 4) reader.readMessage(readChecksumInfo, undefined);
  }, undefined);
  if (fields.status === STATUS.error) throw new BadReplica();
  if (fields.status !== STATUS.success) throw new Error(`The DataNode refused with status ${fields.status}`);
  checkChunkSize(fields.chunkBytes);
  return fields;
}

function* packetHeader(): Parser<{ offset: number; isLast: boolean; dataBytes: number; sumBytes: number }> {
  const lengths = yield* take(6);
  const reader = new PbfReader(yield* take(lengths.readUInt16BE(4)));
  const header = { offset: -1, isLast: false, dataBytes: -1 };
  reader.readFields((field) => {
    if (field === 1) header.offset = reader.readSFixed64();
    else if (field === 3) header.isLast = reader.readBoolean();
    else if (field === 4) header.dataBytes = reader.readSFixed32();
  }, undefined);
  // The first length counts itself.
  return { ...header, sumBytes: lengths.readUInt32BE(0) - 4 - header.dataBytes };
}

/** The reply to `readRequest`: the whole chunks that cover the range. The block's last chunk may be short. */
export function* readReply(range: ByteRange, room: Buffer): Parser<Checksummed> {
  const { start, checksumType, chunkBytes } = yield* response();
  if (start !== range.start - (range.start % chunkBytes)) throw new BadReplica();
  const chunks = Math.ceil((range.end - start) / chunkBytes);
  const [data, sums] = [room.subarray(0, chunks * chunkBytes), Buffer.allocUnsafe(chunks * CRC_BYTES)];
  for (let filled = 0; ; ) {
    const { offset, isLast, dataBytes, sumBytes } = yield* packetHeader();
    if (isLast && dataBytes === 0 && start + filled >= range.end) {
      return { start, data: data.subarray(0, filled), sums, checksumType, chunkBytes };
    }
    const fits = offset === start + filled && filled % chunkBytes === 0 && filled + dataBytes <= data.length;
    if (!fits || dataBytes <= 0 || sumBytes !== Math.ceil(dataBytes / chunkBytes) * CRC_BYTES) throw new BadReplica();
    const firstSum = (filled / chunkBytes) * CRC_BYTES;
    yield sums.subarray(firstSum, firstSum + sumBytes);
    yield data.subarray(filled, filled + dataBytes);
    filled += dataBytes;
  }
}
