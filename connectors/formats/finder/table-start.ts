import {
  columnClasses,
  columnsOf,
  countNames,
  type Doubt,
  type FinderOptions,
  firstText,
  type GridRow,
  isAllText,
  isDetail,
  isLabelled,
  isLoneText,
  isPair,
  isTyped,
  leadingRows,
  type SkippedRow,
  textsOf,
  typedColumns,
  usualFieldCount,
} from './grid.ts';
import { isUnitsRow, judgeHeader } from './header.ts';
import { isPhrase, isUsualName } from './words.ts';

export interface TableStart<Row extends GridRow = GridRow> {
  /** What stands above the table: titles, details and the names of groups of columns. */
  readonly titles: readonly Row[];
  readonly header: Row | undefined;
  readonly units: Row | undefined;
  /** The rest of the rows that were given. */
  readonly body: readonly Row[];
}

export function skippedAtStart({ titles, units }: TableStart): SkippedRow[] {
  const above = titles.map(({ line }): SkippedRow => ({ line, role: 'title' }));
  return units ? [...above, { line: units.line, role: 'units' }] : above;
}

export interface StartHints<Row> {
  /** The options that would make the table start at one of these rows, as advice. */
  startAt(...rows: readonly GridRow[]): string;
  /** The row that the file declares to be the header. */
  readonly declared?: Row | undefined;
  /** Whether a first row of text is data unless the rows below prove it a header. */
  readonly needsProof?: boolean;
}

const MAX_TITLE_ROWS = 100;
const MAX_HEADER_ROWS = 3;

/** The name of a group of columns is often repeated over each. */
const weightOf = (row: GridRow): number => (isLabelled(row) ? 0 : new Set(textsOf(row)).size);

/** Unlike `Date | Sales`, it names no two columns. */
const isSurePair = (row: GridRow): boolean =>
  isPair(row) && (countNames(row) === 0 || /\d/.test(row.text(1)) || (isLabelled(row) && !row.text(1).endsWith(':')));

/** Whether these rows have columns of their own, each with one kind of value. Details such as `By | Ann` do not. */
function holdsTable(rows: readonly GridRow[]): boolean {
  const wide = rows.filter((row) => row.filled.length > 1 && !isLabelled(row));
  const [first, ...rest] = wide;
  if (!first || rest.length === 0 || wide.filter(isDetail).length > wide.length / 2) return false;
  if (rest.some((row) => isTyped(row.classOf(row.filled[0] as number)))) return true;
  const classes = columnClasses(rest);
  const isEven = rest.every((row) =>
    columnsOf(row).every((at) => first.text(at) !== '' && [classes.get(at), 'missing'].includes(row.classOf(at))),
  );
  return isEven && (rest.length > 1 || typedColumns(rest).length > 0);
}

type Judgement = 'titles' | 'doubtful' | 'table';

/** No data comes before its header. So what stands above a sure one is a title, unless it is a table of its own. */
function judgeAboveHeader(above: readonly GridRow[], header: GridRow, below: readonly GridRow[]): Judgement {
  if (holdsTable(above)) return header.followsGap || countNames(header) > 1 ? 'doubtful' : 'table';
  const last = above.at(-1) as GridRow;
  if (header.followsGap || last.filled.length < 2 || isLabelled(last)) return 'titles';
  // The first row of data may have words among numbers, and a remark in a column that has no name.
  const isUsed = (column: number): boolean => below.filter((row) => row.text(column) !== '').length >= below.length / 2;
  const namesTyped = typedColumns(below).every((column) => last.text(column) !== '');
  return namesTyped && !columnsOf(header).every(isUsed) && countNames(header) <= countNames(last) ? 'table' : 'titles';
}

/** Where types prove no header, each row above must be a title by its own shape or wording. */
function judgeAboveRow(above: readonly GridRow[], row: GridRow, rest: readonly GridRow[], isNames: boolean): Judgement {
  const hasNames = isNames && countNames(row) > 0;
  const isApart = row.followsGap && !rest.slice(0, 2).every((other) => other.followsGap && rest.length > 1);
  const isTitle = (title: GridRow, index: number): boolean => {
    if (title.filled.length >= row.filled.length && title.fieldCount === row.fieldCount)
      return isApart && isDetail(title) && hasNames;
    if (isLabelled(title) || (isDetail(title) && (isApart || above.length > 1))) return true;
    if (title.filled.length > 1) return false;
    const text = firstText(title);
    if (isApart) return isLoneText(title) || index > 0 || hasNames;
    if (isUsualName(text)) return false;
    const cannotBeRow = title.fieldCount !== row.fieldCount || isTyped(row.classOf(title.filled[0] as number));
    return hasNames || (isPhrase(text) && (isNames || cannotBeRow));
  };
  if (above.every(isTitle) && !holdsTable(above)) return 'titles';
  const [top] = above as [GridRow];
  if (isApart || above.some((title) => isPair(title) && (title !== top || isSurePair(top)))) return 'doubtful';
  const isSparseTable =
    isUsualName(firstText(top)) ||
    leadingRows(rest).some((other) => other.filled.length === 1 && !isPhrase(firstText(other)));
  return !above.every((title) => title.filled.length === 1) || !isLoneText(top) || isSparseTable ? 'table' : 'doubtful';
}

/** In a table of one column, only a code fence, or an empty row and a header that shows as one, end the titles. */
function countAboveColumn(rows: readonly GridRow[]): number {
  if (rows[0] && firstText(rows[0]).startsWith('```')) return 1;
  const start = rows.findIndex((row, index) => index > 0 && row.followsGap);
  const header = rows[start];
  if (!header || !rows.slice(0, start).every((row) => isLoneText(row) && !isUsualName(firstText(row)))) return 0;
  return judgeHeader(header, rows.slice(start + 1)) === 'sure' || countNames(header) > 0 ? start : 0;
}

/** How many rows stand above the table, and a row further down at which it may start instead. */
export function countTitles(rows: readonly GridRow[]): { count: number; rival?: GridRow | undefined } {
  if (rows.every((row) => row.filled.length === 1 && (row.fieldCount ?? 1) === 1))
    return { count: countAboveColumn(rows) };
  const fields = usualFieldCount(rows);
  let found: ReturnType<typeof countTitles> = { count: 0 };
  let [heaviest, isProven] = [0, false];
  for (const [index, row] of rows.slice(0, MAX_TITLE_ROWS).entries()) {
    const [weight, before] = [row.filled.length, heaviest];
    heaviest = Math.max(heaviest, weightOf(row));
    // Some programs end each row with a delimiter, but not the header.
    const fits =
      row.fieldCount === undefined || row.fieldCount === fields || (fields > 2 && row.fieldCount === fields - 1);
    const [above, rest] = [rows.slice(0, index), rows.slice(index + 1)];
    const top = rows[0] as GridRow;
    const isOnlyName = index === 1 && !row.followsGap && countNames(top) > 0 && !isSurePair(top);
    const mayTie =
      weight === before && !isOnlyName && above.every((title) => weightOf(title) < weight || isDetail(title));
    // A detail such as `Period | Q1` may stand over numbers too.
    const next = rest.find((other) => !isPair(other));
    const isNarrowDetail = isPair(row) && (next?.followsGap || (next?.filled.length ?? 0) > 2);
    if (index === 0 || !fits || isLabelled(row) || isNarrowDetail || weight < 2 || !(weight > before || mayTie))
      continue;
    const verdict = judgeHeader(row, rest);
    if (isProven && verdict !== 'sure' && weight === before) continue;
    // A data frame's export leaves the name of its first column empty.
    if (verdict !== 'sure' && !row.followsGap && String(above.at(-1)?.filled) === String(row.filled.slice(1))) continue;
    const judgement =
      verdict === 'sure'
        ? judgeAboveHeader(above, row, leadingRows(rest))
        : judgeAboveRow(above, row, rest, verdict === 'likely');
    if (judgement === 'titles') [found, isProven] = [{ count: index }, verdict === 'sure'];
    else if (judgement === 'doubtful')
      found = { ...found, rival: found.rival && !isPair(found.rival) ? found.rival : row };
  }
  return found;
}

/** Whether a row has words over several columns that hold none. One word for all, such as `unknown`, is a value. */
function isSecondHeader(row: GridRow, rest: readonly GridRow[]): boolean {
  const below = leadingRows(rest);
  const named = typedColumns(below).filter(
    (at) => row.text(at) !== '' && below.every((other) => other.classOf(at) !== 'text'),
  );
  const names = new Set(named.map((column) => row.text(column)));
  const lacksKey = row.filled.length > 1 && below.every(({ filled }) => (filled[0] ?? 0) < (row.filled[0] ?? 0));
  const isUnlikeData = countNames(row) > 0 || lacksKey;
  return isAllText(row) && names.size > (isUnlikeData ? 0 : 1) && ![...names].some((name) => /^\W*\d/.test(name));
}

/** How many rows of text, such as a survey's questions and their ids, stand between the header and the typed values. */
function countHeaderRows(rows: readonly GridRow[]): number {
  const count = rows.findIndex((row) => !isAllText(row));
  const isHeader = (row: GridRow): boolean => isSecondHeader(row, rows.slice(count));
  return count > 0 && count <= MAX_HEADER_ROWS && isHeader(rows[0] as GridRow) ? count : 0;
}

/** Finds the header, and what stands between the top and the first row of data, among a file's first rows. */
export function findTableStart<Row extends GridRow>(
  rows: readonly Row[],
  options: FinderOptions,
  hints: StartHints<Row>,
): TableStart<Row> | Doubt {
  const { declared, startAt } = hints;
  const searches = options.skip === undefined && options.header !== false;
  const found = declared ? { count: rows.indexOf(declared) } : searches ? countTitles(rows) : { count: 0 };
  const [first, ...rest] = rows.slice(found.count);
  const titles = rows.slice(0, found.count);
  if (!first) return { titles, header: undefined, units: undefined, body: [] };
  if (found.rival) {
    const advice = `Pass ${startAt(first, found.rival)}. Add header => false if that row is data`;
    return { row: first, what: `the start of the table, and so may line ${found.rival.line}`, advice };
  }
  const verdict = declared || options.header !== undefined ? undefined : judgeHeader(first, rest);
  if (verdict === 'doubtful' && !hints.needsProof) {
    const data =
      titles.length > 0 || first.fieldCount === undefined
        ? `header => false, skip => ${first.line - 1}`
        : 'header => false';
    const wider = rest.slice(0, 5).find(({ filled }) => filled.length > first.filled.length);
    const title = wider ? `. If it is a title, pass ${startAt(wider)}` : '';
    return { row: first, what: 'the header or a row of data', advice: `Pass header => true, or ${data}${title}` };
  }
  const isHeader =
    options.header ?? (verdict === undefined || verdict === 'sure' || (verdict === 'likely' && !hints.needsProof));
  const [second, ...below] = rest;
  const table = {
    titles,
    header: isHeader ? first : undefined,
    units: undefined,
    body: isHeader ? rest : [first, ...rest],
  };
  if (!second || options.header !== undefined || (!isHeader && hints.needsProof)) return table;
  if (isHeader && isUnitsRow(second, below)) return { ...table, units: second, body: below };
  const more = countHeaderRows(rest);
  if (more === 0) return table;
  const atValues = `skip => ${(rest[more] as Row).line - 1}, header => false`;
  const named = more === 1 ? `If it holds the names, pass ${startAt(second)}. ` : '';
  const advice = `${named}Pass ${atValues} to start at the values, or header => ${isHeader} if it is data`;
  return { row: second, what: 'a second header row', advice };
}
