import type { Data, RecordBatch } from 'apache-arrow';
import { batchOf } from '../../../batch-builder.ts';
import { isWantedIn, type Selection } from './document-reader.ts';
import { ELEMENT, FLAT_KINDS, FlatColumn } from './flat-column.ts';

const SKIPPED = -1;
const UNEXPECTED = -2;
/** Documents whose field names are data would make the search for a name long. */
const MAX_NAMES = 256;

interface Name {
  /** With its final NUL. */
  readonly bytes: Buffer;
  readonly column: number;
}

function lengthAt(bytes: Buffer, start: number): number {
  return start + 4 <= bytes.length ? bytes.readUInt32LE(start) : Infinity;
}

/** Infinity for a type that is left to the driver. */
function sizeOf(type: number, bytes: Buffer, start: number): number {
  switch (type) {
    case ELEMENT.null:
      return 0;
    case ELEMENT.bool:
      return 1;
    case ELEMENT.int:
      return 4;
    case ELEMENT.double:
    case ELEMENT.date:
    case ELEMENT.long:
      return 8;
    case ELEMENT.objectId:
      return 12;
    case ELEMENT.string:
      return 4 + lengthAt(bytes, start);
    // These two are only skipped, as an `_id` that is not asked for.
    case ELEMENT.object:
      return lengthAt(bytes, start);
    case ELEMENT.binData:
      return 5 + lengthAt(bytes, start);
    default:
      return Infinity;
  }
}

function startsWith(document: Buffer, start: number, { bytes }: Name): boolean {
  for (let index = 0; index < bytes.length; index++) if (document[start + index] !== bytes[index]) return false;
  return true;
}

/**
 * Copies plain values from BSON straight into Arrow, with no object for a document or a value. Whatever needs a
 * conversion or an error is left to `documentReader`, which must agree with it on the rest.
 */
export class FlatReader {
  readonly #selection: Selection;
  readonly #names: Name[] = [];
  /** The name that was last seen at each position in a document. */
  readonly #usual: Name[] = [];

  constructor(selection: Selection) {
    this.#selection = selection;
  }

  static suits({ fields, strictPaths }: Selection): boolean {
    return fields.length > 0 && strictPaths.length === 0 && fields.every(({ type }) => FLAT_KINDS.includes(type.kind));
  }

  /** Undefined unless every document is plain. */
  read(documents: readonly Buffer[]): RecordBatch | undefined {
    const columns = this.#selection.fields.map(({ type }) => new FlatColumn(type.kind, documents.length));
    if (!documents.every((document, row) => this.#readRow(document, row, columns))) return undefined;
    const children = columns.map((column) => column.finish());
    return children.includes(undefined) ? undefined : batchOf(children as Data[]);
  }

  #readRow(document: Buffer, row: number, columns: readonly FlatColumn[]): boolean {
    // A document is its length, its elements and a NUL. An element is its type, its name and its value.
    const last = document.length - 1;
    for (let at = 4, position = 0; at < last; position++) {
      const name = this.#nameAt(document, at + 1, position);
      if (!name || name.column === UNEXPECTED) return false;
      const type = document[at] as number;
      const start = at + 1 + name.bytes.length;
      at = start + sizeOf(type, document, start);
      if (at > last) return false;
      if (name.column !== SKIPPED && !columns[name.column]?.take(row, type, document, start, at)) return false;
    }
    return true;
  }

  #nameAt(document: Buffer, start: number, position: number): Name | undefined {
    const usual = this.#usual[position];
    if (usual && startsWith(document, start, usual)) return usual;
    const name = this.#names.find((known) => startsWith(document, start, known)) ?? this.#learn(document, start);
    if (name) this.#usual[position] = name;
    return name;
  }

  #learn(document: Buffer, start: number): Name | undefined {
    const end = document.indexOf(0, start);
    if (end < 0 || this.#names.length === MAX_NAMES) return undefined;
    const text = document.toString('utf8', start, end);
    const index = this.#selection.fields.findIndex(({ spellings }) => spellings.includes(text));
    const other = isWantedIn(this.#selection)(text) ? UNEXPECTED : SKIPPED;
    const name = { bytes: Buffer.from(document.subarray(start, end + 1)), column: index >= 0 ? index : other };
    this.#names.push(name);
    return name;
  }
}
