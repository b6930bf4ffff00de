import { quoteText, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { kernelPath } from '../scan-sql.ts';
import { holdsOtherLongNumber } from './number-range.ts';
import { type FileScan, type KnownLines, MAX_PATTERN_LENGTH, newSegment, type Segment } from './scanner.ts';
import { CHUNK_BYTES, pause, readBytes, type TextFile } from './text-file.ts';
import { type Position, TextWindow } from './windows.ts';

/** The scan stops at the first record boundary from the offset `until` on. */
type KernelScan = FileScan & { readonly from: Position; readonly until: number };

interface Scanned {
  readonly segments: readonly Segment[];
  readonly next: Position;
}

const MAX_MULTILINE_LENGTH = 1 << 16;
const UNKNOWN_LINES_BEFORE_RESTART = 20_000;
const BATCH_BYTES = 16 << 20;
const MAX_ATTEMPTS = 4;

/** Gives every line's length, and the text of the lines that are not known. */
function linesSql(file: TextFile, { pattern, except, lineEnd, hasLongDoubles }: KnownLines): string {
  return `SELECT coalesce(strlen(line), 0)::INTEGER, CASE
      WHEN line IS NULL THEN ''
      WHEN NOT regexp_full_match(line, ${quoteText(pattern)}) THEN line
      ${except ? `WHEN regexp_matches(line, ${quoteText(`^${except}`)}, 'i') THEN line` : ''}
      ${hasLongDoubles ? `WHEN ${holdsOtherLongNumber('line')} THEN line` : ''} END
    FROM read_csv(${kernelPath(file.path)}, auto_detect = false, columns = {line: 'VARCHAR'}, header = false,
      delim = chr(30), quote = '', escape = '', new_line = '${lineEnd === '\n' ? '\\n' : '\\r\\n'}',
      compression = 'none', hive_partitioning = false)`;
}

async function attempt(
  scan: KernelScan,
  known: KnownLines,
  context: ReadContext,
): Promise<Scanned | 'again' | undefined> {
  const { file, scanner, from, until, pieceBytes } = scan;
  const endBytes = known.lineEnd.length;
  let segment = newSegment(from.offset, from.line);
  const segments = [segment];
  let offset = file.packing.markBytes;
  let line = from.line;
  let unfinished = '';
  let unknownLines = 0;
  let checkedLine = line;
  let unpaused = 0;
  const pass = (count: number): void => {
    segment.rows += scanner.passRows?.(line, count) ?? count;
    line += count;
  };
  const batchRows = Math.min(32_768, Math.ceil(BATCH_BYTES / (from.offset / from.line)));
  for await (const batch of context.kernel.stream(linesSql(file, known), { ...context.statement, batchRows })) {
    const lengths: Int32Array = batch.getChildAt(0)?.toArray();
    const texts = batch.getChildAt(1);
    const valid = texts?.nullCount && texts.data[0]?.offset === 0 ? texts.data[0].nullBitmap : undefined;
    const batchEnd = offset + sum(lengths) + batch.numRows * endBytes;
    // The usual batch has nothing new and no boundary in it, and needs no look at its lines.
    const isWithin = offset >= from.offset && batchEnd < Math.min(until, segment.start + pieceBytes);
    if (texts?.nullCount === batch.numRows && unfinished === '' && isWithin) {
      pass(batch.numRows);
      segment.end = batchEnd;
      offset = batchEnd;
      continue;
    }
    for (let row = 0; row < batch.numRows; row++) {
      const start = offset;
      offset += (lengths[row] as number) + endBytes;
      if (start < from.offset && offset > from.offset) return undefined;
      if (start < from.offset || segment.end >= until) continue;
      // Arrow's own test for null costs more than all else that is done for a known line.
      const isKnown = valid && !((valid[row >> 3] as number) & (1 << (row & 7)));
      const text: string | null = isKnown ? null : texts?.get(row);
      if (text === null) {
        if (unfinished !== '') return undefined;
        pass(1);
      } else {
        unknownLines++;
        const window = new TextWindow(unfinished + text + known.lineEnd, false, line);
        await scanner.scan(window, segment);
        unpaused += window.text.length;
        if (unpaused > CHUNK_BYTES) {
          unpaused = 0;
          await pause(file);
        }
        line = window.lineAt(window.used);
        unfinished = window.text.slice(window.used);
        if (unfinished.length > MAX_MULTILINE_LENGTH) return undefined;
        if (unfinished !== '') continue;
      }
      segment.end = offset;
      if (offset < until && offset - segment.start >= pieceBytes) {
        segment = newSegment(offset, line);
        segments.push(segment);
      }
    }
    if (unknownLines > UNKNOWN_LINES_BEFORE_RESTART && offset < file.size / 2) {
      if (scanner.knownLines()?.pattern !== known.pattern) return 'again';
      // Where most lines are unknown, the scanner alone is quicker.
      if (line - checkedLine < 2 * unknownLines) return undefined;
      [unknownLines, checkedLine] = [0, line];
    }
  }
  // The offsets hold only if the lines account for every byte, and came in their order.
  const expected = file.size + ((await followsLineEnd(file, file.size)) ? 0 : endBytes);
  if (offset !== expected || segment.end < until || segment.end > file.size) return undefined;
  for (const { end } of segments) if (!(await followsLineEnd(file, end))) return undefined;
  return { segments, next: { offset: segment.end, line } };
}

function sum(lengths: Int32Array): number {
  let total = 0;
  for (let index = 0; index < lengths.length; index++) total += lengths[index] as number;
  return total;
}

async function followsLineEnd(file: TextFile, offset: number): Promise<boolean> {
  for await (const bytes of readBytes(file, { start: offset - 1, end: offset })) return bytes[0] === 0x0a;
  return false;
}

/**
 * Has the kernel check each line, on all its threads, against what the scanner knows; only lines with something new
 * reach the scanner. Gives undefined if the file does not suit that, or has a fault, which the scanner then finds.
 */
export async function scanInKernel(scan: KernelScan, context: ReadContext): Promise<Scanned | undefined> {
  try {
    for (let attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
      const known = scan.scanner.knownLines();
      if (!known || known.pattern.length > MAX_PATTERN_LENGTH) break;
      const result = await attempt(scan, known, context);
      if (result !== 'again') return result;
    }
  } catch (error) {
    throwIfCancelled(context.signal);
    if (!(error instanceof SpringbokError)) throw error;
  }
  return undefined;
}
