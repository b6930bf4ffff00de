import { columnClasses, columnsOf, type GridRow, isLoneText, isTyped, leadingRows, textsOf } from './grid.ts';
import { isRule, isSurelyValue, isUnit, isUsualName, patternOf } from './words.ts';

/** `sure` if the rows below prove it a header, and `likely` if it is all text and they say nothing against that. */
export type Verdict = 'sure' | 'likely' | 'doubtful' | 'data';

const isYear = (text: string): boolean => /^(19|20)\d\d$/.test(text);
/** Census years are this far apart. */
const LONGEST_STEP = 10;

/** The one difference between neighbours, if there is one. */
function stepOf(row: GridRow, columns: readonly number[]): number | undefined {
  const values = columns.map((column) => Number(row.text(column) || Number.NaN));
  const steps = new Set(values.slice(1).map((value, index) => value - (values[index] as number)));
  return steps.size === 1 ? Math.abs([...steps][0] as number) : undefined;
}

/** Whether the numbers in a row name the columns of a cross table: as years, or as months or positions in their order. */
function judgeNumbers(row: GridRow, numbers: readonly number[], below: readonly GridRow[], isNamed: boolean): Verdict {
  const step = stepOf(row, numbers);
  const values = numbers.map((column) => Number(row.text(column)));
  const under = below.flatMap((other) => numbers.map((column) => other.text(column))).filter(Boolean);
  if (numbers.every((column) => isYear(row.text(column)))) {
    const isAmongYears = under.filter(isYear).length > under.length / 2;
    if (isAmongYears) return isNamed ? 'doubtful' : 'data';
    return isNamed || (step !== undefined && step > 0 && step <= LONGEST_STEP) ? 'sure' : 'doubtful';
  }
  if (step !== undefined && below[0] && stepOf(below[0], numbers) === step && !isNamed) return 'data';
  // Sizes or wavelengths go up in even steps, and are unlike the values under them.
  const isScale = numbers.length > 2 && Boolean(step) && under.every((text) => Number(text) < Math.min(...values) / 2);
  if (step !== 1 || !values.every(Number.isInteger)) return isNamed || isScale ? 'doubtful' : 'data';
  const standsOut = under.some((text) => !/^\d+$/.test(text) || Number(text) > 10 * Math.max(...values));
  if (isNamed || numbers.length > 5 || (numbers.length > 2 && standsOut && Math.min(...values) <= 1)) return 'sure';
  return numbers.length > 2 ? 'doubtful' : 'data';
}

/** Whether a row of text could only be data, or leaves the table's numbers and dates without names as data would. */
function judgeText(row: GridRow, below: readonly GridRow[], typed: readonly number[]): Verdict {
  const texts = textsOf(row);
  if (texts.some(isSurelyValue)) return 'data';
  const isBelow = (column: number): boolean =>
    below.some((other) => other.text(column) === row.text(column) && textsOf(other).join() !== texts.join());
  if (columnsOf(row).some((column) => isUsualName(row.text(column)) && !isBelow(column))) return 'likely';
  const isLikeBelow = (column: number): boolean => {
    const pattern = patternOf(row.text(column));
    return (
      below.length > 0 && pattern !== undefined && below.every((other) => patternOf(other.text(column)) === pattern)
    );
  };
  // In a list of words, a short name such as `es` may be one of them by chance.
  const mayBeChance = (column: number): boolean =>
    row.text(column).length < 3 && new Set(below.map((other) => other.text(column))).size === below.length;
  if (columnsOf(row).some((column) => (isBelow(column) && !mayBeChance(column)) || isLikeBelow(column))) return 'data';
  if (columnsOf(row).some(isBelow)) return 'doubtful';
  // A data frame's export leaves its first column without a name.
  return typed.some((column) => column > (row.filled[0] as number)) ? 'doubtful' : 'likely';
}

/** Whether a row names the columns of the rows below it. */
export function judgeHeader(row: GridRow, rest: readonly GridRow[]): Verdict {
  const below = leadingRows(rest.filter((other, index) => index > 0 || !isUnitsRow(other, rest.slice(1))));
  const classes = columnClasses(below);
  const where = (test: (own: string, under: string | undefined) => boolean): number[] =>
    columnsOf(row).filter((column) => test(row.classOf(column), classes.get(column)));
  const texts = where((own) => own === 'text').map((column) => row.text(column));
  // Dates and percentiles head the columns of a cross table too.
  const isOnlyPercent = (column: number): boolean =>
    row.text(column).endsWith('%') && classes.has(column) && !below.some((other) => other.text(column).endsWith('%'));
  const names = where(
    (own, under) =>
      (own === 'text' && under !== 'text' && under !== undefined) || (own === 'other' && under === 'number'),
  ).concat(where((own) => own === 'number').filter(isOnlyPercent));
  const values = where((own) => own === 'number' || own === 'other').filter((column) => !names.includes(column));
  const typed = [...classes].flatMap(([column, found]) => (isTyped(found) ? column : []));
  const [corner = 0] = [...classes.keys()];
  const isWide = (other: GridRow): boolean => other.filled.length > 1;
  const mayBeTitle = isLoneText(row) && row.filled[0] === corner && !isUsualName(row.text(corner));
  if (mayBeTitle && below.filter(isWide).length > below.length / 2) return 'doubtful';
  if (values.length === 0) return names.length > 0 ? 'sure' : judgeText(row, below, typed);
  if (below.length === 0) return texts.some(isUsualName) ? 'likely' : 'data';
  if (names.length > values.length) return 'sure';

  const isNamed =
    row.text(corner) === '' ||
    columnsOf(row).some(
      (column) => isUsualName(row.text(column)) && !below.some((other) => isUsualName(other.text(column))),
    );
  // The days of a rota, or `true` beside `predicted`.
  if (
    values.every((at) => row.classOf(at) === 'other' && below.every((other) => other.classOf(at) !== 'other')) &&
    values.some((at) => classes.has(at))
  )
    return isNamed ? 'sure' : 'doubtful';
  const areNumbers = values.every((column) => row.classOf(column) === 'number');
  const verdict = areNumbers
    ? judgeNumbers(row, values, below, isNamed && (texts.length > 0 || values.length > 1))
    : 'data';
  // A code such as `X1` among numbers is a value, and a word is not.
  const hasWords = names.some((column) => !/\d/.test(row.text(column)));
  if (verdict === 'doubtful' && row.text(corner) === '' && !values.every((column) => isYear(row.text(column))))
    return hasWords ? verdict : 'data';
  return verdict === 'data' && hasWords ? 'doubtful' : verdict;
}

/** Whether a row under the header only underlines it or gives units, such as `kg` over a column of numbers. */
export function isUnitsRow(row: GridRow, rest: readonly GridRow[]): boolean {
  const texts = textsOf(row);
  if (texts.length === 0) return false;
  if (texts.every((text) => isRule(text) && (texts.length > 1 || text.length > 2))) return true;
  if (!texts.every((text) => text === '-' || isUnit(text))) return false;
  const classes = columnClasses(leadingRows(rest));
  const isOverNumbers = (column: number): boolean => isTyped(classes.get(column));
  return (
    classes.size > 1 &&
    columnsOf(row).some(isOverNumbers) &&
    columnsOf(row).every((column) => row.text(column) === '-' || isOverNumbers(column))
  );
}
