import type { Data } from 'apache-arrow';
import { sum } from '../../base/index.ts';
import { type CsvStyle, CsvWriter, FORMULA_SIGNS } from './csv.ts';
import type { Exporter, WriteChunk } from './exporter.ts';

const QUOTE = 0x22;
const VALUES_PER_CHUNK = 65_536;
/** Two quotes and an apostrophe. */
const MAX_ADDED_BYTES = 3;
/** One for each first byte in UTF-8 that white space has. */
const SPACES = ' \t\n\v\f\r\u00a0\u1680\u2000\u3000';
const BYTE_ORDER_MARK = '\ufeff';

function firstBytesOf(texts: Iterable<string>): Uint8Array {
  const table = new Uint8Array(256);
  for (const text of texts) table[Buffer.from(text)[0] as number] = 1;
  return table;
}

/** Gives the position after the closing quote. */
function writeQuoted(text: Uint8Array, start: number, end: number, lines: Uint8Array, position: number): number {
  let length = position;
  lines[length++] = QUOTE;
  for (let index = start; index < end; index++) {
    if (text[index] === QUOTE) lines[length++] = QUOTE;
    lines[length++] = text[index] as number;
  }
  lines[length++] = QUOTE;
  return length;
}

/**
 * Copies UTF-8 from Arrow's buffers straight into lines, as making a string of each value would be many times slower.
 * Only a value whose bytes suggest that it needs more than quotes goes through the writer.
 */
function linesOf(data: readonly Data[], from: number, to: number, writer: CsvWriter): Buffer {
  const { delimiter, lineEnd, nullText } = writer.style;
  const nullBytes = Buffer.from(nullText);
  const isSpecial = firstBytesOf(writer.specials);
  // A delimiter of several bytes shares its first with other characters.
  const isCertain = Buffer.byteLength(delimiter) === 1;
  const [plainStarts, guardedStarts] = ['', FORMULA_SIGNS].map((signs) =>
    firstBytesOf(SPACES + BYTE_ORDER_MARK + signs),
  );
  const columns = data.map((column, index) => ({
    text: Buffer.from(column.values.buffer, column.values.byteOffset, column.values.byteLength),
    offsets: column.valueOffsets as Int32Array,
    nullable: column.nullCount > 0 ? column : undefined,
    ending: Buffer.from(index < data.length - 1 ? delimiter : lineEnd),
    isGuarded: writer.guards[index] as boolean,
    isOddStart: (writer.guards[index] ? guardedStarts : plainStarts) as Uint8Array,
  }));
  // The worst case is that every byte is a quote.
  const sizes = columns.map(({ offsets, ending }) => {
    const textBytes = (offsets[to] as number) - (offsets[from] as number);
    return 2 * textBytes + (to - from) * (Math.max(nullBytes.length, MAX_ADDED_BYTES) + ending.length);
  });
  const lines = Buffer.allocUnsafe(sum(sizes));

  let length = 0;
  for (let row = from; row < to; row++) {
    for (const { text, offsets, nullable, ending, isGuarded, isOddStart } of columns) {
      if (nullable && !nullable.getValid(row)) {
        if (columns.length === 1) length += lines.write(writer.field(null, isGuarded), length);
        else for (const byte of nullBytes) lines[length++] = byte;
      } else {
        const start = offsets[row] as number;
        const end = offsets[row + 1] as number;
        const position = length;
        const mayBeNullText = end - start === nullBytes.length && text[start] === nullBytes[0];
        const isOdd = start === end || mayBeNullText || isOddStart[text[start] as number] === 1;
        let special = 0;
        for (let index = start; index < end; index++) {
          const byte = text[index] as number;
          special |= isSpecial[byte] as number;
          lines[length++] = byte;
        }
        if (isOdd || (special && !isCertain)) {
          length = position + lines.write(writer.field(text.toString('utf8', start, end), isGuarded), position);
        } else if (special) length = writeQuoted(text, start, end, lines, position);
      }
      for (let index = 0; index < ending.length; index++) lines[length++] = ending[index] as number;
    }
  }
  return lines.subarray(0, length);
}

/** One line a row, from values that the kernel has printed. `tell` hears of values that were not written as they are. */
export function delimitedExporter(
  write: WriteChunk,
  style: CsvStyle,
  hasHeader: boolean,
  tell: (notice: string) => void,
): Exporter {
  let writer: CsvWriter;
  let header = '';
  return {
    begin(columns): void {
      writer = new CsvWriter(columns, style);
      header = hasHeader ? writer.header() : '';
    },
    async add({ data, numRows, numCols }): Promise<void> {
      if (header) await write(Buffer.from(header));
      header = '';
      const step = Math.ceil(VALUES_PER_CHUNK / numCols);
      for (let from = 0; from < numRows; from += step) {
        await write(linesOf(data.children, from, Math.min(from + step, numRows), writer));
      }
    },
    async end(): Promise<void> {
      if (writer.notice) tell(writer.notice);
    },
  };
}
