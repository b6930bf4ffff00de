import type { ByteRange } from '../../storage/storage.ts';
import type { Footer, RawChunk } from './footer.ts';

/** Old versions of parquet-mr left a dictionary page's header out of its chunk's length. */
const CHUNK_SLACK_BYTES = 100;

/** Where the parts of a file lie. A declared length may be short or absent, but no part runs into the next. */
export class Extents {
  readonly #starts: Float64Array;
  readonly #footerStart: number;

  constructor(footer: Footer) {
    const starts: number[] = [];
    for (const { chunks } of footer.groups)
      for (const { start, bloomStart } of chunks) starts.push(start, bloomStart ?? start);
    this.#starts = new Float64Array(starts).sort();
    this.#footerStart = footer.start;
  }

  ofChunk({ start, length }: RawChunk): ByteRange {
    const end = start + length;
    return { start, end: Math.max(end, Math.min(end + CHUNK_SLACK_BYTES, this.#nextStart(start))) };
  }

  ofBloomFilter({ bloomStart: start, bloomLength }: RawChunk): ByteRange | undefined {
    if (start === undefined || start >= this.#footerStart) return undefined;
    return { start, end: Math.min(bloomLength ? start + bloomLength : this.#nextStart(start), this.#footerStart) };
  }

  #nextStart(offset: number): number {
    let low = 0;
    for (let high = this.#starts.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((this.#starts[middle] as number) <= offset) low = middle + 1;
      else high = middle;
    }
    return Math.min(this.#starts[low] ?? Infinity, this.#footerStart);
  }
}
