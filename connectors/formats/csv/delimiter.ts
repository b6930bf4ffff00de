import { isPair, isTyped, leadingRows, usualFieldCount } from '../finder/grid.ts';
import { countTitles } from '../finder/table-start.ts';
import { classOf } from '../spellings/evidence.ts';
import type { CsvOptions } from './options.ts';
import type { CsvRecord, Syntax } from './records.ts';
import { type CsvRow, type Head, sampleRows } from './sample.ts';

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

/** Higher is better, compared in order: the share of rows of one width, the characters in typed cells, the width. */
function score(rows: readonly CsvRow[], delimiter: string, options: CsvOptions): number[] | undefined {
  const { count, rival } = options.skip === undefined ? countTitles(rows) : { count: 0, rival: undefined };
  const at = rival ? rows.findIndex(({ line }) => line === rival.line) : count;
  const isOneValue = ({ record }: CsvRow): boolean => isTyped(classOf(record.fields.join(delimiter), options));
  const isRivalTable =
    rows.slice(count, at).some(isPair) ||
    (at < rows.length - 1 &&
      !rows.slice(at).every(isOneValue) &&
      leadingRows(rows.slice(at)).every(({ fieldCount }) => fieldCount === rival?.fieldCount));
  const below = rows.slice(isRivalTable ? at : count);
  const table = below.map(({ record }) => record);
  const [first] = table;
  const width = usualFieldCount(below);
  if (!first || width === 1) return undefined;
  const cells = rows.slice(-20).flatMap(({ record }) => record.fields.slice(0, 50));
  if (first.fields.length === 1) {
    // One column whose values hold the sign, or else a table whose first line the reader will ask about.
    const values = table.slice(1).map(({ fields }) => fields.join(delimiter));
    const whole = table.filter(({ fields }) => fields.length === width);
    const isTable =
      whole.length > table.length / 3 &&
      whole.slice(-2).every(({ fields }) => fields.slice(1).some((cell) => isTyped(classOf(cell, options))));
    const isTabbed = delimiter === '\t' && whole.length > table.length / 3;
    // Rows that follow one another, with no space after the sign as in prose, are a table between titles and notes.
    const run = table.slice(table.indexOf(whole[0] as CsvRecord), table.indexOf(whole.at(-1) as CsvRecord) + 1);
    const isRun = run.length > 2 && run.every(({ fields }) => fields.length === width && !fields[1]?.startsWith(' '));
    const isRagged =
      table.slice(1).some(({ fields }) => fields.length !== width) && !(isTable && width > 2) && !isTabbed && !isRun;
    if (isRagged || values.length < 2 || values.every((value) => classOf(value, options) !== 'text')) return undefined;
  }
  const isRegular = ({ fields, fault }: CsvRecord, index: number): boolean =>
    !fault &&
    (fields.length === width ||
      (index === 0 && fields.length > 1 && fields.length === width - 1 && table[1]?.fields.at(-1) === ''));
  const split = table.filter(
    (row, index) => isRegular(row, index) && !row.fields.some((cell) => /^"|"$/.test(cell) && row.quoted.length === 0),
  );
  const share = (split.length + table.filter(isRegular).length) / (2 * rows.length);
  // Split at commas, `Tea;4,50` has a number too, but a shorter one.
  return [share, cells.filter((cell) => isTyped(classOf(cell, options))).join('').length, width];
}

export function findDelimiter(head: Head, start: number, options: CsvOptions): string {
  const scored = CANDIDATES.flatMap((delimiter) => {
    if (!head.text.includes(delimiter, start)) return [];
    const rows = sampleRows(head, start, syntaxWith(delimiter, head, start, options), ROWS_TRIED, options);
    const points = score(rows, delimiter, options);
    // Tabs and Ctrl-A are seldom part of a value.
    return points ? [{ delimiter, points: [points[0] ?? 0, delimiter < ' ' ? 1 : 0, ...points.slice(1)] }] : [];
  });
  scored.sort((a, b) => b.points.map((points, i) => points - (a.points[i] ?? 0)).find(Boolean) ?? 0);
  if (scored.some(({ delimiter }) => delimiter === HIVE_DELIMITER)) return HIVE_DELIMITER;
  return scored[0]?.delimiter ?? NO_DELIMITER;
}
