import { isUtf8 } from 'node:buffer';
import * as arrow from 'apache-arrow';
import type { FieldType } from '../schema/field.ts';

/** Element types, from the BSON specification. */
export const ELEMENT = {
  double: 1,
  string: 2,
  object: 3,
  binData: 5,
  objectId: 7,
  bool: 8,
  date: 9,
  null: 10,
  int: 16,
  long: 18,
} as const;

export const FLAT_KINDS: ReadonlyArray<FieldType['kind']> = ['int64', 'float64', 'boolean', 'timestamp', 'text'];

/** As far as a JavaScript `Date` goes. */
const MAX_MILLISECONDS = 8_640_000_000_000_000n;
const OBJECT_ID_BYTES = 12;
const HEX_DIGITS = Buffer.from('0123456789abcdef');
/** Up to here a loop is quicker than a native call. */
const SHORT_TEXT_BYTES = 64;

const bitmap = (rows: number): Uint8Array => new Uint8Array(Math.ceil(rows / 64) * 8);

function setBit(bits: Uint8Array, row: number): void {
  (bits[row >> 3] as number) |= 1 << (row & 7);
}

/** One Arrow column, filled from BSON values in the order of their rows. A row that gets none is NULL. */
export class FlatColumn {
  readonly #kind: FieldType['kind'];
  readonly #rows: number;
  readonly #present: Uint8Array;
  readonly #words: Int32Array;
  readonly #doubles: Float64Array;
  readonly #longs: BigInt64Array;
  readonly #bits: Uint8Array;
  #text = Buffer.alloc(0);
  #textBytes = 0;
  #presentCount = 0;
  #lastRow = -1;

  constructor(kind: FieldType['kind'], rows: number) {
    this.#kind = kind;
    this.#rows = rows;
    this.#present = bitmap(rows);
    // Views of one buffer, of which each kind uses its own. Text keeps its offsets there.
    const values = new ArrayBuffer(8 * (rows + 1));
    this.#words = new Int32Array(values);
    this.#doubles = new Float64Array(values, 0, rows);
    this.#longs = new BigInt64Array(values, 0, rows);
    this.#bits = new Uint8Array(values);
  }

  /** Takes the value between two offsets. False if the row already has one, or if it needs converting or checking. */
  take(row: number, type: number, bytes: Buffer, start: number, end: number): boolean {
    if (row === this.#lastRow) return false;
    this.#lastRow = row;
    if (type === ELEMENT.null) return true;
    setBit(this.#present, row);
    this.#presentCount++;
    switch (this.#kind) {
      case 'int64':
        if (type !== ELEMENT.int && type !== ELEMENT.long) return false;
        this.#words[2 * row] = bytes.readInt32LE(start);
        this.#words[2 * row + 1] = type === ELEMENT.int ? bytes.readInt32LE(start) >> 31 : bytes.readInt32LE(start + 4);
        return true;
      case 'float64':
        if (type !== ELEMENT.int && type !== ELEMENT.double) return false;
        this.#doubles[row] = type === ELEMENT.int ? bytes.readInt32LE(start) : bytes.readDoubleLE(start);
        return true;
      case 'boolean':
        if (bytes[start] === 1) setBit(this.#bits, row);
        return type === ELEMENT.bool && (bytes[start] as number) <= 1;
      case 'timestamp':
        return type === ELEMENT.date && this.#takeDate(row, bytes.readBigInt64LE(start));
      default:
        if (type === ELEMENT.objectId) return this.#takeObjectId(row, bytes, start);
        return type === ELEMENT.string && bytes[end - 1] === 0 && this.#takeText(row, bytes, start + 4, end - 1);
    }
  }

  /** Undefined if its text is not UTF-8. */
  finish(): arrow.Data | undefined {
    const length = this.#rows;
    const common = { length, nullCount: length - this.#presentCount, nullBitmap: this.#present };
    switch (this.#kind) {
      case 'int64':
        return arrow.makeData({ ...common, type: new arrow.Int64(), data: this.#longs });
      case 'float64':
        return arrow.makeData({ ...common, type: new arrow.Float64(), data: this.#doubles });
      case 'boolean':
        return arrow.makeData({ ...common, type: new arrow.Bool(), data: this.#bits });
      case 'timestamp':
        return arrow.makeData({ ...common, type: new arrow.TimestampMicrosecond(), data: this.#longs });
      default: {
        const [valueOffsets, data] = [this.#words.subarray(0, length + 1), this.#text.subarray(0, this.#textBytes)];
        // NULLs have no offset yet.
        for (let row = 1; row <= length; row++) valueOffsets[row] ||= valueOffsets[row - 1] as number;
        return isUtf8(data) ? arrow.makeData({ ...common, type: new arrow.Utf8(), valueOffsets, data }) : undefined;
      }
    }
  }

  #takeDate(row: number, milliseconds: bigint): boolean {
    this.#longs[row] = milliseconds * 1000n;
    return milliseconds >= -MAX_MILLISECONDS && milliseconds <= MAX_MILLISECONDS;
  }

  #takeText(row: number, bytes: Buffer, start: number, end: number): boolean {
    // It would pass for the rest of a character that the text before it leaves open.
    if (end < start || ((bytes[start] as number) & 0xc0) === 0x80) return false;
    const at = this.#extendText(row, end - start);
    const text = this.#text;
    if (end - start > SHORT_TEXT_BYTES) bytes.copy(text, at, start, end);
    else for (let index = start; index < end; index++) text[at + index - start] = bytes[index] as number;
    return true;
  }

  #takeObjectId(row: number, bytes: Buffer, start: number): boolean {
    const at = this.#extendText(row, 2 * OBJECT_ID_BYTES);
    for (let index = 0; index < OBJECT_ID_BYTES; index++) {
      const byte = bytes[start + index] as number;
      this.#text[at + 2 * index] = HEX_DIGITS[byte >> 4] as number;
      this.#text[at + 2 * index + 1] = HEX_DIGITS[byte & 15] as number;
    }
    return true;
  }

  /** Gives where the row's text goes. */
  #extendText(row: number, length: number): number {
    const at = this.#textBytes;
    this.#textBytes += length;
    this.#words[row + 1] = this.#textBytes;
    if (this.#textBytes > this.#text.length)
      this.#text = Buffer.concat([this.#text], Math.max(2 * this.#textBytes, 16 * this.#rows));
    return at;
  }
}
