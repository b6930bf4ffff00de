/** Reads bits, the highest of each byte first. */
export class BitReader {
  /** In bits. */
  position = 0;
  view: DataView = new DataView(new ArrayBuffer(4));
  #length = 0;

  get bytesLeft(): number {
    return this.#length - (this.position >>> 3);
  }

  /** Drops the bytes that have been read, and adds these. */
  refill(chunks: readonly Uint8Array[]): void {
    const rest = new Uint8Array(this.view.buffer, this.view.byteOffset + (this.position >>> 3), this.bytesLeft);
    const bytes = Buffer.concat([rest, ...chunks, new Uint8Array(4)]);
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.position &= 7;
    this.#length = bytes.length - 4;
  }

  /** The position that no read may pass. Four bytes can be loaded from any position up to it. */
  get end(): number {
    return 8 * this.#length;
  }

  /** Up to 24 bits. */
  read(count: number): number {
    const { position } = this;
    if (position + count > this.end) throw new Error('unexpected end');
    this.position += count;
    return (this.view.getInt32(position >>> 3) << (position & 7)) >>> (32 - count);
  }

  readInt32(): number {
    return (this.read(16) << 16) | this.read(16);
  }

  skipToByte(): void {
    this.position += -this.position & 7;
  }
}
