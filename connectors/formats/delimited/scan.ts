import type { Data } from 'apache-arrow';
import { type Column, type DataType, parseType } from '../../../base/index.ts';
import { batchToArrays } from '../../../kernel/index.ts';
import { batchOf, buildBatch } from '../../batch-builder.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { cannotRead } from '../../storage/failures.ts';
import { carrierOf } from '../avro/sql-types.ts';
import type { Run } from '../cut-evenly.ts';
import type { FormatRead } from '../format.ts';
import { type SendRows, streamBatches } from '../stream-batches.ts';
import { lineReader, type Target, type Targets } from './fields.ts';
import { eachLine, fetchRuns, type LineRange, lineBlocks } from './lines.ts';
import { asText, emptyIsNull, nestedReader } from './nested.ts';
import { LineFault, type Syntax } from './syntax.ts';
import { TextColumn } from './text-column.ts';

export interface DelimitedLayout {
  readonly syntax: Syntax;
  /** All that a line holds, with their declared types. */
  readonly columns: readonly Column[];
}

interface Wanted {
  readonly name: string;
  readonly position: number;
  readonly type: DataType;
  readonly readNested: ((text: string | null) => unknown) | undefined;
}

function targetsOf(wanted: readonly Wanted[]): Targets {
  const targets: Array<Target | undefined> = [];
  for (const { position, type, readNested } of wanted) {
    while (targets.length < position) targets.push(undefined);
    targets[position] = { column: new TextColumn(emptyIsNull(type)), isNested: readNested !== undefined };
  }
  return targets;
}

function columnsOf(targets: Targets, wanted: readonly Wanted[]): Data[] {
  return wanted.map(({ name, position, type, readNested }) => {
    const texts = (targets[position] as Target).column.toData(name);
    if (!readNested) return texts;
    const values = batchToArrays(batchOf([texts])).map(([text]) => [readNested(text as string | null)]);
    return buildBatch([carrierOf(asText(type))], values).data.children[0] as Data;
  });
}

async function sendRun(
  { file, range }: Run<LineRange>,
  syntax: Syntax,
  wanted: readonly Wanted[],
  send: SendRows,
  context: ReadContext,
): Promise<void> {
  const skipsBlankLines = syntax.name === 'csv' && syntax.nullText !== undefined;
  let headerLines = range.start === 0 ? syntax.headerLines : 0;
  for await (const bytes of lineBlocks(file, range, range.codec, context)) {
    const targets = targetsOf(wanted);
    const readLine = lineReader(bytes, syntax, targets);
    let rows = 0;
    eachLine(bytes, (start, end) => {
      if (start === end && skipsBlankLines) return;
      if (headerLines > 0) headerLines--;
      else {
        readLine(start, end);
        rows++;
      }
    });
    await send(columnsOf(targets, wanted), rows);
  }
  if (headerLines > 0 && range.end < file.size) throw new LineFault(`its header is longer than ${range.end} bytes`);
}

export async function openDelimited(
  read: FormatRead<DelimitedLayout, LineRange>,
  context: ReadContext,
): Promise<string> {
  const { syntax, columns } = read.layout;
  const wanted = read.columns.map(({ name }): Wanted => {
    const position = columns.findIndex((column) => column.name === name);
    const type = parseType((columns[position] as Column).type);
    const isNested = type.kind !== 'scalar' && syntax.name === 'text';
    return { name, position, type, readNested: isNested ? nestedReader(type, syntax) : undefined };
  });
  const emptyColumns = columnsOf(targetsOf(wanted), wanted);
  const pieces = (await fetchRuns(read, context)).map((run) => {
    const produce = (send: SendRows): Promise<void> =>
      sendRun(run, syntax, wanted, send, context).catch((error: unknown) => {
        throw error instanceof LineFault ? cannotRead('BAD_DATA', run.file.location, error.message) : error;
      });
    return { ...run, emptyColumns, produce };
  });
  return streamBatches(read, pieces, context);
}
