import {
  Columns,
  columnsOf,
  type FinderOptions,
  firstText,
  type GridRow,
  isAllText,
  isTyped,
  isWide,
  type Refuse,
  textsOf,
} from './grid.ts';
import { countSubheaders, isUnitsRow, judgeHeader, type Verdict } from './header.ts';
import type { SkippedRow } from './skipped.ts';
import { isComment, isPhrase, isSureDetail, isUsualName, mayBeDetail } from './words.ts';

// A table may start at any of the first rows, if all above are titles. Each such reading gets points: those of its least
// title-like row above, and those of its first row as a header. The last proven reading wins, unless a later is possible.

export interface TableStart<Row extends GridRow = GridRow> {
  /** What stands above the table: titles, details and the names of groups of columns. */
  readonly titles: readonly Row[];
  readonly header?: Row | undefined;
  readonly units?: Row | undefined;
  /** The rest of the rows that were given. */
  readonly body: readonly Row[];
}

export interface StartHints<Row> {
  readonly refuse: Refuse;
  /** Follows the advice to start at one of these rows. */
  aside?(rows: readonly GridRow[]): string;
  /** The row that the file declares to be the header. */
  readonly declared?: Row | undefined;
  /** Whether a first row of text is data unless the rows below prove it a header. */
  readonly needsProof?: boolean;
}

const MAX_TITLE_ROWS = 100;
const MAX_RIVALS_SHOWN = 4;
const [NEVER, POSSIBLE, PROVEN] = [-Infinity, 2, 4];
/** No data comes before its header, so a sure one proves by itself that narrower rows above are titles. */
const HEADER_POINTS: Readonly<Record<Verdict, number>> = { sure: 4, named: 2, likely: 1, doubtful: 0, data: 0 };
const GAP_POINTS = 2;

const startAt = (hints: StartHints<GridRow>, ...rows: readonly GridRow[]): string =>
  rows.map(({ line }) => `skip => ${line - 1}`).join(' or ') + (hints.aside?.(rows) ?? '');

/** The name of a group of columns is often repeated over each. */
const widthOf = (row: GridRow): number => new Set(textsOf(row)).size;
const countNames = (row: GridRow): number => textsOf(row).filter(isUsualName).length;
const isLabelled = (row: GridRow): boolean => firstText(row).endsWith(':') && !textsOf(row)[1]?.endsWith(':');
const isDetail = (row: GridRow): boolean => isLabelled(row) || isComment(firstText(row)) || mayBeDetail(firstText(row));
/** A detail and its value, such as `Period | Q1`. */
export const isPair = (row: GridRow): boolean => row.filled.length === 2 && isDetail(row) && countNames(row) < 2;

/** How much a row's own shape and wording tell that it is no part of a table which starts at `start`. */
function titlePoints(title: GridRow, above: readonly GridRow[], start: GridRow): number {
  const [text = '', value = ''] = textsOf(title);
  const isAsWide = widthOf(title) >= start.filled.length;
  if (isComment(text)) return isAsWide && title.fieldCount === start.fieldCount ? 0 : 4;
  if (isLabelled(title)) return isAsWide ? 3 : 4;
  if (isPair(title)) {
    // Unlike `Period | Q1 2024`, `Date | Sales` may well be a header.
    const isSure = (isSureDetail(text) && !isUsualName(value)) || /\b\d{4}/.test(value);
    const hasFellows = above.filter(isDetail).length > 1;
    return (isSure ? 2 : 0) + (isAsWide ? Number(hasFellows) - 1 : 2 * Number(hasFellows));
  }
  if (isAsWide) return isSureDetail(text) ? 0 : NEVER;
  // A data frame's header leaves out the first column.
  if (isWide(title) || (!start.followsGap && String(title.filled) === String(start.filled.slice(1)))) return 0;
  if (isPhrase(text))
    return title.fieldCount !== start.fieldCount || isTyped(start.classOf(title.filled[0] as number)) ? 4 : 3;
  const isInList = above.filter((row) => !isWide(row) && !isPhrase(firstText(row))).length > 2;
  return isInList || (title === above[0] && (isUsualName(text) || !isAllText(title))) ? 0 : 2;
}

/** Whether these rows have columns of their own, each with one class of value. Details such as `By | Ann` do not. */
function holdsTable(rows: readonly GridRow[]): boolean {
  const wide = rows.filter((row) => isWide(row) && !isLabelled(row));
  const [first, ...rest] = wide;
  if (!first || rest.length === 0 || wide.filter(isDetail).length > wide.length / 2) return false;
  if (rest.some((row) => isTyped(row.classOf(row.filled[0] as number)))) return true;
  const { classes, typed } = new Columns(rest);
  const fits = (row: GridRow): boolean =>
    columnsOf(row).every((at) => first.text(at) !== '' && [classes.get(at), 'missing'].includes(row.classOf(at)));
  return rest.every(fits) && (rest.length > 1 || typed.length > 0);
}

function readingPoints(above: readonly GridRow[], start: GridRow, rest: readonly GridRow[]): number {
  const { fieldCount = 0, followsGap } = start;
  const next = rest.slice(0, 3);
  // Some programs end each row with a delimiter, but not the header.
  const hasFellow = next.some((row) => [fieldCount, fieldCount + 1].includes(row.fieldCount ?? 0));
  if (!isWide(start) || isLabelled(start) || (next.length > 0 && !hasFellow)) return NEVER;
  const isDoubleSpaced = next.length > 1 && next.every((row) => row.followsGap);
  const gap = isDoubleSpaced ? -1 : [...above, start].findLastIndex((row) => row.followsGap);
  if (titlePoints(above[0] as GridRow, above, start) === NEVER) return NEVER;
  const own = above.map((title) => titlePoints(title, above, start));
  // A gap, or a row that is surely a title, sets the rows above it apart.
  const lastProven = own.findLastIndex((points) => points >= PROVEN);
  const least = Math.min(...own.map((points, index) => points + (index < Math.max(gap, lastProven) ? GAP_POINTS : 0)));
  if (least === NEVER) return NEVER;
  // A row of data may have words among numbers, and a remark in a column that has no name.
  const [{ rows }, last] = [new Columns(rest), above.at(-1) as GridRow];
  const used = columnsOf(start).filter((at) => rows.filter((row) => row.text(at) !== '').length >= rows.length / 2);
  const verdict = judgeHeader(start, rest);
  const isLikeAbove = isWide(last) ? countNames(start) <= countNames(last) : verdict === 'likely' && rows.length > 2;
  const addsRemark = isLikeAbove && !followsGap && !isDetail(last) && used.length <= widthOf(last);
  const points = least + (addsRemark ? -1 : HEADER_POINTS[verdict]);
  return holdsTable(above) ? Math.min(points, POSSIBLE) : points;
}

/** In a table of one column, only a code fence, or an empty row and a header that shows as one, end the titles. */
function countAboveColumn(rows: readonly GridRow[]): number {
  if (rows[0] && firstText(rows[0]).startsWith('```')) return 1;
  const start = rows.findIndex((row, index) => index > 0 && row.followsGap);
  const header = rows[start];
  if (!header || !rows.slice(0, start).every((row) => isAllText(row) && !isUsualName(firstText(row)))) return 0;
  return HEADER_POINTS[judgeHeader(header, rows.slice(start + 1))] + GAP_POINTS >= PROVEN ? start : 0;
}

function countTitles(rows: readonly GridRow[], hints: StartHints<GridRow>): number {
  if (rows.every((row) => !isWide(row) && (row.fieldCount ?? 1) === 1)) return countAboveColumn(rows);
  const points = rows
    .slice(0, MAX_TITLE_ROWS)
    .map((row, at) => (at === 0 ? PROVEN : readingPoints(rows.slice(0, at), row, rows.slice(at + 1))));
  const count = points.findLastIndex((own) => own >= PROVEN);
  const rivals = rows.filter((_, at) => at > count && (points[at] ?? NEVER) >= POSSIBLE).slice(-MAX_RIVALS_SHOWN);
  const [first, rival] = [rows[count] as GridRow, rivals.find((row) => !isPair(row)) ?? rivals[0]];
  if (!rival) return count;
  const what = `the start of the table, and so may ${first.fieldCount ? 'line' : 'row'} ${rival.line}`;
  throw hints.refuse(first, what, `Pass ${startAt(hints, first, ...rivals)}. Add header => false if that row is data`);
}

function isHeader(first: GridRow, rest: readonly GridRow[], hints: StartHints<GridRow>): boolean {
  const verdict = judgeHeader(first, rest);
  if (hints.needsProof) return verdict === 'sure';
  if (verdict !== 'doubtful') return verdict !== 'data';
  const skip = first.line > 1 || first.fieldCount === undefined ? `, skip => ${first.line - 1}` : '';
  const wider = rest.slice(0, 5).find(({ filled }) => filled.length > first.filled.length);
  const title = wider ? `. If it is a title, pass ${startAt(hints, wider)}` : '';
  throw hints.refuse(first, 'the header or a row of data', `Pass header => true, or header => false${skip}${title}`);
}

/** Finds the header, and what stands between the top and the first row of data, among a file's first rows. */
export function findTableStart<Row extends GridRow>(
  rows: readonly Row[],
  { skip, header }: FinderOptions,
  hints: StartHints<Row>,
): TableStart<Row> {
  const { declared, refuse } = hints;
  const searches = skip === undefined && header !== false;
  const count = declared ? rows.indexOf(declared) : searches ? countTitles(rows, hints) : 0;
  const [titles, [first, ...rest]] = [rows.slice(0, count), rows.slice(count)];
  if (!first) return { titles, body: [] };
  const hasHeader = header ?? (declared !== undefined || isHeader(first, rest, hints));
  const table = hasHeader ? { titles, header: first, body: rest } : { titles, body: [first, ...rest] };
  const [second, ...below] = rest;
  if (!second || header !== undefined || (!hasHeader && hints.needsProof)) return table;
  if (hasHeader && isUnitsRow(second, below)) return { ...table, units: second, body: below };

  const groups = first.followsGap ? undefined : titles.at(-1);
  // One group's name, merged over all columns but the index, is a lone cell.
  const isOneGroup = groups?.filled[0] === first.filled[0] && !first.filled.includes(second.filled[0] as number);
  const more = countSubheaders(rest, groups !== undefined && (isWide(groups) || isOneGroup) && !isDetail(groups));
  const [last, values] = [rest[more - 1], rest[more] as Row];
  if (!last) return table;
  const named = isWide(last)
    ? `If ${more > 1 ? 'the row above the values' : 'it'} holds the names, pass ${startAt(hints, last)}. `
    : '';
  const advice = `Pass skip => ${values.line - 1}, header => false to start at the values, or header => ${hasHeader} if it is data`;
  throw refuse(second, 'a second header row, or a detail above the values', named + advice);
}

export function skippedAtStart({ titles, units }: TableStart): SkippedRow[] {
  const above = titles.map(({ line }): SkippedRow => ({ line, role: 'title' }));
  return units ? [...above, { line: units.line, role: 'units' }] : above;
}
