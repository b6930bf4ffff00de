import { type Columns, columnsOf, type GridRow, isBare, textsOf } from './grid.ts';
import { amountOf } from './sums.ts';
import { isOpenKey, namesPayment, patternOf, totalWording } from './words.ts';

// In a journal or a statement, one row pays for several others. Unlike a subtotal, it is a record like them.

export interface Group {
  /** The row that sums the members. */
  readonly row: GridRow;
  readonly members: readonly GridRow[];
}

const holdsForMost = <T>(all: readonly T[], test: (one: T) => boolean): boolean =>
  all.filter(test).length > all.length / 2;

/** Whether a column keeps a running balance, which each summing row moves by its amount. A subtotal would not. */
function movesBalance(groups: readonly Group[], rows: readonly GridRow[], { amounts }: Columns): boolean {
  const summing = new Set(groups.map(({ row }) => row));
  const places = rows.flatMap((row, at) => (summing.has(row) && rows[at - 1] && rows[at + 1] ? at : []));
  const moves = (at: number, balance: number, side: number, mark: '.' | ','): boolean => {
    const [row, other] = [rows[at], rows[at + side]] as [GridRow, GridRow];
    const change = Math.abs(amountOf(row.text(balance), mark) - amountOf(other.text(balance), mark));
    const isChange = (column: number): boolean =>
      column !== balance && Math.abs(Math.abs(amountOf(row.text(column), mark)) - change) < 0.005;
    return (
      change > 0 && other.text(balance) !== '' && amountOf(other.text(balance), mark) !== 0 && amounts.some(isChange)
    );
  };
  const isBalance = (column: number, side: number): boolean =>
    (['.', ','] as const).some((mark) => places.every((at) => moves(at, column, side, mark)));
  return places.length > 0 && amounts.slice(-2).some((column) => isBalance(column, -1) || isBalance(column, 1));
}

/**
 * A subtotal names its group, or says that it is a total. A payment names an account that recurs, where the members'
 * accounts vary, and also has a side or a reference of its own.
 */
function hasOwnEntries(groups: readonly Group[], columns: Columns): boolean {
  const members = groups.flatMap((group) => group.members);
  const isOwn = (at: number): boolean =>
    groups.every(({ row }) => !isOpenKey(row.text(at)) && !totalWording(row.text(at))) &&
    holdsForMost(groups, (group) => group.members.some((member) => member.text(at) !== group.row.text(at)));
  const own = [...columns.classes.keys()].filter(isOwn).map((at) => ({
    isText: columns.classes.get(at) === 'text',
    summing: new Set(groups.map(({ row }) => row.text(at))),
    summed: new Set(members.map((member) => member.text(at))),
  }));
  const isAccount = ({ isText, summing, summed }: (typeof own)[number]): boolean =>
    summing.size <= groups.length / 2 &&
    summed.size > 1 &&
    (isText || [...summing, ...summed].every((text) => /^\d{3,}$/.test(text)));
  const isSide = ({ isText, summing, summed }: (typeof own)[number]): boolean =>
    isText && summing.size === 1 && summed.size === 1 && !summed.has('');
  const isReference = ({ isText, summing, summed }: (typeof own)[number]): boolean =>
    isText &&
    summing.size + summed.size === groups.length + members.length &&
    [...summing].every((text) => /\d/.test(text)) &&
    new Set([...summing, ...summed].map(patternOf)).size === 1;
  return own.some(isAccount) && own.some((one) => isSide(one) || isReference(one));
}

/** Whether the rows that sum others are payments. With only a date and a text, nothing but that text can tell. */
export function isJournal(groups: readonly Group[], rows: readonly GridRow[], columns: Columns): boolean {
  const saysSo = ({ row }: Group): boolean =>
    (!isBare(row) || row.classOf(columns.first) === 'number') && textsOf(row).some(namesPayment);
  const isWordedAsTotal = ({ row }: Group): boolean => columnsOf(row).some((at) => totalWording(row.text(at)));
  if (holdsForMost(groups, saysSo)) return true;
  return (
    !holdsForMost(groups, isWordedAsTotal) && (movesBalance(groups, rows, columns) || hasOwnEntries(groups, columns))
  );
}
