import type { Columns, GridRow } from './grid.ts';
import { amountOf, RunningSums } from './sums.ts';
import { totalWording } from './words.ts';

const MAX_ROWS_AVERAGED = 1000;

/**
 * Whether a total closes a pivot table whose subtotals no sum would show, as those of averages, of maxima or beside
 * collapsed groups. `rows` are the rows that were taken for data. `isNamed` is whether the header is a pivot table's.
 */
export function mayHideSubtotals(
  total: GridRow,
  rows: readonly GridRow[],
  columns: Columns,
  isNamed: boolean,
): boolean {
  const [[first, ...rest], numbers] = [rows, columns.amountsIn(total)];
  if (!first || rest.length < 2 || numbers.length === 0 || !totalWording(total.text(columns.first))) return false;
  const isTypical = (at: number): boolean => {
    const signs = new Set(rows.map((row) => Math.sign(amountOf(row.text(at)) - amountOf(total.text(at)))));
    return signs.has(0) || signs.size > 1;
  };
  const isCompact = columns.classes.size === columns.amounts.length + 1;
  if (!isNamed && !(isCompact && /^grand|ergebnis/i.test(total.text(columns.first)) && numbers.every(isTypical)))
    return false;
  const sums = new RunningSums(rows);
  if (numbers.some((at) => sums.compare(total, [at], 'sum').all)) return false;
  // One level has each label once, and sorts them.
  const labels = rows.map((row) => row.text(columns.first));
  const { compare } = new Intl.Collator('en', { numeric: true });
  if (labels.slice(1).every((label, at) => compare(labels[at] as string, label) < 0)) return false;
  if (!sums.compare(total, numbers, 'mean').all) return true;
  // All rows weigh the same then, so a first subtotal would be the mean of the rows after it.
  const members = new RunningSums();
  return rest.slice(0, Math.min(MAX_ROWS_AVERAGED, rest.length - 1)).some((row) => {
    members.add(row);
    return members.compare(first, numbers, 'mean').all;
  });
}
