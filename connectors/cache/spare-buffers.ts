/** Buffers that are used again, since V8 collects its whole heap for every 64 MB of new ones. */
export class SpareBuffers {
  readonly #spare: Array<WeakRef<Buffer>> = [];
  readonly #bytes: number;

  constructor(bytes: number) {
    this.#bytes = bytes;
  }

  take(): Buffer {
    while (this.#spare.length > 0) {
      const buffer = this.#spare.pop()?.deref();
      if (buffer) return buffer;
    }
    return Buffer.allocUnsafeSlow(this.#bytes);
  }

  giveBack(buffer: Buffer): void {
    this.#spare.push(new WeakRef(buffer));
  }
}
