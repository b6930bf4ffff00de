import { isUtf8 } from 'node:buffer';
import * as arrow from 'apache-arrow';
import { LineFault } from './syntax.ts';

/** One column's values in a block of lines, gathered as Arrow holds them, so that no string is made of any. */
export class TextColumn {
  readonly #emptyIsNull: boolean;
  #bytes = new Uint8Array(1024);
  #length = 0;
  #offsets = new Int32Array(1024);
  #validity = new Uint8Array(128);
  #rows = 0;
  #nulls = 0;

  constructor(emptyIsNull: boolean) {
    this.#emptyIsNull = emptyIsNull;
  }

  /** Adds to the value that the next `endValue` ends. */
  append(source: Uint8Array, start: number, end: number): void {
    if (this.#length + end - start > this.#bytes.length) {
      this.#bytes = grown(this.#bytes, new Uint8Array(2 * (this.#length + end - start)));
    }
    const bytes = this.#bytes;
    let length = this.#length;
    for (let at = start; at < end; at++) bytes[length++] = source[at] as number;
    this.#length = length;
  }

  /** Takes back the value that is being gathered, if it is this one. */
  drop(value: Buffer): boolean {
    const start = this.#offsets[this.#rows] as number;
    if (this.#length - start !== value.length || !value.equals(this.#bytes.subarray(start, this.#length))) return false;
    this.#length = start;
    return true;
  }

  endValue(isNull = false): void {
    const row = this.#rows++;
    if (this.#rows === this.#offsets.length) {
      this.#offsets = grown(this.#offsets, new Int32Array(2 * this.#rows));
      this.#validity = grown(this.#validity, new Uint8Array(this.#rows / 4));
    }
    this.#offsets[row + 1] = this.#length;
    if (isNull || (this.#emptyIsNull && this.#offsets[row] === this.#length)) this.#nulls++;
    else (this.#validity[row >> 3] as number) |= 1 << (row & 7);
  }

  toData(name: string): arrow.Data<arrow.Utf8> {
    const data = this.#bytes.subarray(0, this.#length);
    const valueOffsets = this.#offsets.subarray(0, this.#rows + 1);
    // Two broken values could make one whole character.
    const isCut = (offset: number): boolean => ((data[offset] ?? 0) & 0xc0) === 0x80;
    if (!isUtf8(data) || valueOffsets.some(isCut))
      throw new LineFault(`column '${name}' has bytes that are not valid UTF-8`);
    const validity = { nullCount: this.#nulls, nullBitmap: this.#nulls > 0 ? this.#validity : null };
    return arrow.makeData({ type: new arrow.Utf8(), length: this.#rows, ...validity, valueOffsets, data });
  }
}

function grown<T extends Uint8Array | Int32Array>(old: T, larger: T): T {
  larger.set(old);
  return larger;
}
