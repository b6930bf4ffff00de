import { Data, Utf8View } from 'apache-arrow';
import { BatchMemory } from '../batch-memory.ts';
import type { Format } from '../format.ts';
import { type StreamedPiece, streamBatches } from '../stream-batches.ts';
import { textOptions } from '../text/options.ts';
import { cutLog, fetchRuns, inspectStart, LogLines, type LogRange, type LogStart } from './log-file.ts';
import { LINES_OPTION_NAMES } from './options.ts';

const LF = 0x0a;
const INLINE_BYTES = 12;
const VIEW_BYTES = 16;

interface LinesPiece extends LogRange {
  /** A text that each wanted line holds, as in `line LIKE '%ERROR%'`. The kernel checks that again. */
  readonly needle: string | undefined;
}

function countLines(block: Buffer): number {
  let count = 0;
  for (let at = block.indexOf(LF); at >= 0; at = block.indexOf(LF, at + 1)) count++;
  return count;
}

/** The lines of a text, or those that hold the needle, as views of it. Every line must end with a line feed. */
function viewsOf(text: Buffer, needle: Buffer | undefined, memory: BatchMemory): Data {
  const source = new DataView(text.buffer, text.byteOffset, text.length);
  let views = memory.take(VIEW_BYTES * (1 + (text.length >> 6)));
  let words = new Int32Array(views.buffer, views.byteOffset, views.length / 4);
  let count = 0;
  for (let next = 0; next < text.length; count++) {
    const found = needle ? text.indexOf(needle, next) : next;
    if (found < 0) break;
    const start = found > next ? text.lastIndexOf(LF, found - 1) + 1 : next;
    const end = text.indexOf(LF, found);
    const at = 4 * count;
    if (at === words.length) {
      views = memory.take(4 * views.length).fill(views);
      words = new Int32Array(views.buffer, views.byteOffset, views.length / 4);
    }
    // A view is a length, and then either the bytes, padded with zeros, or four of them, 0 and their offset.
    words[at] = end - start;
    words[at + 1] = end - start > INLINE_BYTES ? source.getInt32(start, true) : 0;
    words[at + 2] = 0;
    words[at + 3] = end - start > INLINE_BYTES ? start : 0;
    if (end - start <= INLINE_BYTES)
      for (let from = start; from < end; from++) views[4 * at + 4 + from - start] = text[from] as number;
    next = end + 1;
  }
  return new Data(new Utf8View(), 0, count, 0, [undefined, words] as unknown as Data['buffers'], [], undefined, [text]);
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
    const emptyColumns = isWanted ? [viewsOf(Buffer.alloc(0), undefined, new BatchMemory())] : [];
    const pieces = (await fetchRuns(read, context)).map((run) => {
      const needle = run.range.needle ? Buffer.from(run.range.needle) : undefined;
      const produce: StreamedPiece['produce'] = async (send, memory) => {
        for await (const block of new LogLines(run.file, run.range, context).blocks(memory)) {
          const column = isWanted ? viewsOf(block, needle, memory) : undefined;
          await send(column ? [column] : [], column?.length ?? countLines(block));
        }
      };
      return { ...run, emptyColumns, produce };
    });
    return streamBatches(read, pieces, context);
  },
};
