import { SpringbokError } from '../../../../kernel/errors.ts';
import { excerpt } from '../../text/errors.ts';
import type { Row } from './grid.ts';
import type { Layout } from './header.ts';

const ROWS_COMPARED = 20;

export function doubtfulRow(row: Row, what: string, remedy: string): SpringbokError {
  const { location, name } = row.sheet;
  const cells = excerpt(row.filled.map((column) => row.text(column)).join(', '));
  return new SpringbokError(
    'BAD_DATA',
    `Cannot read '${location}', sheet '${name}': row ${row.index + 1}, ${cells}, may be ${what}. Give read_excel ${remedy}`,
  );
}

/** The columns in which a row has text, and the first of these rows have several values but no text. */
function namedColumns(row: Row, rows: readonly Row[]): number[] {
  const sample = rows.slice(0, ROWS_COMPARED);
  return row.filled.filter(
    (at) =>
      row.isText(at) &&
      sample.filter((other) => other.value(at)).length > 1 &&
      !sample.some((other) => other.isText(at)),
  );
}

/** Refuses to pass over rows that may be data: a small table, or the sparse first rows of a table of text. */
export function checkTitles(rows: readonly Row[], { header, body }: Layout): void {
  if (!header) return;
  const [first, ...rest] = rows
    .slice(0, rows.indexOf(header))
    .filter((row) => row.filled.length > 1 && !row.text(row.filled[0]).endsWith(':'));
  if (!first || rest.length === 0) return;
  const isSureHeader = header.filled.some((at) => body[0]?.value(at) && !body[0].isText(at));
  if (isSureHeader && namedColumns(first, rest).length === 0) return;
  const remedy = `range => 'A${first.index + 1}' if it is, or range => 'A${header.index + 1}' to start at that row`;
  throw doubtfulRow(first, 'the start of the table', remedy);
}

/** Refuses a second row of names, below the first or below a gap. It would turn columns of numbers into text. */
export function checkOneHeader(body: readonly Row[]): void {
  for (const [position, row] of body.entries()) {
    const above = body[position - 1];
    if ((above && above.index + 1 === row.index) || row.filled.length < 2 || !row.isAllText) continue;
    const below = body.slice(position + 1, position + 1 + ROWS_COMPARED);
    const names = new Set(namedColumns(row, below).map((column) => row.text(column)));
    // One word for all, such as `unknown`, is a value.
    if (names.size < 2 || [...names].some((name) => /^\W*\d/.test(name))) continue;
    const remedy = `range => 'A${row.index + 1}' if it holds the names, another range, or header => true if it is data`;
    throw doubtfulRow(row, above ? 'the header of a second table' : 'a second header row', remedy);
  }
}
