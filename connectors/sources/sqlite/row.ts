/** A value's serial type tells its kind and its length. From 12 on, even ones are bytes and odd ones are text. */
export const [NULL, INT64, REAL, ZERO, ONE, EMPTY_BLOB, EMPTY_TEXT] = [0, 6, 7, 8, 9, 12, 13];
const LENGTHS = Uint8Array.of(0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0);

export const lengthOf = (type: number): number =>
  type < EMPTY_BLOB ? (LENGTHS[type] as number) : (type - EMPTY_BLOB) >> 1;
export const isText = (type: number): boolean => type >= EMPTY_TEXT && (type & 1) === 1;

/** A value as a record holds it. */
export interface Stored {
  readonly type: number;
  readonly bytes: Buffer;
}

/** The low 32 bits of an integer. */
export function lowWord(type: number, bytes: Buffer, at: number): number {
  if (type >= ZERO) return type - ZERO;
  let word = ((bytes[at] as number) << 24) >> 24;
  for (let next = at + 1, end = at + lengthOf(type); next < end; next++) word = (word << 8) | (bytes[next] as number);
  return word;
}

export function highWord(type: number, bytes: Buffer, at: number, low: number): number {
  return type === INT64 ? bytes.readInt32BE(at) : type === INT64 - 1 ? bytes.readInt16BE(at) : low >> 31;
}

/** Exact for a real, and for an integer of up to 53 bits. */
export function numberAt(type: number, bytes: Buffer, at: number): number {
  if (type === REAL) return bytes.readDoubleBE(at);
  const low = lowWord(type, bytes, at);
  return highWord(type, bytes, at, low) * 2 ** 32 + (low >>> 0);
}

/** The row that a walk has reached. One object serves all rows. */
export class Row {
  bytes: Buffer = Buffer.alloc(0);
  /** A row that is older than a column has no value for it. */
  count = 0;
  readonly types: Int32Array;
  readonly starts: Int32Array;
  rowidHigh = 0;
  rowidLow = 0;

  constructor(columnCount: number) {
    this.types = new Int32Array(columnCount);
    this.starts = new Int32Array(columnCount);
  }

  get rowid(): number {
    return this.rowidHigh * 2 ** 32 + (this.rowidLow >>> 0);
  }

  /** Reads a number of up to nine bytes, of which all but the ninth give seven bits. Gives the offset after it. */
  readRowid(bytes: Buffer, start: number): number {
    let high = 0;
    let low = 0;
    let at = start;
    for (let byte = 0x80; byte >= 0x80 && at < start + 9; ) {
      byte = bytes[at++] as number;
      const bits = at === start + 9 ? 8 : 7;
      high = (high << bits) | (low >>> (32 - bits));
      low = (low << bits) | (byte & ((1 << bits) - 1));
    }
    this.rowidHigh = high;
    this.rowidLow = low;
    return at;
  }

  /** A record is its header's length, a type for each value, and the values. */
  readRecord(bytes: Buffer, start: number, end: number): void {
    const { types, starts } = this;
    let at = start;
    let headerEnd = end;
    let valueStart = 0;
    let count = -1;
    for (; at < headerEnd && count < types.length; count++) {
      let byte = bytes[at++] as number;
      let number = byte & 0x7f;
      while (byte >= 0x80) {
        if (number >= 1 << 24) throw new Error('a value is too long');
        byte = bytes[at++] as number;
        number = (number << 7) | (byte & 0x7f);
      }
      if (count < 0) {
        headerEnd = start + number;
        valueStart = headerEnd;
      } else {
        if (number === 10 || number === 11) throw new Error('a value is of an unknown type');
        types[count] = number;
        starts[count] = valueStart;
        valueStart += lengthOf(number);
      }
    }
    if (at !== headerEnd || valueStart !== end) throw new Error('a row does not fit its length or its table');
    this.bytes = bytes;
    this.count = count;
  }
}
