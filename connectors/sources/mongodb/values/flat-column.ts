import * as arrow from 'apache-arrow';
import { ColumnBuilder } from '../../../column-builder.ts';
import { areUtf8 } from '../../../formats/utf8-values.ts';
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

const ARROW_TYPES: Partial<Record<FieldType['kind'], arrow.DataType>> = {
  int64: new arrow.Int64(),
  float64: new arrow.Float64(),
  boolean: new arrow.Bool(),
  timestamp: new arrow.TimestampMicrosecond(),
  text: new arrow.Utf8(),
};

export const FLAT_KINDS = Object.keys(ARROW_TYPES);

/** As far as a JavaScript `Date` goes. */
const MAX_MILLISECONDS = 8_640_000_000_000_000n;
const OBJECT_ID_BYTES = 12;
const HEX_DIGITS = Buffer.from('0123456789abcdef');

const hexDigits = Buffer.alloc(2 * OBJECT_ID_BYTES);
const microseconds = new BigInt64Array(1);
const microsecondWords = new Int32Array(microseconds.buffer);

/** One Arrow column, filled from BSON values in the order of their rows. A row that gets none is NULL. */
export class FlatColumn {
  readonly #kind: FieldType['kind'];
  readonly #rows: number;
  readonly #builder: ColumnBuilder;

  constructor(kind: FieldType['kind'], rows: number) {
    this.#kind = kind;
    this.#rows = rows;
    this.#builder = new ColumnBuilder(ARROW_TYPES[kind] as arrow.DataType, rows);
  }

  /** Takes the value between two offsets. False if the row already has one, or if it needs converting or checking. */
  take(row: number, type: number, bytes: Buffer, start: number, end: number): boolean {
    const builder = this.#builder;
    if (builder.length > row) return false;
    this.#fillTo(type === ELEMENT.null ? row + 1 : row);
    if (type === ELEMENT.null) return true;
    switch (this.#kind) {
      case 'int64': {
        if (type !== ELEMENT.int && type !== ELEMENT.long) return false;
        const low = bytes.readInt32LE(start);
        builder.addInt64(low, type === ELEMENT.int ? low >> 31 : bytes.readInt32LE(start + 4));
        return true;
      }
      case 'float64':
        if (type !== ELEMENT.int && type !== ELEMENT.double) return false;
        builder.addDouble(type === ELEMENT.int ? bytes.readInt32LE(start) : bytes.readDoubleLE(start));
        return true;
      case 'boolean':
        builder.addBoolean(bytes[start] === 1);
        return type === ELEMENT.bool && (bytes[start] as number) <= 1;
      case 'timestamp':
        return type === ELEMENT.date && this.#takeDate(bytes.readBigInt64LE(start));
      default:
        if (type === ELEMENT.objectId) return this.#takeObjectId(bytes, start);
        return type === ELEMENT.string && bytes[end - 1] === 0 && this.#takeText(bytes, start + 4, end - 1);
    }
  }

  /** Undefined if the column's text is not UTF-8. */
  finish(): arrow.Data | undefined {
    this.#fillTo(this.#rows);
    const data = this.#builder.finish();
    return this.#kind !== 'text' || areUtf8(data.values, data.valueOffsets) ? data : undefined;
  }

  #fillTo(rows: number): void {
    while (this.#builder.length < rows) this.#builder.addNull();
  }

  #takeDate(milliseconds: bigint): boolean {
    microseconds[0] = milliseconds * 1000n;
    this.#builder.addInt64(microsecondWords[0] as number, microsecondWords[1] as number);
    return milliseconds >= -MAX_MILLISECONDS && milliseconds <= MAX_MILLISECONDS;
  }

  #takeText(bytes: Buffer, start: number, end: number): boolean {
    if (end < start) return false;
    this.#builder.append(bytes, start, end);
    this.#builder.endBytes();
    return true;
  }

  #takeObjectId(bytes: Buffer, start: number): boolean {
    for (let index = 0; index < OBJECT_ID_BYTES; index++) {
      const byte = bytes[start + index] as number;
      hexDigits[2 * index] = HEX_DIGITS[byte >> 4] as number;
      hexDigits[2 * index + 1] = HEX_DIGITS[byte & 15] as number;
    }
    return this.#takeText(hexDigits, 0, hexDigits.length);
  }
}
