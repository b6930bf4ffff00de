/** More than any run of integers takes. */
export const LOOKAHEAD_BYTES = 4400;

const NOTHING = new Uint8Array(LOOKAHEAD_BYTES);

export const streamEnded = (): Error => new Error('a stream ends early');

/**
 * A window on a stream's unpacked bytes. After `prepare`, a decoder may read `LOOKAHEAD_BYTES` from `at` with no check,
 * though what lies past the stream's end is arbitrary. `advance` then finds out whether it used any of that.
 */
export class Stream {
  bytes: Uint8Array = NOTHING;
  view: DataView = new DataView(NOTHING.buffer);
  at = 0;
  #end = 0;
  #chunks: Iterator<Uint8Array, void> | undefined;

  constructor(chunks: Iterator<Uint8Array, void> | undefined) {
    this.#chunks = chunks;
  }

  prepare(): void {
    while (this.#end - this.at < LOOKAHEAD_BYTES && this.#chunks) this.#addChunk(this.#chunks);
  }

  advance(to: number): void {
    if (to > this.#end) throw streamEnded();
    this.at = to;
  }

  /** Fills the target with the next bytes. */
  copyTo(target: Uint8Array): void {
    for (let filled = 0; filled < target.length; ) {
      this.prepare();
      const length = Math.min(target.length - filled, this.#end - this.at);
      if (length === 0) throw streamEnded();
      target.set(this.bytes.subarray(this.at, this.at + length), filled);
      this.at += length;
      filled += length;
    }
  }

  #addChunk(chunks: Iterator<Uint8Array, void>): void {
    const { done, value: chunk } = chunks.next();
    if (done) {
      this.#chunks = undefined;
      return;
    }
    const rest = this.bytes.subarray(this.at, this.#end);
    const end = rest.length + chunk.length;
    if (end + LOOKAHEAD_BYTES > this.bytes.length) {
      this.bytes = new Uint8Array(chunk.length + 2 * LOOKAHEAD_BYTES);
      this.view = new DataView(this.bytes.buffer);
    }
    this.bytes.set(rest);
    this.bytes.set(chunk, rest.length);
    this.at = 0;
    this.#end = end;
  }
}
