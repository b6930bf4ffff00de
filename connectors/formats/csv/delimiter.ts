import { isAllText, isTyped, mostCommon, textsOf } from '../finder/grid.ts';
import { isPhrase, isUsualName } from '../finder/words.ts';
import { classOf } from '../spellings/observer.ts';
import type { CsvOptions } from './options.ts';
import type { CsvRecord, Syntax } from './records.ts';
import { type CsvRow, type Head, isSpaced, sampleRows } from './sample.ts';

export const HIVE_DELIMITER = '\x01';
/** Stands in for the delimiter of a file with one column. */
const NO_DELIMITER = '\x1f';

const CANDIDATES = [HIVE_DELIMITER, '\t', ',', ';', '|'];
const ROWS_TRIED = 200;
/** Lines of prose show one or two of the signs of a table by chance. */
const SIGNS_OF_TABLE = 3;

const NUMBERED_ROWS = 5;

const isSplit = ({ fieldCount }: CsvRow): boolean => fieldCount > 1;

export function syntaxWith(delimiter: string, head: Head, start: number, options: CsvOptions): Syntax {
  const inApostrophes = /^'[^'\r\n]*'([,;|\t] ?'[^'\r\n]*')+[\r\n]/.test(head.text.slice(start, start + 100_000));
  const quote = options.quote ?? (delimiter === HIVE_DELIMITER ? '' : inApostrophes ? "'" : '"');
  return { delimiter, quote, escape: options.escape || quote, trim: false, comment: options.comment };
}

/** The usual number of fields among the rows that have several. A tie goes to the wider rows, as titles and notes are narrow. */
export function usualFieldCount(rows: readonly CsvRow[]): number {
  const counts = rows.flatMap(({ fieldCount }) => (fieldCount > 1 ? fieldCount : []));
  return mostCommon(counts.sort((a, b) => b - a)) ?? 1;
}

/** Whether the first fields count the rows under a title, which the whole parts of fractions would hardly do. */
function isNumbered(rows: readonly CsvRow[], title: CsvRow | undefined): boolean {
  const counts = rows.every((row, at) => Number(row.text(0)) - at === Number(rows[0]?.text(0)));
  return counts && isPhrase(title?.text(0) ?? '') && new Set(rows.map((row) => row.text(1))).size >= NUMBERED_ROWS;
}

/** Whether a sign that the first line lacks divides a table below titles, and is no part of one column's values. */
function dividesTable(rows: readonly CsvRow[], delimiter: string, options: CsvOptions): boolean {
  const [top, end] = [rows.findIndex(isSplit), rows.findLastIndex(isSplit)];
  const isText = ({ record }: CsvRow): boolean => classOf(record.fields.join(delimiter), options) === 'text';
  // Numbers such as `1,5` right under a name are one column.
  const name = rows.slice(0, end + 1).findLastIndex(isText);
  if (
    name < top &&
    !isNumbered(rows.slice(top), rows[name]) &&
    (name <= 0 || rows[name]?.followsGap) &&
    !rows[name + 1]?.followsGap
  )
    return false;
  const starts = rows.flatMap((row, at) => (row.fieldCount === rows[at - 1]?.fieldCount ? [] : at));
  return starts.some((start, index) => {
    const run = rows.slice(start, starts[index + 1]);
    const [first, second] = run as [CsvRow, CsvRow?];
    const signs = [
      ...[run.length > 1, run.length > 2, run.length === rows.length - 1, first.followsGap],
      first.fieldCount > 2 || delimiter === '\t' || run.length === rows.length - 1,
      !run.some(({ record }) => isSpaced(record)),
      textsOf(first).some(isUsualName) || (second !== undefined && !isAllText(second)),
    ];
    return isSplit(first) && (second || first.followsGap) && signs.filter(Boolean).length >= SIGNS_OF_TABLE;
  });
}

/** Higher is better, compared in order: the share of rows of one width, a rare sign, the characters in typed cells, the width. */
function score(rows: readonly CsvRow[], delimiter: string, options: CsvOptions): number[] | undefined {
  const width = usualFieldCount(rows);
  if (width === 1 || (rows[0]?.fieldCount === 1 && !dividesTable(rows, delimiter, options))) return undefined;
  const records = rows.map(({ record }) => record);
  // Some programs end each row with a delimiter, but not the header.
  const isRegular = ({ fields: { length }, fault }: CsvRecord, index: number): boolean =>
    !fault && (length === width || (length > 1 && length === width - 1 && records[index + 1]?.fields.at(-1) === ''));
  const regular = records.filter(isRegular);
  const unquoted = regular.filter(
    ({ fields, quoted }) => quoted.length > 0 || !fields.some((cell) => /^"|"$/.test(cell)),
  );
  // Split at commas, `Tea;4,50` has a number too, but a shorter one.
  const cells = records.slice(-20).flatMap(({ fields }) => fields.slice(0, 50));
  const typed = cells.filter((cell) => isTyped(classOf(cell, options))).join('').length;
  return [(regular.length + unquoted.length) / rows.length, Number(delimiter < ' '), typed, width];
}

/** As R and NumPy save tables. A space is so common within values that only fractions and quotes prove it a delimiter. */
function isSpaceSeparated(rows: readonly CsvRow[], options: CsvOptions): boolean {
  const [top, ...body] = rows;
  const fits = (row: CsvRow): boolean =>
    [0, row.record.quoted[0] === 0 ? 1 : 0].includes(row.fieldCount - (top?.fieldCount ?? 0)) &&
    row.record.fields.every((text, at) => row.record.quoted.includes(at) || (text && row.classOf(at) !== 'text')) &&
    classOf(row.record.fields.join(' '), options) === 'text';
  const isProof = ({ record }: CsvRow): boolean => record.quoted.length > 0 || /\d\.\d/.test(record.fields.join());
  return rows.every(isSplit) && body.every(fits) && body.some(isProof);
}

export function findDelimiter(head: Head, start: number, options: CsvOptions): string {
  const rowsWith = (sign: string): CsvRow[] =>
    sampleRows(head, start, syntaxWith(sign, head, start, options), ROWS_TRIED, options);
  const scored = CANDIDATES.flatMap((delimiter) => {
    const points = head.text.includes(delimiter, start) && score(rowsWith(delimiter), delimiter, options);
    return points ? [{ delimiter, points }] : [];
  });
  scored.sort((a, b) => b.points.map((points, i) => points - (a.points[i] ?? 0)).find(Boolean) ?? 0);
  if (scored.some(({ delimiter }) => delimiter === HIVE_DELIMITER)) return HIVE_DELIMITER;
  return scored[0]?.delimiter ?? (isSpaceSeparated(rowsWith(' '), options) ? ' ' : NO_DELIMITER);
}
