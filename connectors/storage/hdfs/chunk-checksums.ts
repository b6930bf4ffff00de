import { loadCrcs } from '../crcs.ts';
import type { ByteRange } from '../storage.ts';

/** Whole chunks of a block from `start` on, with the CRC of each. */
export interface Checksummed {
  readonly start: number;
  readonly data: Buffer;
  readonly sums: Buffer;
  readonly checksumType: number;
  readonly chunkBytes: number;
}

/** Goes on from the CRC of the bytes before these. */
type Crc = (bytes: Uint8Array, before?: number) => number;

export const CRC_BYTES = 4;
const MAX_CHUNK_BYTES = 65_536;
const CRC_BY_TYPE: Readonly<Record<number, 'crc32' | 'crc32c' | undefined>> = { 1: 'crc32', 2: 'crc32c' };

/** For each byte of a CRC and each of its values, what it becomes when a chunk follows. By algorithm and chunk size. */
const shiftTables = new Map<string, Uint32Array>();

function shiftTable(crc: Crc, chunkBytes: number): Uint32Array {
  const zeros = new Uint8Array(chunkBytes);
  const plain = crc(zeros);
  const key = `${plain} ${chunkBytes}`;
  const shifted = (at: number): number => crc(zeros, ((at & 255) << (8 * (at >> 8))) >>> 0) ^ plain;
  const table = shiftTables.get(key) ?? Uint32Array.from({ length: 4 * 256 }, (_, at) => shifted(at));
  shiftTables.set(key, table);
  return table;
}

/**
 * Whether `sums` holds the CRC of each chunk of `data`, whose last may be short. A CRC is linear, so the CRCs of the
 * whole chunks combine into one CRC, which takes one native call in place of two million a gigabyte.
 */
function matchesChecksums({ data, sums, chunkBytes }: Checksummed, crc: Crc): boolean {
  const table = shiftTable(crc, chunkBytes);
  const whole = Math.floor(data.length / chunkBytes);
  let all = 0;
  for (let chunk = 0; chunk < whole; chunk++) {
    let next = sums.readUInt32BE(chunk * CRC_BYTES);
    for (let byte = 0; byte < 4; byte++) next ^= table[256 * byte + ((all >>> (8 * byte)) & 255)] as number;
    all = next;
  }
  const rest = data.subarray(whole * chunkBytes);
  const restMatches = rest.length === 0 || crc(rest) === sums.readUInt32BE(whole * CRC_BYTES);
  return restMatches && crc(data.subarray(0, whole * chunkBytes)) === all >>> 0;
}

/** What the chunks that cover a range may add to it. */
export const MAX_EXCESS_BYTES = 2 * MAX_CHUNK_BYTES;

export function checkChunkSize(chunkBytes: number): void {
  if (chunkBytes === 0 || chunkBytes > MAX_CHUNK_BYTES) throw new Error(`A checksum covers ${chunkBytes} bytes`);
}

/** A range of the block that these chunks cover. Undefined if they are damaged or have no checksums. */
export async function checkedRange(chunks: Checksummed, { start, end }: ByteRange): Promise<Buffer | undefined> {
  const name = CRC_BY_TYPE[chunks.checksumType];
  const isGood = name && matchesChecksums(chunks, (await loadCrcs())[name]);
  return isGood ? chunks.data.subarray(start - chunks.start, end - chunks.start) : undefined;
}
