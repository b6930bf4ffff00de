import type { Row } from './grid.ts';

const UNIT = /^(\(\D+\)|\[\D+\]|\p{Sc}|%|°[CF]|[kmc]?[gml]|m[²³]|m?s|min|h|kWh?|lbs?|pcs|units|days|EUR|USD|GBP)$/u;
const TOTAL = /^(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totaal|totale|合計|合计|总计|(.+) total):?$/i;
const NOTE = /^([*†©#] |\*|(sources?|notes?)\s*:|(generated|exported|printed|created) (on|by|at|from)\b)/i;
const MAX_NOTE_ROWS = 20;

function numberAt(row: Row | undefined, column: number): number | undefined {
  const value = row?.value(column);
  return value?.kind === 'integer' || value?.kind === 'float' ? Number(value.text) : undefined;
}

function withoutUnits(rows: readonly Row[]): readonly Row[] {
  const [first, second] = rows;
  if (!first?.isAllText || !second) return rows;
  const units = first.filled.filter((column) => !/^-+$/.test(first.text(column)));
  const isUnit = (column: number): boolean => UNIT.test(first.text(column)) && numberAt(second, column) !== undefined;
  return units.every(isUnit) ? rows.slice(1) : rows;
}

/** Notes are lone texts after the last empty row, which are worded as notes or stand below values that are not text. */
function withoutNotes(rows: readonly Row[]): readonly Row[] {
  let end = rows.length;
  while (end > 0 && rows[end - 1]?.filled.length === 1 && rows[end - 1]?.isAllText) end--;
  const start = rows.findIndex((row, at) => at >= end && at > 0 && row.index > (rows[at - 1] as Row).index + 1);
  const [note, last] = [rows[start], rows[end - 1]];
  if (!note || !last || last.filled.length < 2 || rows.length - start > MAX_NOTE_ROWS) return rows;
  const column = note.filled[0] as number;
  const isSentenceBelowValues =
    note.text(column).includes(' ') && rows.slice(0, end).every((row) => !row.isText(column));
  return NOTE.test(note.text(column)) || isSentenceBelowValues ? rows.slice(0, start) : rows;
}

/** Whether a row's only text is `Total` or the like, or `North Total` below a row of North. */
function isLabelledTotal(row: Row, above: Row | undefined): boolean {
  const [first, second] = row.filled;
  // Most rows are told apart here, before all their cells are read.
  const label = second === undefined || !above ? null : TOTAL.exec(row.text(first));
  if (!label || row.filled.slice(1).some((column) => row.isText(column))) return false;
  return label[1] === undefined || label[1] === above?.text(first);
}

function addsUp(total: Row, rows: readonly Row[]): boolean {
  return total.filled.some((column) => {
    const claimed = numberAt(total, column);
    if (!claimed) return total.value(column)?.kind === 'unknown';
    const sum = rows.reduce((partial, row) => partial + (numberAt(row, column) ?? 0), 0);
    // A total that was typed or exported may be rounded to cents.
    return Math.abs(sum - claimed) <= 0.005 + 1e-12 * Math.abs(claimed);
  });
}

/** A row is a total only if it says so and holds the sum of the rows since the last total, or of all rows. */
function withoutTotals(rows: readonly Row[]): readonly Row[] {
  const kept: Row[] = [];
  let groupStart = 0;
  for (const [position, row] of rows.entries()) {
    if (!isLabelledTotal(row, kept.at(-1))) kept.push(row);
    else {
      const isTotal = addsUp(row, kept.slice(groupStart)) || (position === rows.length - 1 && addsUp(row, kept));
      if (!isTotal) kept.push(row);
      groupStart = kept.length;
    }
  }
  return kept;
}

/** Leaves out what is written for the eye: a row of units, totals that would count twice, and notes at the foot. */
export function withoutExtraRows(body: readonly Row[]): readonly Row[] {
  return withoutTotals(withoutNotes(withoutUnits(body)));
}
