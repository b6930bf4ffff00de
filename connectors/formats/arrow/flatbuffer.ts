/**
 * A table of a FlatBuffer, whose fields are numbered as in its schema. A read outside the bytes throws a RangeError.
 * Arrow's own generated readers check nothing, so a damaged length would keep them looping.
 */
export class FlatTable {
  readonly #bytes: Buffer;
  readonly #start: number;

  /** `pointer` is where the offset to the table is. The root's is first. */
  constructor(bytes: Buffer, pointer = 0) {
    this.#bytes = bytes;
    this.#start = pointer + bytes.readUInt32LE(pointer);
  }

  /** A signed number of 1, 2, 4 or 8 bytes. */
  number(field: number, width: number, otherwise = 0): number {
    const at = this.#placeOf(field);
    if (at === undefined) return otherwise;
    return width === 8 ? this.#int64At(at) : this.#bytes.readIntLE(at, width);
  }

  table(field: number): FlatTable | undefined {
    const at = this.#placeOf(field);
    return at === undefined ? undefined : new FlatTable(this.#bytes, at);
  }

  text(field: number): string {
    const { start, count } = this.#vector(field, 1);
    return this.#bytes.toString('utf8', start, start + count);
  }

  tables(field: number): FlatTable[] {
    const { start, count } = this.#vector(field, 4);
    return Array.from({ length: count }, (_, index) => new FlatTable(this.#bytes, start + 4 * index));
  }

  /** A vector of structs, each as its 64-bit words. */
  structs(field: number, words: number): number[][] {
    const { start, count } = this.#vector(field, 8 * words);
    const structs: number[][] = [];
    for (let word = 0; word < count * words; word++) {
      if (word % words === 0) structs.push([]);
      structs.at(-1)?.push(this.#int64At(start + 8 * word));
    }
    return structs;
  }

  #int64At(at: number): number {
    return this.#bytes.readInt32LE(at + 4) * 2 ** 32 + this.#bytes.readUInt32LE(at);
  }

  #placeOf(field: number): number | undefined {
    const offsets = this.#start - this.#bytes.readInt32LE(this.#start);
    const slot = 4 + 2 * field;
    const offset = slot < this.#bytes.readUInt16LE(offsets) ? this.#bytes.readUInt16LE(offsets + slot) : 0;
    return offset === 0 ? undefined : this.#start + offset;
  }

  #vector(field: number, itemBytes: number): { start: number; count: number } {
    const at = this.#placeOf(field);
    if (at === undefined) return { start: 0, count: 0 };
    const start = at + this.#bytes.readUInt32LE(at) + 4;
    const count = this.#bytes.readUInt32LE(start - 4);
    if (start + count * itemBytes > this.#bytes.length) throw new RangeError('a list is too long');
    return { start, count };
  }
}
