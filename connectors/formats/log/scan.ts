import { type Data, Utf8 } from 'apache-arrow';
import { ColumnBuilder } from '../../column-builder.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { FormatRead } from '../format.ts';
import { type SendRows, streamBatches } from '../stream-batches.ts';
import { fetchRuns, LogLines, type LogRange } from './log-file.ts';
import { type LineReader, type LineRules, matchLines } from './match-lines.ts';
import type { CompiledPattern, LinePattern } from './pattern.ts';

export interface LogPiece extends LogRange {
  /** As in `StreamedPiece`. Without them, the columns are text. */
  readonly conversions?: readonly string[] | undefined;
}

/** Where a column's values come from. */
export interface GroupColumn {
  readonly group: number;
  /** Gives the text for the kernel, or null for NULL. It is called as `LineReader.read` is. */
  readonly read: (text: string) => string | null;
}

export interface LogScan extends LineRules {
  readonly pattern: LinePattern;
  /** Those that are requested. */
  readonly columns: readonly GroupColumn[];
}

/** Gathers the requested columns as text. */
class TextCollector implements LineReader {
  readonly matcher: RegExp;
  readonly #columns: ReadonlyArray<Pick<GroupColumn, 'read'> & { place: number; builder: ColumnBuilder }>;

  constructor({ matcher, places }: CompiledPattern, columns: readonly GroupColumn[], rows: number) {
    this.matcher = matcher;
    this.#columns = columns.map(({ read }, index) => {
      return { read, place: places[index] as number, builder: new ColumnBuilder(new Utf8(), rows) };
    });
  }

  read(match: RegExpExecArray): void {
    for (const { read, place, builder } of this.#columns) {
      const value = match[place];
      const text = value === undefined ? null : read(value);
      if (text === null) builder.addNull();
      else builder.addText(text);
    }
  }

  finish(): Data[] {
    return this.#columns.map(({ builder }) => builder.finish());
  }
}

export async function openLog(
  read: FormatRead<unknown, LogPiece>,
  scan: LogScan,
  context: ReadContext,
): Promise<string> {
  const compiled = scan.pattern.compile(scan.columns.map(({ group }) => group));
  let usualRows = 0;
  const nextCollector = (): TextCollector => new TextCollector(compiled, scan.columns, usualRows);
  const emptyColumns = nextCollector().finish();
  const pieces = (await fetchRuns(read, context)).map((run) => {
    const produce = async (send: SendRows): Promise<void> => {
      const lines = new LogLines(run.file, run.range, context);
      for await (const { reader, rows } of matchLines(lines, nextCollector, scan)) {
        usualRows = rows + (rows >> 4);
        await send(reader.finish(), rows);
      }
    };
    return { ...run, emptyColumns, conversions: run.range.conversions, produce };
  });
  return streamBatches(read, pieces, context);
}
