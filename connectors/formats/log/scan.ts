import { type Data, Utf8 } from 'apache-arrow';
import { mapBounded } from '../../../base/index.ts';
import { ColumnBuilder } from '../../column-builder.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { FILE_NUMBER, type Run } from '../cut-evenly.ts';
import type { FormatRead } from '../format.ts';
import { unionAll } from '../scan-sql.ts';
import { type FileBatches, streamBatches } from '../stream-batches.ts';
import { estimatedRowsOf, fetchRuns, LogLines, type LogRange } from './log-file.ts';
import { type LineReader, type LineRules, matchLines } from './match-lines.ts';
import type { CompiledPattern, LinePattern } from './pattern.ts';

export interface LogPiece extends LogRange {
  /** SQL for each requested column, over the text in its place: `f0`, `f1` and so on. Without it, the columns are text. */
  readonly columns?: readonly string[] | undefined;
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
  const fields = read.columns.map((_, index) => `f${index}`);

  async function selectOf(runs: readonly Run<LogPiece>[]): Promise<string> {
    const batches: FileBatches = {
      emptyColumns: nextCollector().finish(),
      estimatedRows: estimatedRowsOf(runs),
      async produce(send) {
        for (const { file, range, fileNumber } of runs) {
          for await (const { reader, rows } of matchLines(new LogLines(file, range, context), nextCollector, scan)) {
            usualRows = rows + (rows >> 4);
            context.metrics.rowsScanned += rows;
            await send({ columns: reader.finish(), rows, fileNumber });
          }
        }
      },
    };
    const columns = fields.map((name) => ({ name, type: 'VARCHAR' }));
    const texts = await streamBatches({ ...read, columns }, batches, context);
    const list = [...(runs[0]?.range.columns ?? fields), ...(read.fileNumbers ? [FILE_NUMBER.name] : [])];
    return `SELECT ${list.join(', ') || 'NULL'} FROM (${texts})`;
  }

  // Neighbours that are converted alike share a stream.
  const groups: Run<LogPiece>[][] = [];
  for (const run of await fetchRuns(read, context)) {
    const last = groups.at(-1);
    if (last && last[0]?.range.columns?.join() === run.range.columns?.join()) last.push(run);
    else groups.push([run]);
  }
  return unionAll(await mapBounded(groups, 1, selectOf));
}
