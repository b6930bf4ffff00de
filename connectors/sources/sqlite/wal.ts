import { open } from 'node:fs/promises';
import { throwIfCancelled } from '../../../base/index.ts';

export const WAL_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
/** With the lowest bit set, the checksums read words as big-endian. */
const MAGIC = 0x377f0682;
const READ_BYTES = 1 << 20;

/** The transactions that a write-ahead log has committed, as plain JSON. */
export interface Wal {
  /** Of a local copy. */
  readonly path: string;
  /** Where the newest version of each changed page is, by its number. */
  readonly offsets: ReadonlyArray<readonly [page: number, offset: number]>;
  readonly pageBytes: number;
  /** The database's length after the last commit. */
  readonly pageCount: number;
  /** Differs after any further commit. */
  readonly version: string;
}

/** Two sums that run through the whole log. */
function addToChecksum(sums: Int32Array, bytes: Buffer, isLittleEndian: boolean): void {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let [first = 0, second = 0] = sums;
  for (let at = 0; at < bytes.length; at += 8) {
    first = (first + view.getInt32(at, isLittleEndian) + second) | 0;
    second = (second + view.getInt32(at + 4, isLittleEndian) + first) | 0;
  }
  sums.set([first, second]);
}

/** As in SQLite's recovery, the log ends before its first frame that is stale or torn. Undefined if it holds no commit. */
export async function readWal(path: string, signal: AbortSignal): Promise<Wal | undefined> {
  const handle = await open(path);
  try {
    const { buffer: header, bytesRead } = await handle.read(Buffer.alloc(WAL_HEADER_BYTES), 0, WAL_HEADER_BYTES, 0);
    if (bytesRead < WAL_HEADER_BYTES || header.every((byte) => byte === 0)) return undefined;
    const [magic, pageBytes, salts] = [header.readUInt32BE(), header.readUInt32BE(8), header.subarray(16, 24)];
    const sums = new Int32Array(2);
    const add = (bytes: Buffer): void => addToChecksum(sums, bytes, magic === MAGIC);
    const matches = (bytes: Buffer, at: number): boolean =>
      sums[0] === bytes.readInt32BE(at) && sums[1] === bytes.readInt32BE(at + 4);
    add(header.subarray(0, 24));
    if ((magic & ~1) !== MAGIC || !matches(header, 24) || pageBytes > 65_536)
      throw new Error('its -wal file has no valid header');

    const frameBytes = FRAME_HEADER_BYTES + pageBytes;
    const frames = Buffer.alloc(frameBytes * Math.ceil(READ_BYTES / frameBytes));
    const offsets = new Map<number, number>();
    const pending: Array<[number, number]> = [];
    let commit: Pick<Wal, 'pageCount' | 'version'> | undefined;
    for (let start = WAL_HEADER_BYTES, hasMore = true; hasMore; start += frames.length) {
      throwIfCancelled(signal);
      const { bytesRead: length } = await handle.read(frames, 0, frames.length, start);
      for (let at = 0; hasMore && at < frames.length; at += frameBytes) {
        const frame = frames.subarray(at, at + frameBytes);
        add(frame.subarray(0, 8));
        add(frame.subarray(FRAME_HEADER_BYTES));
        hasMore = at + frameBytes <= length && salts.equals(frame.subarray(8, 16)) && matches(frame, 16);
        if (!hasMore) break;
        pending.push([frame.readUInt32BE(), start + at + FRAME_HEADER_BYTES]);
        if (frame.readUInt32BE(4) === 0) continue;
        for (const [page, offset] of pending.splice(0)) offsets.set(page, offset);
        commit = {
          pageCount: frame.readUInt32BE(4),
          version: `${start + at}-${frame.toString('hex', 8, FRAME_HEADER_BYTES)}`,
        };
      }
    }
    return commit && { path, offsets: [...offsets], pageBytes, ...commit };
  } finally {
    await handle.close();
  }
}
