import { type Column, quoteText, SpringbokError } from '../../../base/index.ts';
import type { FilePiece, InspectedFile } from '../format.ts';
import { convertValues } from '../spellings/conversion.ts';
import { byFoldedName, foldText } from '../text/names.ts';
import { cutIntoPieces, type PieceReader, type TextPiece } from '../text/pieces.ts';
import { type Dialect, isRow, kernelKnows, misfit } from './dialect.ts';
import type { CsvProfile } from './inspect.ts';
import { csvOptions, declaredTypeAt } from './options.ts';
import { type CsvRecord, RecordReader } from './records.ts';
import { type CsvLayout, fileColumns } from './schema.ts';

export interface CsvScan extends Pick<CsvProfile, 'dialect' | 'hasHeader' | 'hasQuotedLineBreaks' | 'fields'> {
  /** The type in which to read a field, by its position, where that is not VARCHAR. */
  readonly types: Readonly<Record<number, string>>;
  /** The lines of the file that hold no row of the table. */
  readonly skipped: readonly number[];
  /** SQL for each requested column, over the fields `f0`, `f1` and so on. */
  readonly columns: readonly string[];
}

export function splitCsv(
  { file, profile }: InspectedFile<CsvProfile>,
  layout: CsvLayout,
  wanted: readonly Column[],
): FilePiece<TextPiece<CsvScan>>[] {
  const { dialect, hasHeader, hasQuotedLineBreaks, fields } = profile;
  const options = csvOptions(layout.options);
  const typing = { ...options, nulls: dialect.nulls };
  const byName = byFoldedName(fileColumns(profile, layout.habits));
  const types: Record<number, string> = {};
  const columns = wanted.map((column) => {
    const [own] = byName.get(foldText(column.name)) ?? [];
    if (!own) return `CAST(NULL AS ${column.type})`;
    const { name, position } = own;
    const values = { ...own, location: file.location };
    const declared = declaredTypeAt(options, name, position);
    const { readAs, sql } = convertValues(`f${position}`, column, values, typing, declared);
    if (readAs !== 'VARCHAR') types[position] = readAs;
    return sql;
  });
  const skipped = profile.skipped.map(({ line }) => line);
  const scan = { dialect, hasHeader, hasQuotedLineBreaks, fields, types, columns, skipped };
  return cutIntoPieces(profile.extent, scan, { start: profile.hasPlainStart, records: kernelKnows(dialect) });
}

// The kernel refuses a `nullstr` that holds the delimiter, so it is a control character.
const STANDARD = { delimiter: '\x1e', quote: '"', escape: '"', lineEnd: '\n' };
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the signs of the standard form.
const NEEDS_QUOTES = /["\r\n\x1e]/;
const BUFFER_BYTES = 32_000_000;

/** A standard record starts with a field that is never read, so that no record is a blank line. */
function standardRecord({ fields, quoted }: CsvRecord, { width, nulls }: Dialect): string {
  let line = '-';
  for (let index = 0; index < width; index++) {
    const value = fields[index] ?? nulls[0] ?? '';
    const needsQuotes =
      NEEDS_QUOTES.test(value) || (quoted.length > 0 && nulls.includes(value) && quoted.includes(index));
    line += STANDARD.delimiter + (needsQuotes ? `"${value.replaceAll('"', '""')}"` : value);
  }
  return line + STANDARD.lineEnd;
}

export const csvReader: PieceReader<CsvScan> = {
  rewriter({ dialect, fields, skipped }, file, rows) {
    const isSkipped = new Set(skipped);
    let wanted = rows;
    return (window) => {
      const reader = new RecordReader(window.text, window.last, dialect);
      let output = '';
      for (let record = reader.next(); record; record = reader.next()) {
        if (!isRow(record, dialect) || misfit(record, fields.most, fields.fewest, dialect)) continue;
        if (isSkipped.size > 0 && isSkipped.has(window.lineAt(record.start))) continue;
        wanted--;
        output += standardRecord(record, dialect);
      }
      if (window.last && wanted !== 0)
        throw new SpringbokError('UNAVAILABLE', `'${file.location}' changed while it was being read`);
      window.used = reader.position;
      return output;
    };
  },

  select({ scan, longestBytes }, form) {
    const { dialect, hasHeader, types, columns } = scan;
    const { delimiter, quote, escape: escaper, lineEnd } = form === 'rewritten' ? STANDARD : dialect;
    const fields = Array.from({ length: dialect.width }, (_, index) => `f${index}: '${types[index] ?? 'VARCHAR'}'`);
    const options = [
      `columns = {${form === 'rewritten' ? "mark: 'VARCHAR', " : ''}${fields.join(', ')}}`,
      `header = ${hasHeader && form === 'original'}`,
      `delim = ${quoteText(delimiter)}, quote = ${quoteText(quote)}, escape = ${quoteText(quote && escaper)}`,
      `new_line = '${lineEnd === '\n' ? '\\n' : '\\r\\n'}'`,
      `nullstr = [${dialect.nulls.map(quoteText).join(', ')}], allow_quoted_nulls = ${dialect.quotedNulls}`,
      // The kernel's threads guess where records start, and fail where lines within quotes look like records.
      `parallel = ${!scan.hasQuotedLineBreaks}`,
      `max_line_size = ${longestBytes}, buffer_size = ${Math.max(BUFFER_BYTES, 2 * longestBytes)}`,
    ];
    return { reader: 'read_csv', options: options.join(', '), columns };
  },
};
