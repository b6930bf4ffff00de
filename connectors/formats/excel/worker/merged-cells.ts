import { groupBy } from '../../../../base/index.ts';
import { foldText } from '../../text/names.ts';
import { checkCellCount } from '../limits.ts';
import type { ExcelOptions } from '../options.ts';
import { address } from './cells.ts';
import type { Row } from './grid.ts';
import type { Sheet } from './sheets.ts';

const KEY_NAME =
  /(^|[^a-z])(id|no|nr|num|number|code|key|year|month|week|day|quarter|order|invoice|rank|group|level)\W*$|#|[a-z]I[dD]$/i;

interface Merge {
  readonly column: number;
  readonly first: Row;
  readonly others: readonly Row[];
}

function mergesByColumn(rows: readonly Row[], sheet: Sheet): Map<number, Merge[]> {
  const positions = new Map(rows.map((row, position) => [row.line - 1, position]));
  const merges: Merge[] = [];
  let cells = 0;
  for (const { top, left, bottom } of sheet.merges) {
    const start = positions.get(top);
    if (start === undefined) continue;
    let end = start + 1;
    while ((rows[end]?.line ?? Infinity) <= bottom + 1) end++;
    cells += end - start;
    checkCellCount(sheet.location, cells);
    if (end > start + 1) merges.push({ column: left, first: rows[start] as Row, others: rows.slice(start + 1, end) });
  }
  return groupBy(merges, ({ column }) => column);
}

/**
 * Repeats a label that is merged downwards in each of its rows. An amount stays in its first, so that it counts once.
 * Gives, by column, the doubt about a merged number that may be either.
 */
export function fillMergedCells(
  rows: readonly Row[],
  names: ReadonlyMap<number, string>,
  sheet: Sheet,
  { fillMerged }: ExcelOptions,
): Map<number, string> {
  const doubts = new Map<number, string>();
  if (sheet.merges.length === 0 || fillMerged === false) return doubts;
  const [merges, columns] = [mergesByColumn(rows, sheet), [...names.keys()]];
  for (const [column, own] of merges) {
    const name = names.get(column) ?? '';
    const numbers = own.map(({ first }) => first).filter((row) => row.classOf(column) === 'number');
    const isWhole = numbers.every((row) => /^\d+$/.test(row.text(column)));
    const isText = rows.some((row) => row.classOf(column) === 'text');
    // Labels stand left of what they group.
    const before = columns.filter((other) => other < column);
    const isLabel = numbers.length === 0 || isText || (isWhole && (before.length === 0 || KEY_NAME.test(name)));
    const isListed =
      typeof fillMerged === 'object' ? fillMerged.some((one) => foldText(one) === foldText(name)) : fillMerged;
    if (isListed ?? isLabel) {
      for (const { first, others } of own) for (const row of others) row.copyFrom(first, column);
    } else if (isListed === undefined && isWhole && before.every((other) => merges.has(other))) {
      const problem = `the merged number in cell ${address((numbers[0] as Row).line - 1, column)} may be a label of its rows, or an amount that counts once`;
      doubts.set(column, `${problem}. Pass the columns of labels, as in fill_merged => ['a', 'b']`);
    }
  }
  return doubts;
}
