import { groupBy, sumBy } from '../../../base/index.ts';
import { type Columns, type GridRow, isBare, numbersIn } from './grid.ts';
import { isJournal } from './journal.ts';
import { DEPTHS } from './subtotal-watch.ts';
import { type Agreement, amountOf, PROVING_DIGITS, RunningSums, toleranceOf } from './sums.ts';
import { namesWhole } from './words.ts';

// Some totals show only in the arithmetic of the whole table. Each way to group the rows proposes some, and earns
// points for the digits that add up and loses some for the rows that it cannot explain.

type Match = Agreement & { readonly row: GridRow };
export interface Proposal {
  readonly matches: readonly Match[];
  readonly points: number;
  readonly isExact: boolean;
  /** The matches are payments, and so data. */
  readonly isJournal?: boolean;
}

const MAX_UNGROUPED_ROWS = 10;
/** As many as `GROUP BY CUBE` makes of four keys. */
const MAX_KEY_SETS = 16;

/** As in a compact pivot table: each group's total comes before its members, which are groups too, `depth` levels down. */
function byPlace(rows: readonly GridRow[], amounts: readonly number[], depth: number, columns: Columns): Proposal[] {
  const groups: Array<{ row: GridRow; members: GridRow[]; isTelling: boolean }> = [];
  const mayRecover = amounts.some((amount) => amount < 0);
  const endOfGroup = (head: number, levels: number): number => {
    if (levels === 0) return head + 1;
    const [amount = 0, next = 0, second = 0, third] = amounts.slice(head, head + 4);
    const members: GridRow[] = [];
    let [at, rest] = [head + 1, amount];
    const isSpent = (): boolean => Math.abs(rest) < toleranceOf(amount, members.length);
    while (at < rows.length && (!isSpent() || Math.abs(rest - (amounts[at] as number)) <= Math.abs(rest))) {
      if (rest < 0 && !mayRecover && !isSpent()) break;
      members.push(rows[at] as GridRow);
      rest -= amounts[at] as number;
      at = endOfGroup(at, levels - 1);
    }
    // The prices of one, two and three of a thing add up too, and so do Fibonacci's numbers.
    const isSeries = /^(1.500|[23].000)$/.test((amount / next).toFixed(3)) || next - second === third;
    groups.push({ row: rows[head] as GridRow, members, isTelling: members.length > 2 || !isSeries });
    return isSpent() && members.length > 0 ? at : Number.NaN;
  };
  let ungrouped = 0;
  for (let at = 0; at < rows.length; at++) {
    const [count, end] = [groups.length, endOfGroup(at, depth)];
    if (end > at) at = end - 1;
    else if (++ungrouped > MAX_UNGROUPED_ROWS) return [];
    else groups.length = count;
  }
  const matches = groups.map((group) => {
    const summed = columns.amountsIn(group.row);
    const sums = summed.map((at) => group.row.text(at)).join();
    return { ...group, ...new RunningSums(group.members).compare(group.row, summed), sums };
  });
  // A sum that recurs tells nothing new, and the free choice of a group's size costs a digit.
  const telling = new Map(matches.filter((one) => one.digits > 0 && one.isTelling).map((one) => [one.sums, one]));
  const points = sumBy([...telling.values()], ({ digits }) => digits - 1) + Math.min(telling.size, 1) - 2 * ungrouped;
  const isExact = matches.every(({ row }) => isBare(row));
  return [{ matches, points, isExact, isJournal: groups.length > 1 && isJournal(groups, rows, columns) }];
}

/** As a sheet's indents or outline group them. A heading may also have amounts of its own, so it must add up. */
function byLevels(rows: readonly GridRow[], columns: Columns, isPivot: boolean): Proposal {
  const open: Array<{ row: GridRow; members: GridRow[] }> = [];
  const groups = rows.map((row) => {
    while (open.length > 0 && (open.at(-1)?.row.level ?? 0) >= (row.level ?? 0)) open.pop();
    open.at(-1)?.members.push(row);
    return open[open.push({ row, members: [] }) - 1] as (typeof open)[number];
  });
  const headings = groups.filter(({ members }) => members.length > 0);
  const judged = headings.map(({ row, members }) => {
    const summed = columns.amountsIn(row);
    const match = new RunningSums(members).compare(row, summed, 'mean');
    const isZero = [row, ...members].every((one) => summed.every((at) => amountOf(one.text(at)) === 0));
    return { ...match, row, all: match.all || isZero || isPivot };
  });
  const matches = judged.filter(({ all, digits }) => all || digits > 0);
  const points = sumBy(matches, ({ digits }) => digits + (isPivot ? 7 : 3)) - 3 * (judged.length - matches.length);
  return { matches, points, isExact: matches.length === judged.length };
}

/** As `GROUP BY ROLLUP` gives them, in any order: a row that leaves keys open sums the rows that share its other keys. */
function byKeys(rows: readonly GridRow[], columns: Columns): Proposal {
  const firstAmount = rows.reduce((at, row) => (columns.hasKey(row) ? at : Math.max(at, numbersIn(row)[0] ?? 0)), 0);
  const keys = [...columns.classes.keys()].filter((at) => at < firstAmount || !columns.amounts.includes(at));
  const keysOf = (row: GridRow): number[] =>
    keys.filter((at) => row.classOf(at) !== 'missing' && !namesWhole(row.text(at)));
  const open = rows.filter((row) => keysOf(row).length < keys.length);
  const keySets = [...groupBy(open, (row) => keysOf(row).join()).values()];
  const matches = new Map<GridRow, Match>();
  for (const alike of keySets.sort(([a], [b]) => keysOf(b).length - keysOf(a).length).slice(0, MAX_KEY_SETS)) {
    const given = keysOf(alike[0]);
    const groupOf = (row: GridRow): string => given.map((at) => row.text(at)).join('\0');
    const groups = groupBy(rows, groupOf);
    // Beside its total, a group may have one row whose key is really NULL.
    for (const row of [...groupBy(alike, groupOf).values()].filter(({ length }) => length < 3).flat()) {
      const members = groups.get(groupOf(row))?.filter((other) => other !== row && !matches.has(other));
      const summed = numbersIn(row).filter((at) => !keys.includes(at));
      const match = new RunningSums(members).compare(row, summed);
      if (match.all || match.digits > 0) matches.set(row, { ...match, row });
    }
  }
  const pointsOf = ({ row, all, digits, terms }: Match): number =>
    digits + (all && terms > 1 ? (keys.some((at) => namesWhole(row.text(at))) ? 3 : Math.min(terms - 1, 2)) : 0);
  const [found, misses] = [[...matches.values()], open.length - matches.size];
  return { matches: found, points: sumBy(found, pointsOf) - 2 * misses, isExact: misses === 0 };
}

/** The best proposal that is more than chance. `closing` is a total below the rows, which bears a proposal out if only the other rows add up to it. */
export function findSubtotals(
  rows: readonly GridRow[],
  columns: Columns,
  closing?: GridRow,
  isPivot = false,
): Proposal | undefined {
  if (rows.length < 3) return undefined;
  const hasMarks = rows.some((row) => numbersIn(row).some((at) => /[.,]/.test(row.text(at))));
  const marks = hasMarks ? (['.', ','] as const) : (['.'] as const);
  const placed = [rows, rows.toReversed()].flatMap((ordered) => {
    const all = columns.amountsIn(ordered[0] as GridRow);
    // Averages may stand beside the sums.
    return (all.length > 1 ? [all, all.slice(0, 1), all.slice(-1)] : [all]).flatMap((summed) =>
      marks.flatMap((mark) => {
        const amounts = ordered.map((row) => sumBy(summed, (at) => amountOf(row.text(at), mark)));
        // Each of a run of equal amounts, such as years, would pass for the total of the next.
        if (amounts.filter((amount, at) => amount === amounts[at - 1]).length > 0.9 * (rows.length - 1)) return [];
        return DEPTHS.flatMap((depth) => byPlace(ordered, amounts, depth, columns));
      }),
    );
  });
  const end = closing ?? (rows.at(-1) as GridRow);
  const closes = (totals: readonly Match[]): Agreement => {
    const left = new Set([end, ...totals.map(({ row }) => row)]);
    return new RunningSums(rows.filter((row) => !left.has(row))).compare(end, columns.amountsIn(end));
  };
  const keyed = byKeys(rows, columns);
  const levelled = rows.some(({ level }) => level)
    ? [byLevels(rows, columns, isPivot), byLevels(rows.toReversed(), columns, false)]
    : [];
  const judged = [keyed, ...levelled, ...placed].flatMap((proposal): Proposal[] => {
    let { matches, points } = proposal;
    const closed = matches.length > 0 && matches.every(({ row }) => row !== end) ? closes(matches) : undefined;
    const isClosed = closed !== undefined && closed.digits > 0 && closed.digits > closes([]).digits;
    if (isClosed)
      [matches, points] = [[...matches, { ...closed, row: end }], points + closed.digits + (closing ? 4 : 2)];
    const addsUp = matches.every(({ all }) => all);
    // With no total below them, the groups may be invoices and their payments.
    const isExact = proposal.isExact && addsUp && (isClosed || !placed.includes(proposal));
    const own = { matches, points: points - (addsUp ? 0 : 2), isExact, isJournal: proposal.isJournal && !isClosed };
    return matches.length > (placed.includes(proposal) ? 1 : 0) ? [own] : [];
  });
  // A journal may have subtotals too.
  const proven = judged.filter(({ points }) => points >= PROVING_DIGITS).sort((a, b) => b.points - a.points);
  return proven.find(({ isJournal }) => !isJournal) ?? proven[0];
}

/** The best proposal for a table's first rows. They are cut at a large amount, so that no group is left in part. */
export function findAtStart(rows: readonly GridRow[], columns: Columns): Proposal | undefined {
  const sizes = rows.map((row, at) => (at < rows.length / 2 ? 0 : amountOf(row.text(columns.amounts.at(-1) ?? 0))));
  return findSubtotals(rows.slice(0, 1 + sizes.lastIndexOf(sizes.reduce((a, b) => Math.max(a, b), 0))), columns);
}
