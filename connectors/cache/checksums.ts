import { open, stat } from 'node:fs/promises';
import { loadCrcs } from '../storage/crcs.ts';
import { cutInto } from '../storage/ranges.ts';
import type { ByteRange } from '../storage/storage.ts';
import { SpareBuffers } from './spare-buffers.ts';

const PIECE_BYTES = 1 << 20;
/** What was read this recently is as a rule still in memory, where a second check would not see the disk. */
const TRUSTED_MS = 60_000;

const buffers = new SpareBuffers(PIECE_BYTES);

export interface Piece extends ByteRange {
  readonly crc: number;
}

async function piecesOf(path: string, ranges: readonly ByteRange[]): Promise<Piece[]> {
  const { crc32c } = await loadCrcs();
  const handle = await open(path);
  const room = buffers.take();
  try {
    const pieces: Piece[] = [];
    for (const { start, end } of ranges) {
      const { bytesRead } = await handle.read(room, 0, end - start, start);
      pieces.push({ start, end, crc: crc32c(room.subarray(0, bytesRead)) });
    }
    return pieces;
  } finally {
    buffers.giveBack(room);
    await handle.close();
  }
}

/** The checksums of a cached file. A disk that rots changes neither its size nor its time of modification. */
export class Checksums {
  readonly pieces: Piece[];
  hasFailed = false;
  readonly #path: string;
  readonly #checks = new Map<Piece, { readonly at: number; readonly done?: Promise<void> }>();

  constructor(path: string, pieces: readonly Piece[]) {
    this.#path = path;
    this.pieces = [...pieces];
  }

  /** Sums ranges that have just been written, or the whole file if there are none. */
  async add(ranges: readonly ByteRange[]): Promise<void> {
    const written = ranges.length > 0 ? ranges : [{ start: 0, end: (await stat(this.#path)).size }];
    const pieces = written.flatMap((range) => cutInto(range, PIECE_BYTES));
    for (const piece of await piecesOf(this.#path, pieces)) {
      this.pieces.push(piece);
      this.#checks.set(piece, { at: performance.now() });
    }
  }

  /** Checks the pieces of some ranges, or of the whole file if there are none. The outcome is `hasFailed`. */
  async check(ranges: readonly ByteRange[]): Promise<void> {
    const at = performance.now();
    const wanted = this.pieces.filter(
      (piece) => ranges.length === 0 || ranges.some(({ start, end }) => start < piece.end && piece.start < end),
    );
    const due = wanted.filter((piece) => at - (this.#checks.get(piece)?.at ?? Number.NEGATIVE_INFINITY) > TRUSTED_MS);
    const done = due.length > 0 ? this.#compare(due) : undefined;
    if (done) for (const piece of due) this.#checks.set(piece, { at, done });
    await Promise.all(wanted.map((piece) => this.#checks.get(piece)?.done));
  }

  async #compare(pieces: readonly Piece[]): Promise<void> {
    const found = await piecesOf(this.#path, pieces).catch(() => []);
    if (pieces.some(({ crc }, index) => crc !== found[index]?.crc)) this.hasFailed = true;
  }
}
