import type { ReadContext } from '../../contracts/context.ts';
import { scanInKernel } from './kernel-scan.ts';
import { type FileScan, newSegment, type Segment } from './scanner.ts';
import { CHUNK_BYTES, countLineBreaks, isSeekable, type Packing } from './text-file.ts';
import { type Position, readWindows } from './windows.ts';

/** Where a file's records are. */
export interface Extent {
  readonly packing: Packing;
  /** As in `Position`. */
  readonly skip: number;
  /** No record is longer. */
  readonly longestBytes: number;
  /** At least one. */
  readonly segments: readonly Segment[];
}

/** V8 maps fresh memory for each string of over 128 KB. */
const WINDOW_BYTES = 1 << 16;
const USUAL_RECORD_BYTES = 2 << 20;

/** Joins neighbours until each has `bytes`. */
function joinSegments(segments: readonly Segment[], bytes: number): Segment[] {
  const joined: Segment[] = [];
  for (const segment of segments) {
    const last = joined.at(-1);
    if (last && (last.end - last.start < bytes || segment.start === segment.end)) {
      last.end = segment.end;
      last.rows += segment.rows;
      last.tidy &&= segment.tidy;
    } else joined.push({ ...segment });
  }
  return joined;
}

/** Shows the scanner a file's start and end, and all between them that the kernel cannot rule out as known. */
export async function scanFile(scan: FileScan, context: ReadContext): Promise<Extent> {
  const { file, scanner, preamble, pieceBytes } = scan;
  const { packing } = file;
  const seekable = isSeekable(packing);
  const chunkBytes = Math.min(CHUNK_BYTES, pieceBytes);
  const segments: Segment[] = [];
  let longestBytes = USUAL_RECORD_BYTES;

  /** Gives where the scan stopped, unless that is the end. */
  const scanFrom = async (from: Position, until: number): Promise<Position | undefined> => {
    let { offset } = from;
    for await (const window of readWindows(file, from, file.size, Math.min(WINDOW_BYTES, chunkBytes))) {
      const segment = newSegment(offset, window.lineAt(0));
      segments.push(segment);
      await scanner.scan(window, segment);
      offset += Buffer.byteLength(window.text.slice(0, window.used));
      segment.end = offset;
      longestBytes = Math.max(longestBytes, 3 * window.text.length);
      if (offset >= until && !window.last && window.text[window.used - 1] === '\n')
        return { offset, line: window.lineAt(window.used) };
    }
    return undefined;
  };

  const skip = seekable ? 0 : preamble.length;
  const offset = seekable ? packing.markBytes + Buffer.byteLength(preamble) : 0;
  const isSplit = seekable && scan.splittable;
  const isLarge = isSplit && file.size - offset > Math.min(scan.smallBytes ?? 8 * CHUNK_BYTES, 8 * pieceBytes);
  const line = 1 + countLineBreaks(preamble, 0, preamble.length);
  const from = await scanFrom({ offset, skip, line }, isLarge ? offset + 2 * chunkBytes : Infinity);
  if (from) {
    const middle = await scanInKernel({ ...scan, from, until: file.size - chunkBytes }, context);
    for (const segment of middle?.segments ?? []) segments.push(segment);
    await scanFrom(middle?.next ?? from, Infinity);
  }
  const pieces = joinSegments(segments, isSplit ? pieceBytes : Infinity);
  return {
    packing,
    skip,
    longestBytes,
    segments: isSplit ? pieces : pieces.map((all) => ({ ...all, end: file.size })),
  };
}
