import { SpringbokError } from '../../base/errors.ts';

/** The byte that announces a value in Thrift's binary protocol. */
export const WIRE = {
  stop: 0,
  bool: 2,
  i8: 3,
  double: 4,
  i16: 6,
  i32: 8,
  i64: 10,
  binary: 11,
  struct: 12,
  map: 13,
  set: 14,
  list: 15,
  uuid: 16,
} as const;

/** By wire type, for those whose values all take the same number of bytes. */
export const FIXED_SIZES: ReadonlyMap<number, number> = new Map([
  [WIRE.bool, 1],
  [WIRE.i8, 1],
  [WIRE.double, 8],
  [WIRE.i16, 2],
  [WIRE.i32, 4],
  [WIRE.i64, 8],
  [WIRE.uuid, 16],
]);

/** The first two bytes of every message. */
export const VERSION_1 = 0x8001;

export function malformed(reason: string): SpringbokError {
  return new SpringbokError('BAD_DATA', `A Thrift message is not valid: ${reason}`);
}

/** Reads a message that a `MessageSplitter` has passed, so its sizes and its depth are known to be sound. */
export class Reader {
  bytes: Buffer;
  position = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  /** Moves past some bytes, and gives their start. */
  advance(length: number): number {
    this.position += length;
    return this.position - length;
  }

  i8(): number {
    return this.bytes.readInt8(this.advance(1));
  }

  i16(): number {
    return this.bytes.readInt16BE(this.advance(2));
  }

  i32(): number {
    return this.bytes.readInt32BE(this.advance(4));
  }

  binary(): Buffer {
    return this.bytes.subarray(this.advance(this.i32()), this.position);
  }

  skip(wire: number): void {
    if (wire === WIRE.struct) {
      for (let field = this.i8(); field !== WIRE.stop; field = this.i8()) {
        this.advance(2);
        this.skip(field);
      }
    } else if (wire === WIRE.map || wire === WIRE.list || wire === WIRE.set) {
      const parts = wire === WIRE.map ? [this.i8(), this.i8()] : [this.i8()];
      for (let left = this.i32(); left > 0; left--) for (const part of parts) this.skip(part);
    } else this.advance(FIXED_SIZES.get(wire) ?? this.i32());
  }
}

/** Up to this length, a loop is quicker than making a view to copy from. */
const SHORT_COPY_BYTES = 64;

/** A buffer that doubles as it fills. */
export class Writer {
  #bytes = Buffer.allocUnsafe(1024);
  length = 0;

  /** Makes room for some bytes. Gives the buffer, in which they start at the length before this call. */
  extend(size: number): Buffer {
    if (this.length + size > this.#bytes.length) {
      const larger = Buffer.allocUnsafe(Math.max(2 * this.#bytes.length, this.length + size));
      this.#bytes.copy(larger, 0, 0, this.length);
      this.#bytes = larger;
    }
    this.length += size;
    return this.#bytes;
  }

  i8(value: number): void {
    this.extend(1).writeInt8(value, this.length - 1);
  }

  i16(value: number): void {
    this.extend(2).writeInt16BE(value, this.length - 2);
  }

  i32(value: number): void {
    this.extend(4).writeInt32BE(value, this.length - 4);
  }

  /** Announces a field of a struct. */
  field(wire: number, id: number): void {
    this.i8(wire);
    this.i16(id);
  }

  raw(bytes: Uint8Array): void {
    this.extend(bytes.length).set(bytes, this.length - bytes.length);
  }

  /** Part of some bytes, as a string or a binary. */
  slice(bytes: Uint8Array, start: number, end: number): void {
    this.i32(end - start);
    const target = this.extend(end - start);
    const shift = this.length - end;
    if (end - start > SHORT_COPY_BYTES) target.set(bytes.subarray(start, end), shift + start);
    else for (let index = start; index < end; index++) target[shift + index] = bytes[index] as number;
  }

  string(text: string): void {
    const size = Buffer.byteLength(text);
    this.i32(size);
    this.extend(size).write(text, this.length - size);
  }

  get written(): Buffer {
    return this.#bytes.subarray(0, this.length);
  }
}
