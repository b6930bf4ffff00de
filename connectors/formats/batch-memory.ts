/** The kernel may read a little past a bitmap's end. */
const SLACK_BYTES = 16;

/** Memory that serves batch after batch. Fresh memory must be mapped, and makes V8 collect its whole heap again and again. */
export class BatchMemory {
  readonly #spare: Buffer[] = [];
  #slab: Buffer | undefined;
  #used = 0;
  #batchBytes = 0;

  /** Bytes of any content for the batch that is being made. They start at a multiple of 8. */
  take(length: number): Buffer {
    const bytes = 8 * Math.ceil(length / 8) + SLACK_BYTES;
    this.#batchBytes += bytes;
    this.#slab ??= this.#spare.pop();
    if (!this.#slab || this.#used + bytes > this.#slab.length) {
      // Only a batch's last slab is used again, so it has room for a whole batch.
      this.#slab = Buffer.allocUnsafeSlow(Math.ceil(1.25 * this.#batchBytes));
      this.#used = 0;
    }
    this.#used += bytes;
    return this.#slab.subarray(this.#used - bytes, this.#used - bytes + length);
  }

  /** Gives what to call once nothing reads the batch's bytes any more. */
  endBatch(): () => void {
    const slab = this.#slab;
    [this.#slab, this.#used, this.#batchBytes] = [undefined, 0, 0];
    return () => slab && this.#spare.push(slab);
  }
}
