import type { Run } from '../cut-evenly.ts';
import type { Format } from '../format.ts';
import { type FileBatch, type FileBatches, streamBatches } from '../stream-batches.ts';
import { textOptions } from '../text/options.ts';
import { LineViews } from './line-views.ts';
import {
  cutLog,
  estimatedRowsOf,
  fetchRuns,
  inspectStart,
  LogLines,
  type LogRange,
  type LogStart,
} from './log-file.ts';
import { LINES_OPTION_NAMES } from './options.ts';

interface LinesPiece extends LogRange {
  /** A text that each wanted line holds, as in `line LIKE '%ERROR%'`. The kernel checks that again. */
  readonly needle: string | undefined;
}

function countLines(block: Buffer): number {
  let count = 0;
  for (let at = block.indexOf(0x0a); at >= 0; at = block.indexOf(0x0a, at + 1)) count++;
  return count;
}

async function* batchesOf(
  lines: LogLines,
  { range, fileNumber }: Run<LinesPiece>,
  isWanted: boolean,
  spareViews: LineViews[],
): AsyncGenerator<FileBatch> {
  const needle = range.needle ? Buffer.from(range.needle) : undefined;
  for await (const block of lines.blocks()) {
    const views = spareViews.pop() ?? new LineViews();
    const column = isWanted ? views.columnOf(block, needle) : undefined;
    const rows = column?.length ?? countLines(block);
    lines.context.metrics.rowsScanned += rows;
    const onRelease = (): void => void spareViews.push(views);
    yield { columns: column ? [column] : [], rows, fileNumber, onRelease };
  }
}

/** A row for each line, in the column `line`. */
export const format: Format<LogStart, { readonly pieceBytes: number }, LinesPiece> = {
  optionNames: LINES_OPTION_NAMES,
  inspectsWholeFile: false,
  inspect: async (file, options, context) => (await inspectStart(file, textOptions(options), context)).start,

  merge: (files, options) => ({
    columns: [{ name: 'line', type: 'VARCHAR' }],
    estimatedRows: files.reduce((sum, { profile }) => sum + profile.estimatedRows, 0),
    layout: { pieceBytes: textOptions(options).pieceBytes },
  }),

  split({ file, profile }, { layout }, request) {
    const [needle] = request.predicates.flatMap(({ substring }) => substring ?? []).sort((a, b) => b.length - a.length);
    return cutLog(file, profile, layout.pieceBytes).map((cut) => ({ ...cut, piece: { ...cut.piece, needle } }));
  },

  async open(read, context) {
    const isWanted = read.columns.length > 0;
    const runs = await fetchRuns(read, context);
    const batches: FileBatches = {
      emptyColumns: isWanted ? [new LineViews().columnOf(Buffer.alloc(0))] : [],
      estimatedRows: estimatedRowsOf(runs),
      async produce(send) {
        const spareViews: LineViews[] = [];
        for (const run of runs) {
          const lines = new LogLines(run.file, run.range, context);
          for await (const batch of batchesOf(lines, run, isWanted, spareViews)) await send(batch);
        }
      },
    };
    return streamBatches(read, batches, context);
  },
};
