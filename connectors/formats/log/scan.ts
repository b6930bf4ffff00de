import type { ReadContext } from '../../contracts/context.ts';
import { runsOf } from '../cut-evenly.ts';
import { plainField, SEPARATOR, selectStaged, stagedField } from '../extracted/staging.ts';
import type { FormatRead } from '../format.ts';
import { LogLines, type LogRange } from './log-file.ts';
import { type LineReader, type LineRules, matchLines } from './match-lines.ts';
import type { LinePattern } from './pattern.ts';

export interface LogPiece extends LogRange {
  /** As in `StagedInput`. Without it, the columns are text. */
  readonly columns?: readonly string[] | undefined;
}

/** Where a column's values come from. */
export interface GroupColumn {
  readonly group: number;
  /** Gives the text that is staged, or null for NULL. It is called as `LineReader.read` is. */
  readonly read: (text: string) => string | null;
}

export interface LogReading extends LineRules {
  readonly pattern: LinePattern;
  /** Those that are requested. */
  readonly columns: readonly GroupColumn[];
}

function lineReader({ pattern, columns }: LogReading): LineReader {
  const { matcher, places } = pattern.compile(columns.map(({ group }) => group));
  return {
    matcher,
    read(match, _line, hasSigns) {
      let row = '';
      for (let index = 0; index < columns.length; index++) {
        const value = match[places[index] as number];
        if (index > 0) row += SEPARATOR;
        if (value === undefined) continue;
        const text = (columns[index] as GroupColumn).read(value);
        row += hasSigns ? stagedField(text) : plainField(text);
      }
      return `${row}\n`;
    },
  };
}

export function openLog(
  read: FormatRead<unknown, LogPiece>,
  reading: LogReading,
  context: ReadContext,
): Promise<string> {
  const reader = lineReader(reading);
  const inputs = runsOf(read).map(({ file, range, fileNumber }) => ({
    columns: range.columns ?? read.columns.map((_, index) => `f${index}`),
    fileNumber: read.fileNumbers && fileNumber,
    rows: matchLines(new LogLines(file, range, context), () => reader, reading),
  }));
  return selectStaged(inputs, context);
}
