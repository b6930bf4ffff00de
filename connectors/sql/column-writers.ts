import { Binary, type Data, Field, Float64, List, makeData, Utf8 } from 'apache-arrow';
import type { Cell, Decoding } from './dialect.ts';

/** Up to this length, copying ASCII in JavaScript beats a call into the runtime. */
const SHORT_TEXT = 40;

/** Thrown for a value that the column's kernel type cannot hold. */
export class MisfitValue extends Error {}

function enlarged<T extends Uint8Array | Int32Array | Float64Array>(array: T, larger: T): T {
  larger.set(array);
  return larger;
}

/** Collects one column of one batch. Values are copied at once, so the driver's rows die young. */
export abstract class ColumnWriter {
  protected length = 0;
  #nullCount = 0;
  #validity = new Uint8Array(128).fill(255);
  readonly #convert: Decoding['convert'];

  constructor(convert: Decoding['convert']) {
    this.#convert = convert;
  }

  /** Gives the number of bytes that the value took. */
  add(cell: Cell): number {
    const { length } = this;
    if (length === this.#validity.length * 8) {
      this.#validity = enlarged(this.#validity, new Uint8Array(length / 2).fill(255));
      this.grow(length * 4);
    }
    const value = this.#convert && typeof cell === 'string' ? this.#convert(cell) : cell;
    if (value === undefined) throw new MisfitValue(String(cell));
    if (value === null) {
      (this.#validity[length >> 3] as number) &= ~(1 << (length & 7));
      this.#nullCount++;
    }
    const bytes = this.write(value);
    this.length++;
    return bytes;
  }

  abstract finish(): Data;
  protected abstract write(value: Cell): number;
  /** Writers start with room for 1,024 values. */
  protected abstract grow(values: number): void;

  protected get shape(): { length: number; nullCount: number; nullBitmap: Uint8Array } {
    return { length: this.length, nullCount: this.#nullCount, nullBitmap: this.#validity };
  }
}

abstract class OffsetWriter extends ColumnWriter {
  protected offsets = new Int32Array(1025);

  protected grow(values: number): void {
    this.offsets = enlarged(this.offsets, new Int32Array(values + 1));
  }
}

export class NumberWriter extends ColumnWriter {
  #values = new Float64Array(1024);

  finish(): Data {
    return makeData({ ...this.shape, type: new Float64(), data: this.#values });
  }

  protected write(value: Cell): number {
    this.#values[this.length] = Number(value);
    return 8;
  }

  protected grow(values: number): void {
    this.#values = enlarged(this.#values, new Float64Array(values));
  }
}

export class BytesWriter extends OffsetWriter {
  readonly #isText: boolean;
  #bytes = Buffer.allocUnsafeSlow(16_384);
  #end = 0;

  constructor({ arrow, convert }: Decoding) {
    super(convert);
    this.#isText = arrow === 'text';
  }

  finish(): Data {
    const buffers = { ...this.shape, valueOffsets: this.offsets, data: this.#bytes };
    return this.#isText ? makeData({ ...buffers, type: new Utf8() }) : makeData({ ...buffers, type: new Binary() });
  }

  protected write(value: Cell): number {
    const start = this.#end;
    if (typeof value === 'string') this.#writeText(value);
    else if (typeof value === 'number') this.#writeText(String(value));
    else if (value instanceof Uint8Array) {
      this.#reserve(value.length).set(value, start);
      this.#end += value.length;
    } else if (value !== null) throw new MisfitValue('an array of more dimensions');
    this.offsets[this.length + 1] = this.#end;
    return this.#end - start;
  }

  #writeText(text: string): void {
    const { length } = text;
    const start = this.#end;
    if (length <= SHORT_TEXT) {
      const bytes = this.#reserve(length);
      let seenBits = 0;
      for (let index = 0; index < length; index++) {
        const code = text.charCodeAt(index);
        bytes[start + index] = code;
        seenBits |= code;
      }
      if (seenBits < 128) {
        this.#end += length;
        return;
      }
    }
    this.#end += this.#reserve(3 * length).write(text, start);
  }

  #reserve(bytes: number): Buffer {
    const needed = this.#end + bytes;
    if (needed > this.#bytes.length) {
      this.#bytes = enlarged(this.#bytes, Buffer.allocUnsafeSlow(Math.max(needed, 4 * this.#bytes.length)));
    }
    return this.#bytes;
  }
}

export class ListWriter extends OffsetWriter {
  readonly #items: ColumnWriter;
  #itemCount = 0;

  constructor(items: ColumnWriter, parse: Decoding['convert']) {
    super(parse);
    this.#items = items;
  }

  finish(): Data {
    const child = this.#items.finish();
    const type = new List(new Field('item', child.type, true));
    return makeData({ ...this.shape, type, valueOffsets: this.offsets, child });
  }

  protected write(value: Cell): number {
    if (value !== null && !Array.isArray(value)) throw new MisfitValue('an array of fewer dimensions');
    let bytes = 0;
    for (const item of value ?? []) bytes += 4 + this.#items.add(item);
    this.#itemCount += value?.length ?? 0;
    this.offsets[this.length + 1] = this.#itemCount;
    return bytes;
  }
}
