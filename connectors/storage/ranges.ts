import type { ByteRange } from './storage.ts';

/** A second request costs about as much as this many bytes. */
const MAX_GAP_BYTES = 256 << 10;
/** Bridged gaps add at most this share to a fetch. */
const MAX_WASTE = 1 / 8;

export function totalBytes(ranges: readonly ByteRange[]): number {
  return ranges.reduce((sum, { start, end }) => sum + end - start, 0);
}

/** The same bytes as sorted ranges that neither touch nor overlap. The functions below take ranges in this form. */
export function normalize(ranges: readonly ByteRange[]): ByteRange[] {
  const merged: Array<{ start: number; end: number }> = [];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else if (start < end) merged.push({ start, end });
  }
  return merged;
}

export function subtract(ranges: readonly ByteRange[], removed: readonly ByteRange[]): ByteRange[] {
  const rest: ByteRange[] = [];
  let index = 0;
  for (let { start, end } of ranges) {
    for (let cut = removed[index]; cut && cut.start < end; cut = removed[++index]) {
      if (cut.start > start) rest.push({ start, end: cut.start });
      start = Math.max(start, cut.end);
      if (cut.end > end) break;
    }
    if (start < end) rest.push({ start, end });
  }
  return rest;
}

/** Fills the narrowest gaps between ranges, which trades a few unwanted bytes for fewer requests. */
export function bridgeGaps(ranges: readonly ByteRange[]): ByteRange[] {
  const gaps = ranges.slice(1).map((range, index) => ({ start: (ranges[index] as ByteRange).end, end: range.start }));
  let allowance = totalBytes(ranges) * MAX_WASTE;
  const bridges = gaps
    .filter(({ start, end }) => end - start <= MAX_GAP_BYTES)
    .sort((a, b) => a.end - a.start - (b.end - b.start))
    .filter(({ start, end }) => {
      allowance -= end - start;
      return allowance >= 0;
    });
  return normalize([...ranges, ...bridges]);
}

export function cutInto({ start, end }: ByteRange, maxBytes: number): ByteRange[] {
  return Array.from({ length: Math.ceil((end - start) / maxBytes) }, (_, index) => ({
    start: start + index * maxBytes,
    end: Math.min(end, start + (index + 1) * maxBytes),
  }));
}

/** Runs of ranges, each of at most `maxBytes` in all. */
export function inBatches(ranges: readonly ByteRange[], maxBytes: number): ByteRange[][] {
  const batches: ByteRange[][] = [];
  let free = 0;
  for (const range of ranges.flatMap((whole) => cutInto(whole, maxBytes))) {
    const bytes = range.end - range.start;
    if (bytes > free) {
      batches.push([]);
      free = maxBytes;
    }
    batches.at(-1)?.push(range);
    free -= bytes;
  }
  return batches;
}
