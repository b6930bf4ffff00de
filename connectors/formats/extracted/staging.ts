import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { ReadContext } from '../../contracts/context.ts';
import { kernelPath, unionAll } from '../scan-sql.ts';

// Values that we extract from a file reach the kernel as delimited text in a scratch file. Memory then stays the same
// whatever the file's size, and the kernel converts the values on all its threads.

export const SEPARATOR = '\x1e';
const QUOTE = '\x1f';
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the signs of the staged form.
const NEEDS_QUOTES = /[\r\n\x1e\x1f]|^$/;
const BUFFER_BYTES = 4 << 20;

/** A value as a field of a staged row. Fields are joined by `SEPARATOR`, and a line feed ends the row. */
export function stagedField(value: string | null | undefined): string {
  if (value === null || value === undefined) return '';
  return NEEDS_QUOTES.test(value) ? QUOTE + value.replaceAll(QUOTE, QUOTE + QUOTE) + QUOTE : value;
}

/** Whether lines hold the signs of the staged form. */
export const hasSigns = (lines: Buffer): boolean => lines.includes(SEPARATOR) || lines.includes(QUOTE);

/** As `stagedField`, for a part of a line without signs. */
export const plainField = (value: string | null): string => (value === '' ? QUOTE + QUOTE : (value ?? ''));

export interface StagedRows {
  /** Whole rows. */
  readonly text: string | Buffer;
  /** Of the rows that were read for them. */
  readonly count: number;
}

export interface StagedInput {
  /** SQL for each requested column, over the text of the field in its place: `f0`, `f1` and so on. */
  readonly columns: readonly string[];
  readonly fileNumber: number | undefined;
  /** The rows to stage, or a file that has their form already. */
  readonly rows: AsyncIterable<StagedRows> | StagedFile;
}

/** The kernel would drop a byte order mark or a blank line at the very start, so a heading may come first. */
export interface StagedFile {
  readonly path: string;
  /** No row is longer. */
  readonly longestBytes: number;
  readonly hasQuotes: boolean;
  readonly hasHeading: boolean;
}

async function write(rows: AsyncIterable<StagedRows>, context: ReadContext): Promise<StagedFile> {
  const written = { path: context.scratchPath(), longestBytes: 0, hasQuotes: false, hasHeading: true };
  async function* chunks(): AsyncGenerator<Buffer> {
    yield Buffer.from('-\n');
    for await (const { text, count } of rows) {
      const bytes = typeof text === 'string' ? Buffer.from(text) : text;
      written.longestBytes = Math.max(written.longestBytes, bytes.length);
      written.hasQuotes ||= bytes.includes(QUOTE);
      context.metrics.rowsScanned += count;
      yield bytes;
    }
  }
  await pipeline(chunks(), createWriteStream(written.path, { highWaterMark: 4 << 20 }));
  return written;
}

function selectOf(group: ReadonlyArray<StagedInput & StagedFile>): string {
  const { columns, fileNumber, hasHeading } = group[0] as StagedInput & StagedFile;
  const numbers = `[${group.map((input) => input.fileNumber).join(', ')}][file_index::BIGINT + 1]`;
  const list = fileNumber === undefined ? columns : [...columns, `CAST(${numbers} AS INTEGER)`];
  const fields = Array.from({ length: columns.length || 1 }, (_, index) => `f${index}: 'VARCHAR'`);
  const bufferBytes = group.reduce((most, { longestBytes }) => Math.max(most, 2 * longestBytes), BUFFER_BYTES);
  // The kernel's threads guess where rows start, and fail where lines within quotes look like rows.
  return `SELECT ${list.join(', ') || 'NULL'} FROM read_csv([${group.map(({ path }) => kernelPath(path)).join(', ')}],
    columns = {${fields.join(', ')}}, skip = ${hasHeading ? 1 : 0}, header = false, delim = '${SEPARATOR}', quote = '${QUOTE}',
    escape = '${QUOTE}', new_line = '\\n', allow_quoted_nulls = false, max_line_size = ${bufferBytes / 2},
    buffer_size = ${bufferBytes}, parallel = ${!group.some(({ hasQuotes }) => hasQuotes)},
    compression = 'uncompressed', auto_detect = false, hive_partitioning = false)`;
}

/** A SELECT of the inputs' rows, in their order. Neighbours that are converted alike share one call of the reader. */
export async function selectStaged(inputs: readonly StagedInput[], context: ReadContext): Promise<string> {
  const groups: Array<Array<StagedInput & StagedFile>> = [];
  for (const input of inputs) {
    const staged = { ...input, ...('path' in input.rows ? input.rows : await write(input.rows, context)) };
    const last = groups.at(-1);
    if (last?.[0]?.hasHeading === staged.hasHeading && last[0].columns.join() === input.columns.join())
      last.push(staged);
    else groups.push([staged]);
  }
  return unionAll(groups.map(selectOf));
}
