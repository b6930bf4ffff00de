import { type Data, Utf8, vectorFromArray } from 'apache-arrow';
import { type Chunk, NULL_TEXT, type OutputFormat } from './printer.ts';

const QUOTE = 0x22;
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;

/** A delimiter of several bytes shares its first with other characters. */
function needsQuotes(value: Buffer, delimiter: Buffer): boolean {
  return [QUOTE, LINE_FEED, CARRIAGE_RETURN, delimiter].some((special) => value.includes(special));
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

/** Copies UTF-8 from Arrow's buffers straight into lines. Making a string of each value would be many times slower. */
function linesOf(data: readonly Data[], rows: number, delimiter: Buffer, nullBytes: Buffer): Buffer {
  const columns = data.map((column, index) => ({
    text: column.values as Uint8Array,
    offsets: column.valueOffsets as Int32Array,
    nullable: column.nullCount > 0 ? column : undefined,
    ending: index < data.length - 1 ? delimiter : Buffer.of(LINE_FEED),
  }));
  // The worst case is that every byte is a quote.
  const textBytes = columns.reduce((sum, { text }) => sum + text.length, 0);
  const lines = Buffer.allocUnsafe(
    2 * textBytes + rows * columns.length * (Math.max(nullBytes.length, 2) + delimiter.length),
  );
  const callsForQuotes = new Uint8Array(256);
  for (const byte of [QUOTE, LINE_FEED, CARRIAGE_RETURN, delimiter[0] as number]) callsForQuotes[byte] = 1;

  let length = 0;
  for (let row = 0; row < rows; row++) {
    for (const { text, offsets, nullable, ending } of columns) {
      if (nullable && !nullable.getValid(row)) {
        for (const byte of nullBytes) lines[length++] = byte;
      } else {
        const start = offsets[row] as number;
        const end = offsets[row + 1] as number;
        const position = length;
        let suspect = 0;
        for (let index = start; index < end; index++) {
          const byte = text[index] as number;
          suspect |= callsForQuotes[byte] as number;
          lines[length++] = byte;
        }
        const isSpecial =
          suspect && (delimiter.length === 1 || needsQuotes(lines.subarray(position, length), delimiter));
        if (isSpecial || (start === end && nullBytes.length === 0)) {
          length = writeQuoted(text, start, end, lines, position);
        }
      }
      for (let index = 0; index < ending.length; index++) lines[length++] = ending[index] as number;
    }
  }
  return lines.subarray(0, length);
}

/**
 * One line a row. A value is quoted, as in CSV, only if it holds the delimiter, a quote or a line break. If NULL is
 * written as nothing, empty text is quoted too.
 */
export function delimitedFormat(delimiterText: string, hasHeader: boolean, nullText = NULL_TEXT): OutputFormat {
  const [delimiter, nullBytes] = [Buffer.from(delimiterText), Buffer.from(nullText)];
  return (columns) => {
    let header = hasHeader ? columns.flatMap(({ name }) => vectorFromArray([name], new Utf8()).data) : undefined;
    return {
      *add(batch): Iterable<Chunk> {
        if (header) yield linesOf(header, 1, delimiter, nullBytes);
        header = undefined;
        if (batch.numRows > 0) yield linesOf(batch.data.children, batch.numRows, delimiter, nullBytes);
      },
    };
  };
}
