import { crc32 } from 'node:zlib';

// Iceberg and Delta Lake store a deletion vector alike: a magic number, and then Roaring bitmaps in their portable form.

const MAGIC = 1681511377;
const COOKIE_WITH_RUNS = 12347;
const COOKIE_WITHOUT_RUNS = 12346;
const MIN_CONTAINERS_FOR_OFFSETS = 4;
const MAX_ARRAY_VALUES = 4096;
const BITSET_BYTES = 8192;
const MAX_POSITIONS = 1 << 28;

/** Calls back with each value of the 32-bit bitmap at `start`, and gives its end. */
function readBitmap(bytes: Buffer, start: number, add: (value: number) => void): number {
  const cookie = bytes.readUInt32LE(start);
  const hasRuns = (cookie & 0xffff) === COOKIE_WITH_RUNS;
  if (!hasRuns && cookie !== COOKIE_WITHOUT_RUNS) throw new Error('it holds no Roaring bitmap');
  const count = hasRuns ? (cookie >>> 16) + 1 : bytes.readUInt32LE(start + 4);
  const headers = start + 4 + (hasRuns ? Math.ceil(count / 8) : 4);
  let at = headers + count * (hasRuns && count < MIN_CONTAINERS_FOR_OFFSETS ? 4 : 8);
  for (let container = 0; container < count; container++) {
    const base = bytes.readUInt16LE(headers + 4 * container) * 0x10000;
    const cardinality = bytes.readUInt16LE(headers + 4 * container + 2) + 1;
    if (hasRuns && (bytes.readUInt8(start + 4 + (container >>> 3)) >>> (container & 7)) & 1) {
      const end = at + 2 + 4 * bytes.readUInt16LE(at);
      for (at += 2; at < end; at += 4) {
        const first = base + bytes.readUInt16LE(at);
        for (let value = first, last = first + bytes.readUInt16LE(at + 2); value <= last; value++) add(value);
      }
    } else if (cardinality <= MAX_ARRAY_VALUES) {
      for (const end = at + 2 * cardinality; at < end; at += 2) add(base + bytes.readUInt16LE(at));
    } else {
      for (let byte = 0; byte < BITSET_BYTES; byte += 4) {
        for (let word = bytes.readInt32LE(at + byte); word !== 0; word &= word - 1)
          add(base + 8 * byte + 31 - Math.clz32(word & -word));
      }
      at += BITSET_BYTES;
    }
  }
  return at;
}

/** The positions in a vector that should have `count` of them. Throws a plain `Error` if it is damaged. */
export function decodeVector(bytes: Buffer, count: number): BigInt64Array {
  if (bytes.readUInt32LE(0) !== MAGIC) throw new Error('its magic number is unknown');
  if (count > MAX_POSITIONS) throw new Error(`it claims more than ${MAX_POSITIONS} rows`);
  const miscounted = (): Error => new Error(`it does not hold the ${count} rows that the table's metadata states`);
  const halves = new Uint32Array(2 * count);
  let [filled, at] = [0, 12];
  for (let left = bytes.readBigUInt64LE(4); left > 0n; left--) {
    const high = bytes.readUInt32LE(at);
    at = readBitmap(bytes, at + 4, (low) => {
      if (filled === halves.length) throw miscounted();
      halves[filled++] = low;
      halves[filled++] = high;
    });
  }
  if (filled < halves.length) throw miscounted();
  return new BigInt64Array(halves.buffer);
}

/** A vector without the length before it and the checksum after it, which it has in a file. */
export function unframeVector(framed: Buffer): Buffer {
  const bytes = framed.subarray(4, -4);
  if (framed.readUInt32BE(0) !== bytes.length) throw new Error("its length is not that in the table's metadata");
  if (framed.readUInt32BE(framed.length - 4) !== crc32(bytes)) throw new Error('it fails its checksum');
  return bytes;
}
