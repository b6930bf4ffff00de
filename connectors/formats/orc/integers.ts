import { IntegerRuns } from './integer-runs.ts';
import type { Stream } from './stream.ts';

export const outOfRange = (): Error => new Error('a number is out of range');

/** A stream of integers, read in any portions. */
export class Integers {
  readonly #runs: IntegerRuns;
  #count = 0;
  #used = 0;

  constructor(stream: Stream, version: 1 | 2, isSigned: boolean) {
    this.#runs = new IntegerRuns(stream, version, isSigned);
  }

  /** Throws on a value that 32 bits with a sign do not hold. */
  read32(target: Int32Array, count: number): void {
    const runs = this.#runs;
    const { low, high } = runs;
    for (let filled = 0; filled < count; ) {
      const start = this.#take(count - filled);
      const end = this.#used;
      for (let at = start; runs.isWide && at < end; at++)
        if (high[at] !== (low[at] as number) >> 31) throw outOfRange();
      if (end - start === low.length) {
        target.set(low, filled);
        filled += low.length;
      } else for (let at = start; at < end; at++) target[filled++] = low[at] as number;
    }
  }

  /** Writes two words for each value, the low one first. */
  read64(target: Int32Array, count: number): void {
    const runs = this.#runs;
    const { low, high } = runs;
    for (let filled = 0; filled < 2 * count; ) {
      const start = this.#take(count - (filled >> 1));
      const end = this.#used;
      const { isWide } = runs;
      for (let at = start; at < end; at++, filled += 2) {
        const value = low[at] as number;
        target[filled] = value;
        target[filled + 1] = isWide ? (high[at] as number) : value >> 31;
      }
    }
  }

  /** Uses up to so many values of one run, and gives the place of the first. */
  #take(wanted: number): number {
    if (this.#used === this.#count) {
      this.#count = this.#runs.next();
      this.#used = 0;
    }
    const start = this.#used;
    this.#used = Math.min(this.#count, start + wanted);
    return start;
  }
}
