import * as arrow from 'apache-arrow';
import koffi from 'koffi';
import { SpringbokError } from '../../base/errors.ts';
import { ARRAY, NULLABLE_FLAG, RELEASE, SCHEMA } from './arrow-abi.ts';
import { formatOfType } from './arrow-formats.ts';
import type { Pointer } from './library.ts';

// JavaScript owns the memory, so releasing an array only marks it released.
const releaseArray: Pointer = koffi.register(
  (array: Pointer) => koffi.encode(array, ARRAY.release * 8, 'void *', null),
  koffi.pointer(RELEASE),
);
const releaseSchema: Pointer = koffi.register(
  (schema: Pointer) => koffi.encode(schema, SCHEMA.release * 8, 'void *', null),
  koffi.pointer(RELEASE),
);

/** Lays out C structs that point into JavaScript's buffers. They are valid for as long as this object is reachable. */
export class ArrowLoan {
  readonly #lent: ArrayBufferView[] = [];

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

  array(data: arrow.Data): Pointer {
    if (data.offset !== 0) throw new SpringbokError('INTERNAL', 'A sliced Arrow batch cannot enter the kernel');
    const buffers = this.#buffers(data);
    const dictionary = data.dictionary?.data;
    if (dictionary && dictionary.length !== 1) throw new SpringbokError('INTERNAL', 'Chunked Arrow dictionary');
    return this.#words([
      BigInt(data.length),
      BigInt(arrow.DataType.isUnion(data.type) ? 0 : data.nullCount),
      0n,
      BigInt(buffers.length),
      BigInt(data.children.length),
      this.#words(buffers),
      this.#words(data.children.map((child) => this.array(child))),
      dictionary?.[0] ? this.array(dictionary[0]) : 0n,
      releaseArray,
      0n,
    ]);
  }

  /** Call this after the kernel's last use of the structs: it keeps the buffers alive until then. */
  end(): void {
    this.#lent.length = 0;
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

  #words(words: readonly bigint[]): Pointer {
    return this.#lend(BigUint64Array.from(words));
  }

  #lend(view: ArrayBufferView | undefined): Pointer {
    // The kernel may read the first offset of an empty array.
    const lent = view && view.byteLength > 0 ? view : new BigUint64Array(2);
    this.#lent.push(lent);
    // Asking for the ArrayBuffer also moves a small array out of the heap, where it could be relocated.
    return koffi.address(lent.buffer) + BigInt(lent.byteOffset);
  }
}
