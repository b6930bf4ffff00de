import type { Data, RecordBatch } from 'apache-arrow';
import { type Chunk, NULL_TEXT, type OutputFormat } from './printer.ts';

const [QUOTE, LINE_FEED, CARRIAGE_RETURN] = [0x22, 0x0a, 0x0d];
const NULL_BYTES = Buffer.from(NULL_TEXT);

/** Copies UTF-8 from Arrow's buffers straight into lines. Making a string of each value would be many times slower. */
class LineWriter {
  readonly #delimiter: Buffer;
  /** By byte: whether it may call for quotes. */
  readonly #isSuspect = new Uint8Array(256);
  #bytes = Buffer.alloc(0);
  #length = 0;

  constructor(delimiter: string) {
    this.#delimiter = Buffer.from(delimiter);
    for (const byte of [QUOTE, LINE_FEED, CARRIAGE_RETURN, this.#delimiter[0] as number]) this.#isSuspect[byte] = 1;
  }

  /** Makes room for the worst case, in which every byte is a quote. */
  begin(fields: number, textBytes: number): void {
    this.#bytes = Buffer.allocUnsafe(2 * textBytes + fields * (NULL_BYTES.length + this.#delimiter.length));
    this.#length = 0;
  }

  field(text: Uint8Array, start: number, end: number): void {
    const bytes = this.#bytes;
    const isSuspect = this.#isSuspect;
    let length = this.#length;
    let suspect = 0;
    for (let index = start; index < end; index++) {
      const byte = text[index] as number;
      suspect |= isSuspect[byte] as number;
      bytes[length++] = byte;
    }
    if (suspect && this.#needsQuotes(text, start, end)) this.#quoted(text, start, end);
    else this.#length = length;
  }

  endField(isLast: boolean): void {
    if (isLast) this.#bytes[this.#length++] = LINE_FEED;
    else for (let i = 0; i < this.#delimiter.length; i++) this.#bytes[this.#length++] = this.#delimiter[i] as number;
  }

  lines(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  /** A delimiter of several bytes shares its first with other characters. */
  #needsQuotes(text: Uint8Array, start: number, end: number): boolean {
    if (this.#delimiter.length === 1) return true;
    const value = Buffer.from(text.buffer, text.byteOffset + start, end - start);
    return [QUOTE, LINE_FEED, CARRIAGE_RETURN, this.#delimiter].some((special) => value.includes(special));
  }

  #quoted(text: Uint8Array, start: number, end: number): void {
    const bytes = this.#bytes;
    let length = this.#length;
    bytes[length++] = QUOTE;
    for (let index = start; index < end; index++) {
      if (text[index] === QUOTE) bytes[length++] = QUOTE;
      bytes[length++] = text[index] as number;
    }
    bytes[length++] = QUOTE;
    this.#length = length;
  }
}

function headerLine(writer: LineWriter, names: readonly string[]): Buffer {
  writer.begin(names.length, Buffer.byteLength(names.join('')));
  names.forEach((name, index) => {
    writer.field(Buffer.from(name), 0, Buffer.byteLength(name));
    writer.endField(index === names.length - 1);
  });
  return writer.lines();
}

function rowLines(writer: LineWriter, { data, numRows }: RecordBatch): Buffer {
  const columns = data.children.map((column: Data) => ({
    text: column.values as Uint8Array,
    offsets: column.valueOffsets as Int32Array,
    nullable: column.nullCount > 0 ? column : undefined,
  }));
  writer.begin(
    numRows * columns.length,
    columns.reduce((sum, { text }) => sum + text.length, 0),
  );
  for (let row = 0; row < numRows; row++) {
    let remaining = columns.length;
    for (const { text, offsets, nullable } of columns) {
      if (nullable && !nullable.getValid(row)) writer.field(NULL_BYTES, 0, NULL_BYTES.length);
      else writer.field(text, offsets[row] as number, offsets[row + 1] as number);
      writer.endField(--remaining === 0);
    }
  }
  return writer.lines();
}

/** One line a row. A value is quoted, as in CSV, only if it holds the delimiter, a quote or a line break. */
export function delimitedFormat(delimiter: string, hasHeader: boolean): OutputFormat {
  return (columns) => {
    const writer = new LineWriter(delimiter);
    let header = hasHeader ? columns.map(({ name }) => name) : undefined;
    return {
      *add(batch): Iterable<Chunk> {
        if (header) yield headerLine(writer, header);
        header = undefined;
        if (batch.numRows > 0) yield rowLines(writer, batch);
      },
    };
  };
}
