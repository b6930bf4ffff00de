import type { Row } from './grid.ts';
import { spelledDate } from './spelled-dates.ts';
import { spelledNumber } from './spelled-numbers.ts';

const MAX_TITLE_ROWS = 30;
const MAX_DETAIL_ROWS = 12;
const SAMPLE_ROWS = 100;

export interface Layout {
  /** The row just above the header, which may name groups of columns. */
  readonly groups?: Row | undefined;
  readonly header?: Row | undefined;
  readonly body: readonly Row[];
}

const follows = (row: Row | undefined, above: Row | undefined): boolean =>
  row !== undefined && above !== undefined && row.index === above.index + 1;

/** The columns that rows well inside the table usually fill. */
function usualColumns(rows: readonly Row[]): number[] {
  const sample = rows.slice(Math.min(rows.length, SAMPLE_ROWS) >> 1, SAMPLE_ROWS);
  const counts = new Map<number, number>();
  for (const column of sample.flatMap((row) => row.filled)) counts.set(column, (counts.get(column) ?? 0) + 1);
  return [...counts].filter(([, count]) => 3 * count > sample.length).map(([column]) => column);
}

/** Whether a row of names comes next, and fills a gap of this row above a value that is not text. */
function namesGroups(row: Row, next: Row, below: Row | undefined): boolean {
  return next.isAllText && Boolean(below?.filled.some((at) => !below.isText(at) && next.value(at) && !row.value(at)));
}

/** Whether these rows start with details such as `Exported: | Monday`, ended by an empty row and a wider header. */
function startsWithDetails(rows: readonly Row[]): boolean {
  const end = rows.findIndex((row, position) => position > 0 && !follows(row, rows[position - 1]));
  const header = rows[end];
  const isDetail = (row: Row): boolean => row.filled.length <= 2 || row.text(row.filled[0]).endsWith(':');
  if (!header?.isAllText) return false;
  return rows.slice(0, end).every((row) => isDetail(row) && row.filled.length < header.filled.length);
}

function isTitle(rows: readonly Row[], position: number, usual: readonly number[]): boolean {
  const [row, next, below] = rows.slice(position, position + 3) as [Row, Row?, Row?];
  if (!next) return false;
  // A data frame's export leaves the name of its first column empty.
  const lacksFirstName = follows(next, row) && String(next.filled.slice(1)) === String(row.filled);
  if (lacksFirstName) return false;
  if (2 * usual.filter((column) => row.value(column)).length <= usual.length && usual.length > 0) return true;
  if (row.filled.length === 1 && next.filled.length > 1 && next.isAllText) return true;
  // Above a table of one column, only a sentence and an empty row tell a title from the header.
  if (row.filled.length === 1 && !follows(next, row) && row.text(row.filled[0]).includes(' ')) {
    if (next.isAllText && follows(below, next) && !below?.isAllText) return true;
  }
  return namesGroups(row, next, below) || startsWithDetails(rows.slice(position, position + MAX_DETAIL_ROWS));
}

/** Whether a cell and the one below it both hold a date as text, or both a number: that is data, not a name. */
function spellsValues(row: Row, below: Row | undefined, column: number): boolean {
  if (!below?.isText(column)) return false;
  const texts = [row.text(column), below.text(column)];
  return (
    texts.every((text) => spelledDate(text, 'dmy') ?? spelledDate(text, 'mdy')) ||
    texts.every((text) => spelledNumber(text, '.'))
  );
}

/** Names are text, a run of years, or dates above numbers. */
function looksLikeHeader(row: Row, below: Row | undefined): boolean {
  const isYear = (column: number): boolean => /^(19|20)\d\d$/.test(row.text(column));
  const isDate = (of: Row | undefined, column: number): boolean => /date|time/.test(of?.value(column)?.kind ?? '');
  const names = row.filled.filter(
    (column) =>
      (row.isText(column) && !spellsValues(row, below, column)) ||
      row.value(column)?.kind === 'unknown' ||
      (isYear(column) && (row.filled.length > 1 || !below)) ||
      (isDate(row, column) && below?.value(column) && !isDate(below, column)),
  );
  return names.length === row.filled.length;
}

function layoutFrom(rows: readonly Row[], position: number): Layout {
  const [above, header] = [rows[position - 1], rows[position]];
  return { groups: follows(header, above) ? above : undefined, header, body: rows.slice(position + 1) };
}

/** Finds the header below any title rows. `required` takes that row as the header whatever it holds. */
export function findHeader(rows: readonly Row[], required: boolean): Layout {
  if (rows.length === 0) return { body: [] };
  const usual = usualColumns(rows);
  let position = 0;
  while (position < MAX_TITLE_ROWS && isTitle(rows, position, usual)) position++;
  if (looksLikeHeader(rows[position] as Row, rows[position + 1])) return layoutFrom(rows, position);
  // What seemed titles may be a header with gaps, or sparse rows of data. Only lone texts set apart are surely not.
  const reached = position;
  while (follows(rows[position], rows[position - 1])) position--;
  if (!rows.slice(0, position).every((row) => row.filled.length === 1 && row.isAllText)) position = 0;
  const first = rows[position] as Row;
  if (required) return layoutFrom(rows, first.filled.length === 1 ? reached : position);
  return looksLikeHeader(first, rows[position + 1]) ? layoutFrom(rows, position) : { body: rows.slice(position) };
}
