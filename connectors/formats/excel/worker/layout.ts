import { SpringbokError } from '../../../../base/errors.ts';
import { excerptOf, type Refuse } from '../../finder/grid.ts';
import type { SkippedRow } from '../../finder/skipped.ts';
import { type BodyOutcome, TableBody } from '../../finder/table-body.ts';
import { findTableStart, skippedAtStart } from '../../finder/table-start.ts';
import type { Area, ExcelOptions } from '../options.ts';
import { filledColumns, filledRows, type Row } from './grid.ts';
import type { Sheet } from './sheets.ts';

export interface Layout {
  /** The row just above the header, which may name groups of columns. */
  readonly groups?: Row | undefined;
  readonly header?: Row | undefined;
  readonly body: readonly Row[];
  readonly skipped: readonly SkippedRow[];
}

const SAMPLE_ROWS = 300;
/** Up to this many rows, keeping sums from the start costs less than a second pass. */
const SUMMED_ROWS = 5000;

const cannotRead = ({ location, name }: Sheet, problem: string): SpringbokError =>
  new SpringbokError('BAD_DATA', `Cannot read '${location}', sheet '${name}': ${problem}`);

const refuseIn =
  (sheet: Sheet): Refuse =>
  (row, what, advice) => {
    const range = advice.includes('range') ? '' : '. The option range takes exactly the cells that it names';
    return cannotRead(sheet, `row ${row.line}, ${excerptOf(row)}, may be ${what}. ${advice}${range}`);
  };

/** The columns of a declared table and those that touch it. What lies beyond an empty column is no part of it. */
function columnsAround({ left, right }: Area, rows: readonly Row[]): Partial<Area> {
  const used = new Set(filledColumns(rows));
  const area = { left, right };
  while (used.has(area.left - 1)) area.left--;
  while (used.has(area.right + 1)) area.right++;
  return area;
}

/** With a range, or no header and no `skip`, every row that has a value is the user's. Otherwise the table is looked for. */
export function layOut(sheet: Sheet, options: ExcelOptions): Layout {
  const { range, header, footer, skip } = options;
  let rows = filledRows(sheet, options, range);
  if (range || (header === false && skip === undefined)) {
    const kept = footer ? rows.slice(0, -footer) : rows;
    return header === false ? { body: kept, skipped: [] } : { header: kept[0], body: kept.slice(1), skipped: [] };
  }
  const [declared, another] = skip === undefined && footer === undefined ? sheet.declared : [];
  if (declared && another) {
    const ranges = sheet.declared.map(
      ({ ref, totalRows }) => `range => '${ref}'${totalRows ? `, footer => ${totalRows}` : ''}`,
    );
    throw cannotRead(sheet, `it has ${ranges.length} tables. Pass ${ranges.join(' or ')}`);
  }
  // A filter is often put on a sheet's first row, or left where a table once was.
  const isHeader = (row: Row): boolean =>
    row.line === (declared?.area.top ?? -1) + 1 &&
    row.filled.length > Math.min(1, (declared?.area.right ?? 0) - (declared?.area.left ?? 0));
  if (declared && rows.some(isHeader)) rows = filledRows(sheet, options, columnsAround(declared.area, rows));
  const top = declared?.hasHeader ? rows.find(isHeader) : undefined;
  const start = findTableStart(rows.slice(0, Math.max(0, top ? rows.indexOf(top) : 0) + SAMPLE_ROWS), options, {
    declared: top,
    refuse: refuseIn(sheet),
    aside: (choices) =>
      ` (${choices.map(({ line }) => `range => 'A${line}'`).join(' or ')} would take every row from there)`,
  });
  const below = start.body[0] ? rows.slice(rows.indexOf(start.body[0])) : [];
  const search = (withSums: boolean): BodyOutcome => {
    const body = new TableBody<Row>(start, { ...options, withSums }, () => undefined);
    for (const row of below) body.add(row);
    return body.finish(refuseIn(sheet)) ?? search(true);
  };
  const { skipped } = search(below.length <= SUMMED_ROWS);
  const lines = new Set(skipped.map(({ line }) => line));
  return {
    groups: start.header?.followsGap === false ? start.titles.at(-1) : undefined,
    header: start.header,
    body: below.filter(({ line }) => !lines.has(line)),
    skipped: [...skippedAtStart(start), ...skipped],
  };
}
