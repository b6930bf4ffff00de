import { type Data, DataType, type Int, makeData, type Utf8 } from 'apache-arrow';

/** Up to here a loop copies more quickly than a native call. */
const SHORT_BYTES = 32;

/**
 * Gathers one flat column as Arrow holds it, with no JavaScript value for a row. Its type is text, bytes, a boolean or
 * any of 64 bits. Text is not checked.
 */
export class ColumnBuilder {
  length = 0;
  /** Of its text or bytes. */
  byteLength = 0;
  protected bytes: Buffer = Buffer.alloc(0);
  /** Two words for each number, or the offsets of texts. */
  protected words = new Int32Array(0);
  readonly #type: DataType;
  readonly #hasOffsets: boolean;
  #doubles = new Float64Array(0);
  #validity = new Uint8Array(0);
  #nullCount = 0;

  /** It grows beyond `rows` if it must. */
  constructor(type: DataType, rows: number) {
    this.#type = type;
    this.#hasOffsets = DataType.isUtf8(type) || DataType.isBinary(type);
    this.#reserve(rows);
  }

  addNull(): void {
    const row = this.#nextRow();
    (this.#validity[row >> 3] as number) &= ~(1 << (row & 7));
    this.#nullCount++;
    if (this.#hasOffsets) this.words[row + 1] = this.byteLength;
  }

  addInt64(low: number, high: number): void {
    const row = this.#nextRow();
    this.words[2 * row] = low;
    this.words[2 * row + 1] = high;
  }

  addDouble(value: number): void {
    const row = this.#nextRow();
    this.#doubles[row] = value;
  }

  addBoolean(value: boolean): void {
    const row = this.#nextRow();
    if (value) (this.words[row >> 5] as number) |= 1 << (row & 31);
  }

  /** Adds to the value that the next `endBytes` ends. */
  append(source: Uint8Array, start: number, end: number): void {
    const at = this.#makeRoom(end - start);
    this.byteLength += end - start;
    const { bytes } = this;
    if (end - start > SHORT_BYTES) bytes.set(source.subarray(start, end), at);
    else for (let from = start, to = at; from < end; from++) bytes[to++] = source[from] as number;
  }

  addText(text: string): void {
    const at = this.#makeRoom(3 * text.length);
    const { bytes } = this;
    let copied = 0;
    if (text.length <= SHORT_BYTES) {
      for (; copied < text.length && text.charCodeAt(copied) < 0x80; copied++)
        bytes[at + copied] = text.charCodeAt(copied);
    }
    this.byteLength += copied === text.length ? copied : bytes.write(text, at);
    this.endBytes();
  }

  endBytes(): void {
    const row = this.#nextRow();
    this.words[row + 1] = this.byteLength;
  }

  /** The column, in the builder's own memory. */
  finish(): Data {
    const { length, words } = this;
    const common = { length, nullCount: this.#nullCount, nullBitmap: this.#validity };
    if (!this.#hasOffsets) return makeData({ ...common, type: this.#type as Int, data: new Uint8Array(words.buffer) });
    const [valueOffsets, data] = [words.subarray(0, length + 1), this.bytes.subarray(0, this.byteLength)];
    return makeData({ ...common, type: this.#type as Utf8, valueOffsets, data });
  }

  /** Gives where the next bytes go. */
  #makeRoom(length: number): number {
    const needed = this.byteLength + length;
    if (needed > this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(2 * needed, 12 * this.#doubles.length));
      this.bytes.copy(larger);
      this.bytes = larger;
    }
    return this.byteLength;
  }

  #nextRow(): number {
    if (this.length === this.#doubles.length) this.#reserve(2 * this.length);
    return this.length++;
  }

  #reserve(rows: number): void {
    const [words, validity] = [new Int32Array(2 * rows + 2), new Uint8Array((rows >> 3) + 16).fill(0xff)];
    words.set(this.words);
    validity.set(this.#validity);
    [this.words, this.#doubles, this.#validity] = [words, new Float64Array(words.buffer), validity];
  }
}
