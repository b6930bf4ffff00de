/** Reads what Hadoop's `Writable`s write. Reading past the end throws. */
export class Cursor {
  at = 0;
  readonly #bytes: Buffer;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  get left(): number {
    return this.#bytes.length - this.at;
  }

  take(length: number): Buffer {
    const start = this.#skip(length);
    return this.#bytes.subarray(start, this.at);
  }

  byte(): number {
    return this.#bytes.readInt8(this.#skip(1));
  }

  int(): number {
    return this.#bytes.readInt32BE(this.#skip(4));
  }

  /** A `VInt` that is not negative: the number itself, or how many bytes of it follow. */
  length(): number {
    const first = this.byte();
    if (first >= 0) return first;
    const size = -112 - first;
    if (size < 1 || size > 4) throw new Error('a length is out of range');
    return this.#bytes.readUIntBE(this.#skip(size), size);
  }

  text(): string {
    return this.take(this.length()).toString();
  }

  #skip(length: number): number {
    if (length < 0 || length > this.left) throw new Error('unexpected end');
    this.at += length;
    return this.at - length;
  }
}
