import { isUnit } from '../text/extra-rows.ts';
import type { CsvOptions } from './options.ts';
import { type CsvRecord, countFilled } from './records.ts';
import { cellClass, columnClass, isTyped, type SampleRow, usualWidth } from './sample.ts';

const ROWS_COMPARED = 20;
const COLUMNS_COMPARED = 500;
const MAX_TITLE_ROWS = 100;

const isYear = (value = ''): boolean => /^ *(19|20)\d\d *$/.test(value);

/** Whether the row's numbers are years, months or positions in their order, and the next row's are not. */
function countsUp(cells: readonly string[], next: readonly string[], options: CsvOptions): boolean {
  const runIn = (row: readonly string[]): string[] => {
    const numbers = row.slice(0, COLUMNS_COMPARED).filter((cell) => isTyped(cellClass(cell, options)));
    return numbers.every((cell, i) => i === 0 || Math.abs(Number(cell) - Number(numbers[i - 1])) === 1) ? numbers : [];
  };
  const run = runIn(cells);
  if (run.length < 2 || next.length === 0 || runIn(next).length >= run.length) return false;
  const headsFractions = run[0] === '0' && run.length > 2 && next.some((cell) => /\d\.\d/.test(cell));
  return run.every((cell) => isYear(cell)) || headsFractions || (run.length > 5 && Number(run[0]) <= 1);
}

/** `sure` if the rows below show it, and `likely` if the row merely holds nothing but text. */
export function headerLikeness(
  rows: readonly CsvRecord[],
  index: number,
  options: CsvOptions,
): 'sure' | 'likely' | 'no' {
  const cells = rows[index]?.fields.slice(0, COLUMNS_COMPARED) ?? [];
  const below = rows.slice(index + 1, index + 1 + ROWS_COMPARED);
  let [names, values] = [0, 0];
  for (const [column, cell] of cells.entries()) {
    const [own, under] = [cellClass(cell, options), columnClass(below, column, options)];
    if (own === 'text') names += isTyped(under) ? 1 : 0;
    // Years and dates head the columns of a cross table.
    else if (own === 'other' && under === 'number') names++;
    else if (
      isYear(cell) &&
      under === 'number' &&
      !below.some(({ fields }) => /^ *\d{4} *$/.test(fields[column] ?? ''))
    )
      names++;
    else if (own !== 'missing') values++;
  }
  if (countsUp(cells, below[0]?.fields ?? [], options)) return 'sure';
  if (values > 0) return names > values ? 'likely' : 'no';
  if (names > 0) return 'sure';
  return cells.includes('\\N') ? 'no' : 'likely';
}

/** A comment, a code fence or a label such as `Exported:`. */
const isRemark = ({ fields }: CsvRecord): boolean => /^(#|```|\/\/)|:\s*$/.test(fields[0] ?? '');

/** Whether these rows hold data of their own, unlike titles and labelled details. */
function holdsTable(rows: readonly CsvRecord[], options: CsvOptions): boolean {
  const wide = rows.filter((row) => countFilled(row) > 1 && !isRemark(row));
  if (wide.some(({ fields }) => isTyped(cellClass(fields[0], options)))) return true;
  const [, ...body] = wide;
  const classes = new Set(body.map(({ fields }) => cellClass(fields[1], options)));
  return body.length > 1 && classes.size === 1 && classes.has('number');
}

/** How many of the first rows are titles and notes above the table. Only rows sparser than the header can be. */
export function countTitleRows(rows: readonly SampleRow[], options: CsvOptions): number {
  const width = usualWidth(rows);
  const fits = ({ fields }: CsvRecord): boolean =>
    fields.length === width || (width > 2 && fields.length === width - 1);
  let titles = 0;
  while (rows[titles] && isRemark(rows[titles] as SampleRow) && rows[titles]?.fields.length !== width) titles++;
  if (width === 1) return rows[0]?.fields[0]?.startsWith('```') ? 1 : 0;
  const firstCandidate = titles;
  for (const [index, row] of rows.slice(0, MAX_TITLE_ROWS).entries()) {
    const filled = countFilled(row);
    const above = rows.slice(firstCandidate, index);
    if (above.length === 0 || filled < 2 || !fits(row)) continue;
    const margin = row.followsGap ? 1 : 2;
    const isTitle = (title: CsvRecord): boolean => {
      const cells = countFilled(title);
      if (cells === 1) return title.fields[0] !== '' || filled > 2;
      return cells <= filled - margin || (cells <= filled && isRemark(title) && !isRemark(row));
    };
    if (!above.every(isTitle) || holdsTable(above, options)) continue;
    const likeness = headerLikeness(rows, index, options);
    const isPlain = row.followsGap || (filled > 2 && above.every((title) => countFilled(title) === 1));
    const isPadded = above.every((title) => title.fields.length === width && countFilled(title) === 1);
    if (likeness === 'sure' || (likeness === 'likely' && (isPlain || isPadded))) titles = index;
    else if (likeness === 'no' && titles === firstCandidate && row.followsGap && !above.some(fits)) titles = index;
  }
  return titles;
}

/** The first of the skipped rows that may be data: sparse rows of a table in which no value tells a header apart. */
export function doubtfulTitle(rows: readonly CsvRecord[], titles: number, options: CsvOptions): CsvRecord | undefined {
  const width = rows[titles]?.fields.length;
  const wide = rows.slice(0, titles).filter((row) => row.fields.length === width && countFilled(row) > 1);
  const unlabelled = wide.filter((row) => !isRemark(row));
  return unlabelled.length > 1 && headerLikeness(rows, titles, options) !== 'sure' ? unlabelled[0] : undefined;
}

const RULE = /^[-=+: ]*[-=]{2}[-=+: ]*$/;

/** The columns in which the first rows have values, and none of them text. */
function typedColumns(rows: readonly CsvRecord[], options: CsvOptions): number[] {
  const columns = [...(rows[0]?.fields.slice(0, COLUMNS_COMPARED).keys() ?? [])];
  return columns.filter((column) => {
    const classes = rows.slice(0, ROWS_COMPARED).map(({ fields }) => cellClass(fields[column], options));
    return classes.filter(isTyped).length > 1 && !classes.includes('text');
  });
}

/** Whether a row under the header only underlines it or gives units, such as `kg` over a column of numbers. */
export function isUnitsRow(row: CsvRecord, below: readonly CsvRecord[], options: CsvOptions): boolean {
  const cells = [...row.fields.map((cell) => cell.trim()).entries()].filter(([, cell]) => cell !== '');
  if (cells.length === 0) return false;
  if (cells.every(([, cell]) => RULE.test(cell) && (cells.length > 1 || cell.length > 2))) return true;
  if (row.fields.length === 1 || !cells.every(([, cell]) => cell === '-' || isUnit(cell))) return false;
  const typed = typedColumns(below, options);
  return (
    cells.some(([column]) => typed.includes(column)) &&
    cells.every(([column, cell]) => cell === '-' || typed.includes(column))
  );
}

/** Whether a row is all text, and stands over several columns that hold none. */
export function isSecondHeader(row: CsvRecord, below: readonly CsvRecord[], options: CsvOptions): boolean {
  const isAllText = row.fields.slice(0, COLUMNS_COMPARED).every((cell) => cellClass(cell, options) === 'text');
  const typed = isAllText ? typedColumns(below, options) : [];
  // One word for all, such as `unknown`, is a value.
  return new Set(typed.map((column) => row.fields[column])).size > 1;
}
