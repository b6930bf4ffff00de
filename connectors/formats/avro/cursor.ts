import { isUtf8 } from 'node:buffer';

/** Thrown at the end of the bytes. In a header, the error means that more bytes must be fetched. */
export class OutOfBytes extends Error {
  constructor() {
    super('the data ends in the middle of a value');
  }
}

/** Items that take no bytes, such as nulls, could otherwise make a few bytes stand for endless work. */
const MAX_EMPTY_ITEMS = 1_000_000;

/** Reads Avro's binary encoding, and throws a plain `Error` at anything invalid. */
export class Cursor {
  readonly bytes: Buffer;
  position = 0;
  #itemsLeft: number;

  constructor(bytes: Uint8Array) {
    this.bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    // An item's first byte can also begin the arrays within it, so items never outnumber bytes by much.
    this.#itemsLeft = 2 * bytes.length + MAX_EMPTY_ITEMS;
  }

  /** Moves past some bytes, and gives their start. */
  skip(length: number): number {
    const start = this.position;
    if (length > this.bytes.length - start) throw new OutOfBytes();
    this.position += length;
    return start;
  }

  byte(): number {
    const byte = this.bytes[this.position++];
    if (byte === undefined) throw new OutOfBytes();
    return byte;
  }

  /** A number if it fits in 49 bits, which is far quicker than a bigint. */
  long(): number | bigint {
    let zigzag = 0;
    for (let weight = 1; weight < 2 ** 49; weight *= 128) {
      const byte = this.byte();
      zigzag += (byte & 127) * weight;
      if (byte < 128) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }
    let wide = BigInt(zigzag);
    for (let shift = 49n; shift < 70n; shift += 7n) {
      const byte = this.byte();
      wide |= BigInt(byte & 127) << shift;
      if (byte < 128 && wide >> 64n === 0n) return (wide >> 1n) ^ -(wide & 1n);
    }
    throw new Error('a long has more than 64 bits');
  }

  int(): number {
    const value = this.long();
    if (typeof value !== 'number' || (value | 0) !== value) throw new Error('an int has more than 32 bits');
    return value;
  }

  size(): number {
    const value = Number(this.long());
    if (value < 0) throw new Error('a length is negative');
    return value;
  }

  /** The item that an index picks: a union's branch or an enum's symbol. */
  pick<T>(items: readonly T[]): T {
    const item = items[this.int()];
    if (item === undefined) throw new Error('a union or an enum has no such member');
    return item;
  }

  fixed(length: number): Buffer {
    return this.bytes.subarray(this.skip(length), this.position);
  }

  string(): string {
    const start = this.skip(this.size());
    const text = this.bytes.toString('utf8', start, this.position);
    if (text.includes('\uFFFD') && !isUtf8(this.bytes.subarray(start, this.position))) {
      throw new Error('a string is not UTF-8');
    }
    return text;
  }

  claimItems(count: number): void {
    this.#itemsLeft -= count;
    if (this.#itemsLeft < 0) throw new Error('there are more items than the data can hold');
  }

  /** Calls back for each item of an array or a map. */
  eachItem(readItem: () => void): void {
    for (let count = Number(this.long()); count !== 0; count = Number(this.long())) {
      // A negative count is followed by the items' size in bytes.
      if (count < 0) this.size();
      this.claimItems(Math.abs(count));
      for (let left = Math.abs(count); left > 0; left--) readItem();
    }
  }
}
