import type { Data } from 'apache-arrow';
import { type Column, type DataType, parseType, throwIfCancelled } from '../../../base/index.ts';
import { batchToArrays } from '../../../kernel/index.ts';
import { batchOf, buildBatch, valueTypeOf } from '../../batch-builder.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { ByteRange } from '../../storage/storage.ts';
import { FILE_NUMBER, fileNumberColumn, type Run, runsOf } from '../cut-evenly.ts';
import type { FormatRead } from '../format.ts';
import { lineReader, type Target } from './fields.ts';
import { eachLine, type LineProfile, lineBlocks } from './lines.ts';
import { asText, emptyIsNull, nestedReader } from './nested.ts';
import { LineFault, type Syntax } from './syntax.ts';
import { TextColumn } from './text-column.ts';

export interface DelimitedLayout {
  readonly syntax: Syntax;
  /** All that a line holds, with their declared types. */
  readonly columns: readonly Column[];
  /** Fields beyond the columns, or beyond a struct's, are an error instead of being ignored. */
  readonly refusesUndeclared?: boolean;
}

export type DelimitedPiece = ByteRange & Pick<LineProfile, 'codec'>;

/** Some rows' text. */
export interface RowBlock {
  readonly bytes: Buffer;
  eachRow(take: (start: number, end: number) => void): void;
}

interface Wanted {
  readonly name: string;
  readonly position: number;
  readonly type: DataType;
  readonly readNested: ((text: string | null) => unknown) | undefined;
}

async function* readRun(
  { file, range }: Run<ByteRange>,
  blocks: AsyncIterable<RowBlock>,
  { syntax, columns, refusesUndeclared }: DelimitedLayout,
  wanted: readonly Wanted[],
): AsyncGenerator<{ data: Data[]; rows: number }> {
  const skipsBlankLines = syntax.name === 'csv' && syntax.nullText !== undefined;
  let headerLines = range.start === 0 ? syntax.headerLines : 0;
  for await (const { bytes, eachRow } of blocks) {
    const targets: Array<Target | undefined> = [];
    for (const { position, type, readNested } of wanted) {
      while (targets.length < position) targets.push(undefined);
      targets[position] = { column: new TextColumn(emptyIsNull(type)), isNested: readNested !== undefined };
    }
    while (refusesUndeclared && targets.length < columns.length) targets.push(undefined);
    const readLine = lineReader(bytes, syntax, targets, refusesUndeclared);
    let rows = 0;
    eachRow((start, end) => {
      if (start === end && skipsBlankLines) return;
      if (headerLines > 0) headerLines--;
      else {
        readLine(start, end);
        rows++;
      }
    });
    const data = wanted.map(({ name, position, type, readNested }) => {
      const texts = (targets[position] as Target).column.toData(name);
      if (!readNested) return texts;
      const values = batchToArrays(batchOf([texts])).map(([text]) => [readNested(text as string | null)]);
      return buildBatch([valueTypeOf(asText(type))], values).data.children[0] as Data;
    });
    if (rows > 0) yield { data, rows };
  }
  if (headerLines > 0 && range.end < file.size) throw new LineFault(`its header is longer than ${range.end} bytes`);
}

export function openDelimited(
  read: FormatRead<DelimitedLayout, DelimitedPiece>,
  context: ReadContext,
): Promise<string> {
  return openRows(read, context, async function* ({ file, range }) {
    for await (const bytes of lineBlocks(file, range, range.codec, context))
      yield { bytes, eachRow: (take) => eachLine(bytes, take) };
  });
}

/** As `Format.open`, for any container of delimited rows. */
export async function openRows<Piece extends ByteRange>(
  read: FormatRead<DelimitedLayout, Piece>,
  context: ReadContext,
  blocksOf: (run: Run<Piece>) => AsyncIterable<RowBlock>,
): Promise<string> {
  const { syntax, columns, refusesUndeclared } = read.layout;
  const wanted = read.columns.map(({ name }): Wanted => {
    const position = columns.findIndex((column) => column.name === name);
    const type = parseType((columns[position] as Column).type);
    const isNested = type.kind !== 'scalar' && syntax.name === 'text';
    return { name, position, type, readNested: isNested ? nestedReader(type, syntax, refusesUndeclared) : undefined };
  });
  // A row buffer and not a stream, which takes longer for each of many small files.
  const isNumbered = read.fileNumbers !== undefined || wanted.length === 0;
  const buffer = context.createRowBuffer(isNumbered ? [...read.columns, FILE_NUMBER] : read.columns);
  for (const run of runsOf(read)) {
    try {
      for await (const { data, rows } of readRun(run, blocksOf(run), read.layout, wanted)) {
        await buffer.append(batchOf(isNumbered ? [...data, fileNumberColumn(run.fileNumber, rows)] : data));
        context.metrics.rowsScanned += rows;
        throwIfCancelled(context.signal);
      }
    } catch (error) {
      throw error instanceof LineFault ? cannotRead('BAD_DATA', run.file.location, error.message) : error;
    }
  }
  return buffer.seal();
}
