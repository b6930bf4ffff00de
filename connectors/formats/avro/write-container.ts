import { randomBytes } from 'node:crypto';
import { deflateRawSync } from 'node:zlib';
import { SpringbokError } from '../../../base/index.ts';

/** The part of Avro's schemas that can be written. The only union is that of null and one other type. */
export type WrittenType =
  | string
  | readonly ['null', WrittenType]
  | {
      readonly type: string;
      readonly fields?: ReadonlyArray<{ readonly name: string; readonly type: WrittenType }>;
      readonly items?: WrittenType;
      readonly size?: number;
      readonly [attribute: string]: unknown;
    };

const RECORDS_IN_BLOCK = 500;
const SYNC_BYTES = 16;

class Output {
  #bytes = Buffer.allocUnsafe(4096);
  #length = 0;

  get written(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  raw(bytes: Uint8Array): void {
    const at = this.#reserve(bytes.length);
    this.#bytes.set(bytes, at);
  }

  long(value: number | bigint): void {
    const signed = BigInt(value);
    let rest = signed < 0n ? ~signed * 2n + 1n : signed * 2n;
    for (; rest > 127n; rest >>= 7n) this.#byte(Number(rest & 127n) | 128);
    this.#byte(Number(rest));
  }

  sized(value: string | Uint8Array): void {
    const bytes = typeof value === 'string' ? Buffer.from(value) : value;
    this.long(bytes.length);
    this.raw(bytes);
  }

  value(value: unknown, type: WrittenType): void {
    const isNull = value === null || value === undefined;
    if (typeof type !== 'string' && !('type' in type)) {
      this.long(isNull ? 0 : 1);
      if (!isNull) this.value(value, type[1]);
      return;
    }
    const { type: name, fields, items, size } = typeof type === 'string' ? { type } : type;
    if (isNull) throw new SpringbokError('INTERNAL', `An Avro ${name} is missing`);
    if (fields) for (const field of fields) this.value((value as Record<string, unknown>)[field.name], field.type);
    else if (items) this.#items(value as unknown[], items);
    else if (name === 'int' || name === 'long') this.long(value as number | bigint);
    else if (name === 'string' || name === 'bytes') this.sized(value as string | Uint8Array);
    else if (name === 'boolean') this.#byte(Number(value));
    else if (name === 'float') this.raw(new Uint8Array(Float32Array.of(value as number).buffer));
    else if (name === 'double') this.raw(new Uint8Array(Float64Array.of(value as number).buffer));
    else if (value instanceof Uint8Array && value.length === size) this.raw(value);
    else throw new SpringbokError('INVALID_QUERY', `A value does not fit an Avro ${name} of ${size} bytes`);
  }

  #items(values: readonly unknown[], type: WrittenType): void {
    if (values.length > 0) this.long(values.length);
    for (const value of values) this.value(value, type);
    this.long(0);
  }

  #byte(value: number): void {
    const at = this.#reserve(1);
    this.#bytes[at] = value;
  }

  #reserve(count: number): number {
    const at = this.#length;
    this.#length += count;
    if (this.#length > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], 2 * this.#length);
    return at;
  }
}

/** A whole Avro file. Values have no logical types: they are numbers, bigints, strings and bytes. */
export function containerOf(
  schema: WrittenType,
  records: readonly unknown[],
  properties: Readonly<Record<string, string>>,
): Buffer {
  const [file, sync] = [new Output(), randomBytes(SYNC_BYTES)];
  const header = Object.entries({ ...properties, 'avro.schema': JSON.stringify(schema), 'avro.codec': 'deflate' });
  file.raw(Buffer.from('Obj\x01'));
  file.long(header.length);
  for (const text of header.flat()) file.sized(text);
  file.long(0);
  file.raw(sync);
  for (let start = 0; start < records.length; start += RECORDS_IN_BLOCK) {
    const [block, own] = [new Output(), records.slice(start, start + RECORDS_IN_BLOCK)];
    for (const record of own) block.value(record, schema);
    file.long(own.length);
    file.sized(deflateRawSync(block.written));
    file.raw(sync);
  }
  return file.written;
}
