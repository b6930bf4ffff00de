import type { FileScan, Segment } from './scanner.ts';
import { countLineBreaks, isSeekable, type Packing } from './text-file.ts';
import { readWindows } from './windows.ts';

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

/** Shows the scanner all of a file's records. */
export async function scanFile(scan: FileScan): Promise<Extent> {
  const { file, scanner, preamble, pieceBytes } = scan;
  const { packing } = file;
  const seekable = isSeekable(packing);
  const isSplit = seekable && scan.splittable;
  const skip = seekable ? 0 : preamble.length;
  const line = 1 + countLineBreaks(preamble, 0, preamble.length);
  const segments: Segment[] = [];
  let offset = seekable ? packing.markBytes + Buffer.byteLength(preamble) : 0;
  let longestBytes = USUAL_RECORD_BYTES;
  for await (const window of readWindows(file, { offset, skip, line }, file.size, Math.min(WINDOW_BYTES, pieceBytes))) {
    const segment = { start: offset, line: window.lineAt(0), end: offset, rows: 0, tidy: true };
    segments.push(segment);
    await scanner.scan(window, segment);
    offset += window.isAscii ? window.used : Buffer.byteLength(window.text.slice(0, window.used));
    segment.end = offset;
    longestBytes = Math.max(longestBytes, 3 * window.text.length);
  }
  const pieces = joinSegments(segments, isSplit ? pieceBytes : Infinity);
  return {
    packing,
    skip,
    longestBytes,
    segments: isSplit ? pieces : pieces.map((all) => ({ ...all, end: file.size })),
  };
}
