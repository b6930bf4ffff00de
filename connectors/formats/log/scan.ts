import type { ReadContext } from '../../context.ts';
import { runsOf } from '../cut-evenly.ts';
import { LineFault } from '../delimited/syntax.ts';
import { SEPARATOR, type StagedRows, selectStaged, stagedField } from '../extracted/staging.ts';
import type { FormatRead } from '../format.ts';
import { badLine } from '../text/errors.ts';
import { LogLines, type LogRange } from './log-file.ts';
import { type LineRules, matchLines } from './match-lines.ts';
import type { LinePattern } from './pattern.ts';

export interface LogPiece extends LogRange {
  /** As in `StagedInput`. Without it, the columns are text. */
  readonly columns?: readonly string[] | undefined;
}

/** Where a column's values come from. */
export interface GroupColumn {
  readonly group: number;
  /** Gives the text that is staged, or null for NULL. It may throw a `LineFault`. */
  readonly read: (text: string) => string | null;
}

export interface LogReading extends Omit<LineRules, 'matcher'> {
  readonly pattern: LinePattern;
  /** Those that are requested. */
  readonly columns: readonly GroupColumn[];
}

async function* stagedRows(lines: LogLines, reading: LogReading): AsyncGenerator<StagedRows> {
  const { columns } = reading;
  const { matcher, places } = reading.pattern.compile(columns.map(({ group }) => group));
  for await (const matches of matchLines(lines, { ...reading, matcher })) {
    let [text, count, at] = ['', 0, 0];
    try {
      for (; at < matches.length; at++) {
        const match = matches[at];
        if (!match) continue;
        for (let index = 0; index < columns.length; index++) {
          const value = match[places[index] as number];
          if (index > 0) text += SEPARATOR;
          if (value !== undefined) text += stagedField((columns[index] as GroupColumn).read(value));
        }
        text += '\n';
        count++;
      }
    } catch (error) {
      lines.done += at;
      throw error instanceof LineFault ? badLine(lines.file.location, await lines.lineNumber(), error.message) : error;
    }
    yield { text, count };
  }
}

export function openLog(
  read: FormatRead<unknown, LogPiece>,
  reading: LogReading,
  context: ReadContext,
): Promise<string> {
  const inputs = runsOf(read).map(({ file, range, fileNumber }) => ({
    columns: range.columns ?? read.columns.map((_, index) => `f${index}`),
    fileNumber: read.fileNumbers && fileNumber,
    rows: stagedRows(new LogLines(file, range, context), reading),
  }));
  return selectStaged(inputs, context);
}
