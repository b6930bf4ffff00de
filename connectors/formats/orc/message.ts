import { getOrCreate } from '../../../base/index.ts';
import { Refusal } from '../file-errors.ts';

const MAX_FIELDS = 2_000_000;
const WIRE = { varint: 0, fixed64: 1, delimited: 2, fixed32: 5 };

type Value = bigint | Buffer;

function varintAt(bytes: Buffer, start: number): readonly [value: bigint, end: number] {
  let value = 0n;
  for (let at = start; at < start + 10; at++) {
    const byte = bytes.readUInt8(at);
    value |= BigInt(byte & 127) << BigInt(7 * (at - start));
    if (byte < 128) return [BigInt.asUintN(64, value), at + 1];
  }
  throw new Error('a number is too long');
}

/** A message of Protocol Buffers, read by its fields' numbers. `pbf` rounds 64-bit numbers, and reads past a message's end. */
export class Message {
  readonly #fields = new Map<number, Value[]>();

  constructor(bytes: Buffer) {
    for (let at = 0, count = 0; at < bytes.length; count++) {
      if (count > MAX_FIELDS) throw new Refusal('LIMIT_EXCEEDED', `its footer lists more than ${MAX_FIELDS} things`);
      const [tag, start] = varintAt(bytes, at);
      const [field, wire] = [Number(tag >> 3n), Number(tag & 7n)];
      if (!Object.values(WIRE).includes(wire)) throw new Error('a footer cannot be read');
      const isFixed = wire === WIRE.fixed64 || wire === WIRE.fixed32;
      const [number, next] = isFixed ? [wire === WIRE.fixed64 ? 8n : 4n, start] : varintAt(bytes, start);
      at = wire === WIRE.varint ? next : next + Number(number);
      if (at > bytes.length) throw new RangeError();
      getOrCreate(this.#fields, field, () => []).push(wire === WIRE.varint ? number : bytes.subarray(next, at));
    }
  }

  number(field: number): number | undefined {
    const value = this.#varint(field);
    return value === undefined ? undefined : Number(value);
  }

  /** A `sint32` or `sint64`. */
  signed(field: number): bigint | undefined {
    const value = this.#varint(field);
    return value === undefined ? undefined : (value >> 1n) ^ -(value & 1n);
  }

  /** A repeated number, packed or not. */
  numbers(field: number): number[] {
    return (this.#fields.get(field) ?? []).flatMap((value) => {
      if (typeof value === 'bigint') return [Number(value)];
      const numbers: number[] = [];
      for (let at = 0; at < value.length && numbers.length < MAX_FIELDS; ) {
        const [number, end] = varintAt(value, at);
        numbers.push(Number(number));
        at = end;
      }
      return numbers;
    });
  }

  double(field: number): number | undefined {
    return this.bytes(field)?.readDoubleLE();
  }

  bytes(field: number): Buffer | undefined {
    return this.#buffers(field).at(-1);
  }

  text(field: number): string | undefined {
    return this.bytes(field)?.toString();
  }

  texts(field: number): string[] {
    return this.#buffers(field).map(String);
  }

  message(field: number): Message | undefined {
    const bytes = this.bytes(field);
    return bytes && new Message(bytes);
  }

  /** Each is read only when its turn comes. */
  map<T>(field: number, read: (message: Message, index: number) => T): T[] {
    return this.#buffers(field).map((bytes, index) => read(new Message(bytes), index));
  }

  #varint(field: number): bigint | undefined {
    return this.#fields.get(field)?.findLast((value) => typeof value === 'bigint');
  }

  #buffers(field: number): Buffer[] {
    return this.#fields.get(field)?.filter((value) => typeof value !== 'bigint') ?? [];
  }
}
