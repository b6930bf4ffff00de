import {
  addsUp,
  type Claim,
  isSentence,
  isSureTotalLabel,
  isTotalLabel,
  isUnit,
  isWordedAsNote,
  provesTotal,
} from '../../text/extra-rows.ts';
import { doubtfulRow } from './doubts.ts';
import type { Row } from './grid.ts';
import type { Layout } from './header.ts';

const MAX_NOTE_ROWS = 20;

function withoutUnits(rows: readonly Row[]): readonly Row[] {
  const [first, second] = rows;
  if (!first?.isAllText || !second) return rows;
  const units = first.filled.filter((column) => !/^-+$/.test(first.text(column)));
  // Dashes alone hold no value, as an empty row holds none, unless the table is of one column of text.
  if (units.length === 0 && second.filled.length === 1 && second.isAllText) return rows;
  const headsNumbers = (column: number): boolean => isUnit(first.text(column)) && second.number(column) !== undefined;
  return units.every(headsNumbers) ? rows.slice(1) : rows;
}

/** A printed report repeats its header on each page. Only in a table of text could that row be data. */
function withoutRepeats(rows: readonly Row[], header: Row | undefined): readonly Row[] {
  if (!header || rows.slice(0, 20).every((row) => row.isAllText)) return rows;
  const repeats = (row: Row): boolean =>
    row.filled.length === header.filled.length && row.filled.every((at) => row.text(at) === header.text(at));
  return header.isAllText ? rows.filter((row) => !repeats(row)) : rows;
}

/** Notes are lone texts after the last empty row. */
function withoutNotes(rows: readonly Row[]): readonly Row[] {
  let end = rows.length;
  while (end > 0 && rows[end - 1]?.filled.length === 1 && rows[end - 1]?.isAllText) end--;
  const start = rows.findIndex((row, at) => at >= end && at > 0 && row.index > (rows[at - 1] as Row).index + 1);
  const [note, last] = [rows[start], rows[end - 1]];
  if (!note || !last || last.filled.length < 2 || rows.length - start > MAX_NOTE_ROWS) return rows;
  const column = note.filled[0] as number;
  const text = note.text(column);
  if (isWordedAsNote(text) && column <= (last.filled[0] as number)) return rows.slice(0, start);
  const isOutOfPlace = text.includes(' ') && rows.slice(0, end).every((row) => !row.isText(column));
  if (!isOutOfPlace && !isSentence(text)) return rows;
  throw doubtfulRow(note, 'a note', `footer => ${rows.length - start} to drop it, or footer => 0 to read it as data`);
}

const namesGroup = (row: Row, above: Row): boolean =>
  /^(.+) total:?$/i.exec(row.text(row.filled[0]))?.[1] === above.text(row.filled[0]);

/** Whether a row's only text is `Total` or the like, or `North Total` below a row of North. */
function isLabelledTotal(row: Row, above: Row): boolean {
  // Most rows are told apart here, before all their cells are read.
  if (row.filled.length < 2 || !(isTotalLabel(row.text(row.filled[0])) || namesGroup(row, above))) return false;
  return !row.filled.slice(1).some((column) => row.isText(column));
}

function claimsOf(total: Row, rows: readonly Row[]): Claim[] {
  return total.filled.slice(1).map((column) => ({
    amount: total.number(column) ?? Number.NaN,
    terms: rows.map((row) => row.number(column) ?? 0),
  }));
}

/** A total sums the rows since the last total or, at the end, all rows. */
function withoutTotals(rows: readonly Row[], notes: number): readonly Row[] {
  const kept: Row[] = [];
  let groupStart = 0;
  for (const [position, row] of rows.entries()) {
    const above = kept.at(-1);
    if (!above || !isLabelledTotal(row, above)) {
      kept.push(row);
      continue;
    }
    const isLast = position === rows.length - 1;
    const readings = [kept.slice(groupStart), ...(isLast ? [kept] : [])].map((terms) => claimsOf(row, terms));
    const hasSureLabel = isSureTotalLabel(row.text(row.filled[0])) || namesGroup(row, above);
    if (!row.sumsAbove && !readings.some((claims) => provesTotal(claims, hasSureLabel))) {
      const asData = 'footer => 0 to read it as data';
      if (isLast) throw doubtfulRow(row, 'a total', `footer => ${notes + 1} to drop it, or ${asData}`);
      if (readings.flat().some((claim) => claim.amount !== 0 && addsUp(claim)))
        throw doubtfulRow(row, 'a total', asData);
      kept.push(row);
    }
    groupStart = kept.length;
  }
  return kept;
}

/** Leaves out what is written for the eye: units, repeated headers, totals that would count twice, and notes. */
export function withoutExtraRows({ header, body }: Layout, footer: number | undefined): readonly Row[] {
  const rows = header ? withoutRepeats(withoutUnits(body), header) : body;
  if (footer !== undefined) return rows;
  const aboveNotes = withoutNotes(rows);
  return withoutTotals(aboveNotes, rows.length - aboveNotes.length);
}
