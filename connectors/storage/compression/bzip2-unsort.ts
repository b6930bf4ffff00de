const LANES = 8;
/** A stretch starts at each row whose number is a multiple of this, and at the text's first row. */
const STRETCH_BITS = 10;
const STRETCH_MASK = (1 << STRETCH_BITS) - 1;

export const MAX_BLOCK_BYTES = 900_000;

// These keep nothing between blocks, so all files share them.
/** For each row, the next row times 256, plus its byte. */
const LINKS = new Int32Array(MAX_BLOCK_BYTES);
/** Each lane has room for a whole block, of which it usually touches its share. */
const LANE_BYTES = Buffer.allocUnsafeSlow(LANES * MAX_BLOCK_BYTES);

/**
 * Undoes the Burrows-Wheeler transform in place: turns the last column of the sorted rotations into the text. Each row
 * names the next, so following them waits for memory at every step. Several lanes therefore follow stretches of the text
 * at once, which are then put in order.
 */
export function unsort(column: Uint8Array, origin: number): void {
  const { length } = column;
  linkRows(column);
  const originStretch = origin & STRETCH_MASK ? ((length - 1) >> STRETCH_BITS) + 1 : origin >> STRETCH_BITS;
  const count = Math.max(originStretch, (length - 1) >> STRETCH_BITS) + 1;
  const { starts, ends, nexts } = follow(length, origin, originStretch, count);
  // A text that repeats itself comes back to its first stretch early.
  for (let filled = 0, stretch = originStretch; filled < length; stretch = nexts[stretch] as number) {
    filled += LANE_BYTES.copy(column, filled, starts[stretch], ends[stretch]);
  }
}

function linkRows(column: Uint8Array): void {
  const links = LINKS;
  const rows = new Int32Array(257);
  for (let at = 0; at < column.length; at++) (rows[(column[at] as number) + 1] as number)++;
  for (let byte = 1; byte < 256; byte++) (rows[byte] as number) += rows[byte - 1] as number;
  for (let at = 0; at < column.length; at++) {
    const byte = column[at] as number;
    links[(rows[byte] as number)++] = (at << 8) | byte;
  }
}

/** Gives where each stretch's bytes are in the lanes, and which stretch comes after it. */
function follow(
  length: number,
  origin: number,
  originStretch: number,
  count: number,
): Record<'starts' | 'ends' | 'nexts', Int32Array> {
  const [links, lanes] = [LINKS, LANE_BYTES];
  const [starts, ends, nexts] = [new Int32Array(count), new Int32Array(count), new Int32Array(count)];
  const [rows, stretches] = [new Int32Array(LANES).fill(-1), new Int32Array(LANES)];
  const places = Int32Array.from(rows, (_, lane) => lane * length);
  let taken = 0;
  const takeStretch = (lane: number): void => {
    rows[lane] = taken === count ? -1 : taken === originStretch ? origin : taken << STRETCH_BITS;
    if (taken === count) return;
    stretches[lane] = taken;
    starts[taken++] = places[lane] as number;
  };
  for (let lane = 0; lane < LANES; lane++) takeStretch(lane);
  for (let open = count; open > 0; ) {
    for (let lane = 0; lane < LANES; lane++) {
      const row = rows[lane] as number;
      if (row < 0) continue;
      const link = links[row] as number;
      const next = link >> 8;
      lanes[(places[lane] as number)++] = link;
      rows[lane] = next;
      if (next & STRETCH_MASK && next !== origin) continue;
      ends[stretches[lane] as number] = places[lane] as number;
      nexts[stretches[lane] as number] = next === origin ? originStretch : next >> STRETCH_BITS;
      open--;
      takeStretch(lane);
    }
  }
  return { starts, ends, nexts };
}
