/** Takes exact numbers of bytes from chunks of any size. */
export class ByteQueue {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #held: Buffer = Buffer.alloc(0);

  constructor(input: AsyncIterable<Uint8Array>) {
    this.#chunks = input[Symbol.asyncIterator]();
  }

  /** The next bytes, as far as they have come. */
  get held(): Buffer {
    return this.#held;
  }

  async has(length: number): Promise<boolean> {
    const parts: Uint8Array[] = [this.#held];
    for (let total = this.#held.length; total < length; ) {
      const { done, value } = await this.#chunks.next();
      if (done) break;
      parts.push(Buffer.from(value));
      total += value.length;
    }
    if (parts.length > 1) this.#held = Buffer.concat(parts);
    return this.#held.length >= length;
  }

  async take(length: number): Promise<Buffer> {
    if (!(await this.has(length))) throw new Error('unexpected end');
    return this.skip(length);
  }

  /** As `take`, for bytes that are held. */
  skip(length: number): Buffer {
    const taken = this.#held.subarray(0, length);
    this.#held = this.#held.subarray(length);
    return taken;
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}
