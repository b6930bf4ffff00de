import { sum, sumBy } from '../../base/index.ts';

export interface ColumnNeed {
  /** The width that shows all of the column. */
  readonly most: number;
  /** Narrower than this, the column is better left out. */
  readonly least: number;
}

/** A space on each side, and a line. */
const FRAME = 3;
/** The column of ellipses that stands for the columns left out. */
const GAP = 1 + FRAME;

/** From both ends inwards: keys tend to come first, and totals last. */
function columnsThatFit(needs: readonly ColumnNeed[], room: number): Set<number> {
  if (sumBy(needs, ({ least }) => least + FRAME) <= room) return new Set(needs.keys());
  const shown = new Set([0]);
  let used = GAP + (needs[0]?.least ?? 0) + FRAME;
  const fits = (index: number): boolean => used + (needs[index]?.least ?? 0) + FRAME <= room;
  for (let [left, right] = [1, needs.length - 1]; left <= right && (fits(left) || fits(right)); ) {
    const index = fits(right) && (shown.size % 3 === 2 || !fits(left)) ? right-- : left++;
    used += (needs[index]?.least ?? 0) + FRAME;
    shown.add(index);
  }
  return shown;
}

/** Each column's width, so that the table is no wider than the terminal. 0 leaves a column out, and such columns are adjacent. */
export function fitColumns(needs: readonly ColumnNeed[], terminalWidth: number): number[] {
  const shown = columnsThatFit(needs, terminalWidth - 1);
  const room = terminalWidth - 1 - FRAME * shown.size - (shown.size < needs.length ? GAP : 0);
  const widthsUpTo = (limit: number): number[] =>
    needs.map(({ most, least }, index) =>
      shown.has(index) ? Math.max(1, Math.min(room, Math.max(least, Math.min(most, limit)))) : 0,
    );
  let limit = room;
  while (limit > 0 && sum(widthsUpTo(limit)) > room) limit--;
  return widthsUpTo(limit);
}
