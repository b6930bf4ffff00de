import { runsOf } from '../cut-evenly.ts';
import { QUOTE, SEPARATOR, type StagedRows, selectStaged, stagedField } from '../extracted/staging.ts';
import type { Format } from '../format.ts';
import { textOptions } from '../text/options.ts';
import { cutLog, inspectStart, LogLines, type LogRange, type LogStart, textOf } from './log-file.ts';
import { LINES_OPTION_NAMES } from './options.ts';

async function* stagedLines(lines: LogLines, isWanted: boolean): AsyncGenerator<StagedRows> {
  for await (const block of lines.blocks()) {
    let count = 0;
    for (let at = block.indexOf(0x0a); at >= 0; at = block.indexOf(0x0a, at + 1)) count++;
    lines.done += count;
    if (!isWanted) yield { text: '\n'.repeat(count), count };
    else if (!block.includes(SEPARATOR) && !block.includes(QUOTE)) yield { text: block, count };
    else yield { text: textOf(block).replace(/[^\n]+/g, stagedField), count };
  }
}

/** A row for each line, in the column `line`. */
export const format: Format<LogStart, { readonly pieceBytes: number }, LogRange> = {
  optionNames: LINES_OPTION_NAMES,
  inspectsWholeFile: false,
  inspect: (file, options, context) => inspectStart(file, textOptions(options), context),

  merge: (files, options) => ({
    columns: [{ name: 'line', type: 'VARCHAR' }],
    estimatedRows: files.reduce((sum, { profile }) => sum + profile.estimatedRows, 0),
    layout: { pieceBytes: textOptions(options).pieceBytes },
  }),

  split: ({ file, profile }, { layout }) => cutLog(file, profile, layout.pieceBytes),

  open(read, context) {
    const inputs = runsOf(read).map(({ file, range, fileNumber }) => ({
      columns: read.columns.map(() => "coalesce(f0, '')"),
      fileNumber: read.fileNumbers && fileNumber,
      rows: stagedLines(new LogLines(file, range, context), read.columns.length > 0),
    }));
    return selectStaged(inputs, context);
  },
};
