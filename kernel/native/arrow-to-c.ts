import * as arrow from 'apache-arrow';
import koffi from 'koffi';
import { SpringbokError } from '../../base/errors.ts';
import { ARRAY, NULLABLE_FLAG, SCHEMA, wordAt } from './arrow-abi.ts';
import { formatOfType } from './arrow-formats.ts';
import { type Pointer, plainCallback } from './library.ts';

/** Structs share blocks of this many words, since each ArrayBuffer costs an allocation and work for the collector. */
const BLOCK_WORDS = 512;

/** The loans whose arrays the kernel holds, by the number in their private data. */
const outstanding = new Map<bigint, { loan: ArrowLoan; onRelease: (() => void) | undefined }>();
let nextLoan = 1n;

const releaseArray = plainCallback(1, (array) => {
  const number = wordAt(array, ARRAY.privateData);
  outstanding.get(number)?.onRelease?.();
  outstanding.delete(number);
  koffi.encode(array, ARRAY.release * 8, 'void *', null);
});
const releaseSchema = plainCallback(1, (schema) => koffi.encode(schema, SCHEMA.release * 8, 'void *', null));

/** Lays out C structs that point into JavaScript's buffers. They are valid for as long as this object is reachable. */
export class ArrowLoan {
  readonly #lent: ArrayBufferView[] = [];
  #block = { words: new BigUint64Array(0), address: 0n, used: 0 };

  schema(field: arrow.Field): Pointer {
    const { type } = field;
    const isDictionary = arrow.DataType.isDictionary(type);
    const children = isDictionary ? [] : ((type.children ?? []) as arrow.Field[]);
    return this.#words([
      this.#lend(Buffer.from(`${formatOfType(type)}\0`)),
      this.#lend(Buffer.from(`${field.name}\0`)),
      this.#metadata(field.metadata),
      field.nullable ? NULLABLE_FLAG : 0n,
      BigInt(children.length),
      this.#words(children.map((child) => this.schema(child))),
      isDictionary ? this.schema(new arrow.Field('', type.dictionary, true)) : 0n,
      releaseSchema,
      0n,
    ]);
  }

  /** The columns as one struct array. The loan lasts until the kernel releases that. */
  rows(columns: readonly arrow.Data[], onRelease?: () => void): Pointer {
    const children = columns.map((column) => this.#array(column));
    outstanding.set(nextLoan, { loan: this, onRelease });
    return this.#struct(columns[0]?.length ?? 0, 0, [0n], children, 0n, nextLoan++);
  }

  /** Call this after the kernel's last use of a schema: it keeps the buffers alive until then. */
  end(): void {
    this.#lent.length = 0;
  }

  #array(data: arrow.Data): Pointer {
    if (data.offset !== 0) throw new SpringbokError('INTERNAL', 'A sliced Arrow batch cannot enter the kernel');
    const dictionary = data.dictionary?.data;
    if (dictionary && dictionary.length !== 1) throw new SpringbokError('INTERNAL', 'Chunked Arrow dictionary');
    return this.#struct(
      data.length,
      arrow.DataType.isUnion(data.type) ? 0 : data.nullCount,
      this.#buffers(data),
      data.children.map((child) => this.#array(child)),
      dictionary?.[0] ? this.#array(dictionary[0]) : 0n,
    );
  }

  #struct(
    length: number,
    nulls: number,
    buffers: Pointer[],
    children: Pointer[],
    dictionary: Pointer,
    loan = 0n,
  ): Pointer {
    const counts = [length, nulls, 0, buffers.length, children.length].map(BigInt);
    return this.#words([...counts, this.#words(buffers), this.#words(children), dictionary, releaseArray, loan]);
  }

  #buffers(data: arrow.Data): Pointer[] {
    const { DataType } = arrow;
    const { type } = data;
    if (DataType.isNull(type)) return [];
    if (DataType.isUnion(type)) return [this.#lend(data.typeIds)];
    const validity = data.nullCount > 0 ? this.#lend(data.nullBitmap) : 0n;
    if (DataType.isStruct(type) || DataType.isFixedSizeList(type)) return [validity];
    if (DataType.isList(type) || DataType.isMap(type)) return [validity, this.#lend(data.valueOffsets)];
    if (DataType.isUtf8(type) || DataType.isBinary(type)) {
      return [validity, this.#lend(data.valueOffsets), this.#lend(data.values)];
    }
    if (DataType.isUtf8View(type) || DataType.isBinaryView(type)) {
      const sizes = data.variadicBuffers.map(({ length }) => BigInt(length));
      return [validity, ...[data.values, ...data.variadicBuffers].map((view) => this.#lend(view)), this.#words(sizes)];
    }
    return [validity, this.#lend(data.values)];
  }

  #metadata(metadata: ReadonlyMap<string, string>): Pointer {
    if (metadata.size === 0) return 0n;
    const count = (value: number): Buffer => Buffer.from(Int32Array.of(value).buffer);
    const texts = [...metadata].flat().flatMap((text) => [count(Buffer.byteLength(text)), Buffer.from(text)]);
    return this.#lend(Buffer.concat([count(metadata.size), ...texts]));
  }

  #words(values: readonly bigint[]): Pointer {
    if (this.#block.used + values.length >= this.#block.words.length) {
      const words = new BigUint64Array(BLOCK_WORDS + values.length);
      this.#block = { words, address: this.#lend(words), used: 0 };
    }
    const { words, address, used } = this.#block;
    words.set(values, used);
    this.#block.used += values.length;
    return address + BigInt(8 * used);
  }

  #lend(view: ArrayBufferView | undefined): Pointer {
    // The kernel may read the first offset of an empty array.
    if (!view?.byteLength) return this.#words([0n, 0n]);
    this.#lent.push(view);
    // Asking for the ArrayBuffer also moves a small array out of the heap, where it could be relocated.
    return koffi.address(view.buffer) + BigInt(view.byteOffset);
  }
}
