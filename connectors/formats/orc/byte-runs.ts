import type { Stream } from './stream.ts';

const MIN_REPEAT = 3;

/** ORC's run-length encoding of bytes. */
export class Bytes {
  readonly #stream: Stream;
  /** Of the current run. */
  #left = 0;
  /** -1 in a run of literals. */
  #repeated = -1;

  constructor(stream: Stream) {
    this.#stream = stream;
  }

  /** Fills the target. */
  read(target: Uint8Array): void {
    const stream = this.#stream;
    for (let filled = 0; filled < target.length; ) {
      stream.prepare();
      const { bytes } = stream;
      let { at } = stream;
      if (this.#left === 0) {
        const header = bytes[at++] as number;
        this.#left = header < 128 ? header + MIN_REPEAT : 256 - header;
        this.#repeated = header < 128 ? (bytes[at++] as number) : -1;
      }
      const end = Math.min(target.length, filled + this.#left);
      const repeated = this.#repeated;
      this.#left -= end - filled;
      if (repeated < 0) while (filled < end) target[filled++] = bytes[at++] as number;
      else while (filled < end) target[filled++] = repeated;
      stream.advance(at);
    }
  }
}

/** Runs of bytes that hold eight values each, from the highest bit down. */
export class Booleans {
  readonly #bytes: Bytes;
  #packed = new Uint8Array(1);
  /** How many bits of the first packed byte have been given. */
  #used = 8;

  constructor(stream: Stream) {
    this.#bytes = new Bytes(stream);
  }

  /** Sets the first `count` flags to 0 or 1, and gives how many are 1. */
  read(flags: Uint8Array, count: number): number {
    const first = this.#used;
    const length = Math.ceil((first + count) / 8);
    if (this.#packed.length < length) {
      const [held = 0] = this.#packed;
      this.#packed = new Uint8Array(2 * length);
      this.#packed[0] = held;
    }
    const packed = this.#packed;
    this.#bytes.read(packed.subarray(1, length));
    let ones = 0;
    for (let row = 0, bit = first; row < count; row++, bit++) {
      const flag = ((packed[bit >> 3] as number) >> (7 - (bit & 7))) & 1;
      flags[row] = flag;
      ones += flag;
    }
    packed[0] = packed[length - 1] as number;
    this.#used = first + count - 8 * (length - 1);
    return ones;
  }
}
