import { isUtf8 } from 'node:buffer';
import { mapBounded } from '../../../base/index.ts';
import type { ScanRequest } from '../../contracts/connector.ts';
import { storageFor } from '../../storage/index.ts';
import { runsOf } from '../cut-evenly.ts';
import { lineBlocks } from '../delimited/lines.ts';
import { hasSigns, type StagedFile, type StagedRows, selectStaged, stagedField } from '../extracted/staging.ts';
import type { Format } from '../format.ts';
import { textOptions } from '../text/options.ts';
import { encodingOfMark } from '../text/text-file.ts';
import { cutLog, inspectStart, LogLines, type LogRange, type LogStart, textOf } from './log-file.ts';
import { LINES_OPTION_NAMES } from './options.ts';

interface LinesPiece extends LogRange {
  readonly needle: string | undefined;
}

const PARALLEL_FILES = 4;
const SETTLED_MS = 60_000;
/** As the planner writes it. Any other condition is left to the kernel, which checks this one again too. */
const CONTAINS = /^"contains"\("line", CAST\('((?:[^'\n]|'')+)' AS VARCHAR\)\)$/;

function countLines(block: Buffer): number {
  let count = block.at(-1) === 0x0a ? 0 : 1;
  for (let at = block.indexOf(0x0a); at >= 0; at = block.indexOf(0x0a, at + 1)) count++;
  return count;
}

/** A text that each wanted line holds, as in `line LIKE '%ERROR%'`. */
function needleOf({ predicates }: ScanRequest): string | undefined {
  const texts = predicates.map(({ sql }) => CONTAINS.exec(sql)?.[1]?.replaceAll("''", "'") ?? '');
  return texts.sort((one, other) => other.length - one.length)[0] || undefined;
}

/** A copy of the block's lines that hold the text. */
function linesWith(block: Buffer, needle: Buffer): Buffer {
  const found = Buffer.allocUnsafe(block.length);
  let length = 0;
  for (let at = block.indexOf(needle); at >= 0; ) {
    const end = block.indexOf(0x0a, at) + 1;
    length += block.copy(found, length, block.lastIndexOf(0x0a, at) + 1, end);
    at = block.indexOf(needle, end);
  }
  return found.subarray(0, length);
}

async function* stagedLines(lines: LogLines, isWanted: boolean, needle?: string): AsyncGenerator<StagedRows> {
  for await (const block of lines.blocks()) {
    const count = countLines(block);
    lines.done += count;
    const kept = !isWanted
      ? Buffer.alloc(count, '\n')
      : needle
        ? linesWith(block, Buffer.from(needle))
        : Buffer.from(block);
    yield { text: hasSigns(kept) ? textOf(kept).replace(/[^\n]+/g, stagedField) : kept, count };
  }
}

/** The file itself, if the range is all of it and the kernel reads its lines rightly. That spares a copy. */
async function inPlace({ file, range, context }: LogLines): Promise<StagedFile | undefined> {
  if (range.end - range.start < file.size || range.codec !== 'none' || range.encoding !== 'utf-8') return undefined;
  // The kernel reads to the file's end, so a log that is still being written is copied.
  const now = file.mayGrow ? await (await storageFor(file.location)).stat(file.location, context) : undefined;
  if (now && (now.identity !== file.identity || Date.now() - (now.modified ?? 0) < SETTLED_MS)) return undefined;
  let [count, longestBytes] = [0, 0];
  for await (const block of lineBlocks(file, range, 'none', context)) {
    const startsOddly = count === 0 && (block[0] === 0x0a || encodingOfMark(block));
    if (startsOddly || hasSigns(block) || block.includes('\r') || !isUtf8(block)) return undefined;
    count += countLines(block);
    longestBytes = Math.max(longestBytes, block.length);
  }
  context.metrics.rowsScanned += count;
  const path = await context.cache.fetch({ ...file, mayGrow: false }, [range], context);
  return { path, longestBytes, hasQuotes: false, hasHeading: false };
}

/** A row for each line, in the column `line`. */
export const format: Format<LogStart, { readonly pieceBytes: number }, LinesPiece> = {
  optionNames: LINES_OPTION_NAMES,
  inspectsWholeFile: false,
  inspect: (file, options, context) => inspectStart(file, textOptions(options), context),

  merge: (files, options) => ({
    columns: [{ name: 'line', type: 'VARCHAR' }],
    estimatedRows: files.reduce((sum, { profile }) => sum + profile.estimatedRows, 0),
    layout: { pieceBytes: textOptions(options).pieceBytes },
  }),

  split({ file, profile }, { layout }, request) {
    const needle = needleOf(request);
    return cutLog(file, profile, layout.pieceBytes).map((cut) => ({ ...cut, piece: { ...cut.piece, needle } }));
  },

  async open(read, context) {
    const isWanted = read.columns.length > 0;
    const inputs = await mapBounded(runsOf(read), PARALLEL_FILES, async ({ file, range, fileNumber }) => {
      const lines = new LogLines(file, range, context);
      return {
        columns: isWanted ? ["coalesce(f0, '')"] : [],
        fileNumber: read.fileNumbers && fileNumber,
        rows: (isWanted && !range.needle && (await inPlace(lines))) || stagedLines(lines, isWanted, range.needle),
      };
    });
    return selectStaged(inputs, context);
  },
};
