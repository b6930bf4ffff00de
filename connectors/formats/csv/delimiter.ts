import { countTitleRows } from './header.ts';
import type { CsvOptions } from './options.ts';
import type { Syntax } from './records.ts';
import { cellClass, type Head, isTyped, type SampleRow, sampleRows, usualWidth } from './sample.ts';

export const HIVE_DELIMITER = '\x01';
/** Stands in for the delimiter of a file with one column. */
const NO_DELIMITER = '\x1f';

const CANDIDATES = [HIVE_DELIMITER, '\t', ',', ';', '|'];
const ROWS_TRIED = 200;

export function syntaxWith(delimiter: string, head: Head, start: number, options: CsvOptions): Syntax {
  const inApostrophes = /^'[^'\r\n]*'([,;|\t] ?'[^'\r\n]*')+[\r\n]/.test(head.text.slice(start, start + 100_000));
  const quote = options.quote ?? (delimiter === HIVE_DELIMITER ? '' : inApostrophes ? "'" : '"');
  return { delimiter, quote, escape: options.escape || quote, trim: false, comment: options.comment };
}

/** Higher is better, compared in order: the share of rows of one width, the share of typed cells, the width. */
function score(rows: readonly SampleRow[], delimiter: string, options: CsvOptions): number[] | undefined {
  const table = rows.slice(options.skip === undefined ? countTitleRows(rows, options) : 0);
  const [first] = table;
  const width = usualWidth(table);
  if (!first || width === 1) return undefined;
  const cells = table.slice(0, 20).flatMap(({ fields }) => fields.slice(0, 50));
  if (first.fields.length === 1) {
    // One column whose values hold the sign, or else a table whose first line the reader will ask about.
    const values = table.slice(1).map(({ fields }) => fields.join(delimiter));
    const isRagged = table.slice(1).some(({ fields }) => fields.length !== width);
    if (isRagged || values.length < 2 || values.every((value) => isTyped(cellClass(value, options)))) return undefined;
  }
  const isRegular = ({ fields, fault }: SampleRow, index: number): boolean =>
    !fault &&
    (fields.length === width ||
      (index === 0 && fields.length > 1 && fields.length === width - 1 && table[1]?.fields.at(-1) === ''));
  const split = table.filter(
    (row, index) => isRegular(row, index) && !row.fields.some((cell) => /^"|"$/.test(cell) && row.quoted.length === 0),
  );
  const share = (split.length + table.filter(isRegular).length) / (2 * rows.length);
  return [share, cells.filter((cell) => isTyped(cellClass(cell, options))).length / cells.length, width];
}

export function findDelimiter(head: Head, start: number, options: CsvOptions): string {
  const scored = CANDIDATES.flatMap((delimiter) => {
    if (!head.text.includes(delimiter, start)) return [];
    const rows = sampleRows(head, start, syntaxWith(delimiter, head, start, options), ROWS_TRIED);
    const points = score(rows, delimiter, options);
    // Tabs and Ctrl-A are seldom part of a value.
    return points ? [{ delimiter, points: [points[0] ?? 0, delimiter < ' ' ? 1 : 0, ...points.slice(1)] }] : [];
  });
  scored.sort((a, b) => b.points.map((points, i) => points - (a.points[i] ?? 0)).find(Boolean) ?? 0);
  if (scored.some(({ delimiter }) => delimiter === HIVE_DELIMITER)) return HIVE_DELIMITER;
  return scored[0]?.delimiter ?? NO_DELIMITER;
}
