import { Columns, columnsOf, firstText, type GridRow, isLoneText, isTyped, isWide, textsOf } from './grid.ts';
import {
  isPlaceholder,
  isRule,
  isSurelyValue,
  isUnit,
  isUsualName,
  isYear,
  mayBeUnit,
  patternOf,
  totalWording,
} from './words.ts';

/** The rows below prove a header `sure`. Other text is `named` by a usual name, or `likely` if nothing is against it. */
export type Verdict = 'sure' | 'named' | 'likely' | 'doubtful' | 'data';

/** Census years are this far apart. */
const LONGEST_STEP = 10;
const MAX_HEADER_ROWS = 3;
const MAX_DETAILS = 30;
/** Over so many rows, the only word among numbers is not in the first row by chance. */
const TELLING_ROWS = 5;

const isPeriod = (text: string): boolean => /^(\w{1,3}\W){0,2}(1[89]|20)\d\d(?!\d)/.test(text);

/** The one difference between neighbours, if there is one. */
function stepOf(row: GridRow | undefined, columns: readonly number[]): number | undefined {
  const values = columns.map((column) => Number(row?.text(column) || Number.NaN));
  const steps = new Set(values.slice(1).map((value, index) => value - (values[index] as number)));
  return (steps.size === 1 && Math.abs([...steps][0] as number)) || undefined;
}

/** Whether the numbers in a row name the columns of a cross table: as years, or as months or positions in their order. */
function judgeNumbers(row: GridRow, numbers: readonly number[], { rows }: Columns, isNamed: boolean): Verdict {
  const step = stepOf(row, numbers);
  const values = numbers.map((column) => Number(row.text(column)));
  const under = rows.flatMap((other) => numbers.map((column) => other.text(column))).filter(Boolean);
  if (numbers.every((column) => isYear(row.text(column)))) {
    if (under.filter(isYear).length > under.length / 2) return isNamed ? 'doubtful' : 'data';
    return isNamed || (step ?? Infinity) <= LONGEST_STEP ? 'sure' : 'doubtful';
  }
  const counts = step === 1 && values.every(Number.isInteger);
  if (isNamed) return counts ? 'sure' : 'doubtful';
  if (!step || stepOf(rows[0], numbers) === step) return 'data';
  // Sizes or wavelengths go up in even steps, and are unlike the values under them.
  const [least, isRun] = [Math.min(...values), numbers.length > 2];
  if (!counts) return isRun && under.every((text) => Number(text) < least / 2) ? 'doubtful' : 'data';
  const standsOut = least <= 1 && under.some((text) => !/^\d+$/.test(text) || Number(text) > 10 * Math.max(...values));
  if (numbers.length > 5 || (isRun && standsOut)) return 'sure';
  return isRun || standsOut ? 'doubtful' : 'data';
}

/** For text over text, which is data if it comes again below or has the pattern of the values there. */
function judgeText(row: GridRow, { rows, typed }: Columns): Verdict {
  const [cells, texts] = [columnsOf(row), textsOf(row)];
  const others = rows.filter((other) => textsOf(other).join() !== texts.join());
  const recurring = cells.filter((at) => others.some((other) => other.text(at) === row.text(at)));
  if (texts.some(isSurelyValue)) return 'data';
  if (cells.some((at) => isUsualName(row.text(at)) && !recurring.includes(at))) return 'named';
  const hasPattern = (at: number): boolean =>
    /\d/.test(row.text(at)) && rows.every((other) => patternOf(other.text(at)) === patternOf(row.text(at)));
  // In a list of words, a short name such as `es` may be one of them by chance.
  const mayBeChance = (at: number): boolean =>
    row.text(at).length < 3 && new Set(rows.map((other) => other.text(at))).size === rows.length;
  if (!recurring.every(mayBeChance) || (rows.length > 0 && cells.some(hasPattern))) return 'data';
  // A header names the numbers and dates, but for a data frame's first column.
  return recurring.length > 0 || typed.some((at) => at > (cells[0] as number)) ? 'doubtful' : 'likely';
}

/** Whether a row names the columns of the rows below it. A cell unlike its column is a name, and one like it a value. */
export function judgeHeader(row: GridRow, rest: readonly GridRow[]): Verdict {
  const columns = new Columns(rest[0] && isUnitsRow(rest[0], rest.slice(1)) ? rest.slice(1) : rest);
  const { rows, classes, first } = columns;
  const isName = (at: number): boolean => {
    if (row.classOf(at) === 'text') return isTyped(classes.get(at));
    // Dates and percentiles head the columns of a cross table too.
    const isPercentile = row.text(at).endsWith('%') && !rows.some((other) => other.text(at).endsWith('%'));
    return classes.get(at) === 'number' && (row.classOf(at) === 'other' || isPercentile);
  };
  const names = columnsOf(row).filter(isName);
  const values = columnsOf(row).filter((at) => isTyped(row.classOf(at)) && !names.includes(at));
  const mayBeTitle = isLoneText(row) && row.filled[0] === first && !isUsualName(firstText(row));
  if (mayBeTitle && rows.filter(isWide).length > rows.length / 2) return 'doubtful';
  // pandas names the one column of a series `0`.
  const isSeries = classes.size === 2 && row.filled[0] !== first && textsOf(row).join() === '0';
  if (names.length > values.length || (isSeries && classes.get(first) !== 'number')) return 'sure';
  if (values.length === 0) return judgeText(row, columns);

  const hasName = columnsOf(row).some(
    (at) => isUsualName(row.text(at)) && !rows.some((other) => isUsualName(other.text(at))),
  );
  if (rows.length === 0) return hasName ? 'named' : 'data';
  // A cross table has a name in its corner, or nothing.
  const isNamed = hasName || (row.text(first) === '' && row.filled.length > 1);
  // The days of a rota, or `true` beside `predicted`.
  const isOverText = (at: number): boolean =>
    row.classOf(at) === 'other' && rows.every((other) => other.classOf(at) !== 'other');
  if (values.every(isOverText) && values.some((at) => classes.has(at))) return isNamed ? 'sure' : 'doubtful';
  const areNumbers = values.every((at) => row.classOf(at) === 'number');
  const verdict = areNumbers ? judgeNumbers(row, values, columns, isNamed) : 'data';
  const lacksOnlyKey = row.text(first) === '' && !values.every((at) => isYear(row.text(at)));
  if (verdict === 'sure' || (verdict === 'doubtful' && !lacksOnlyKey)) return verdict;
  // A code such as `X1` among numbers is a value, and a word is not.
  return names.some((at) => !/\d/.test(row.text(at))) ? 'doubtful' : 'data';
}

/** Whether a row under the header only underlines it or gives units, such as `kg` over a column of numbers. */
export function isUnitsRow(row: GridRow, rest: readonly GridRow[]): boolean {
  const texts = textsOf(row);
  if (texts.length > 0 && texts.every((text) => isRule(text) && (texts.length > 1 || text.length > 2))) return true;
  if (!texts.every((text) => text === '-' || isUnit(text))) return false;
  const { classes, typed } = new Columns(rest);
  const overText = columnsOf(row).filter((column) => !typed.includes(column));
  return classes.size > 1 && overText.length < texts.length && overText.every((column) => row.text(column) === '-');
}

/** The distinct words that some rows have in columns which hold no text in the rows below. */
function wordsOver(rows: readonly GridRow[], below: Columns): string[] {
  const pure = below.typed.filter((at) => below.rows.every((row) => row.classOf(at) !== 'text'));
  const texts = rows.flatMap((row) => pure.flatMap((at) => (row.classOf(at) === 'text' ? row.text(at) : [])));
  const words = [...new Set(texts)].filter((text) => !isPlaceholder(text));
  // One code such as `12a` among numbers is a value. Several in one row, as the widths `20d` and `14n`, are not.
  const isCodes = words.filter((text) => /^\d+[a-z]$/.test(text)).length > rows.length;
  return isCodes ? words : words.filter((text) => !/^\W*\d/.test(text));
}

/** How many rows between the header and the values may be no data: more header rows, or the details of a time series. */
export function countSubheaders(rows: readonly GridRow[], isUnderGroups: boolean): number {
  const gap = rows.findIndex((row, index) => index > 0 && row.followsGap);
  const block = gap < 0 ? rows : rows.slice(0, gap + 1);
  const hasValue = (row: GridRow): boolean => columnsOf(row).some((at) => isTyped(row.classOf(at)));
  const series = block.slice(0, MAX_DETAILS).findIndex((row) => isPeriod(firstText(row)) && hasValue(row));
  const details = series > 0 ? wordsOver(rows.slice(0, series), new Columns(rows.slice(series))) : [];
  if (details.some((text) => !totalWording(text))) return series;

  const [top, count] = [rows[0] as GridRow, block.slice(0, MAX_HEADER_ROWS + 1).findIndex(hasValue)];
  if (count < 1) return 0;
  const below = new Columns(rows.slice(count));
  const words = wordsOver([top], below);
  // Under a header of several levels, pandas gives the names of the index a row of their own.
  const namesIndex = isUnderGroups && below.rows.every(({ filled }) => filled.length > top.filled.length);
  const hasCode = (row: GridRow): boolean => /\d/.test(row.text(below.first));
  const isUnlikeKeys = !hasCode(top) && below.rows.every(hasCode);
  const lacksKey = !below.hasKey(top) && below.rows.every((row) => row.text(below.first) !== '');
  const isTelling = lacksKey || isUnlikeKeys || below.rows.length >= TELLING_ROWS || textsOf(top).some(isUsualName);
  return namesIndex || words.length > (isTelling || words.some(mayBeUnit) ? 0 : 1) ? count : 0;
}
