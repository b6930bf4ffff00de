import { SpringbokError } from '../../../../kernel/errors.ts';
import type { Kind } from '../column-type.ts';
import { checkCellCount } from '../limits.ts';
import type { Selection, Spelling } from '../options.ts';
import type { SheetColumn, SheetTable } from '../protocol.ts';
import { address } from './cells.ts';
import { columnNames } from './column-names.ts';
import { checkOneHeader, checkTitles } from './doubts.ts';
import { withoutExtraRows } from './extra-rows.ts';
import { filledColumns, filledRows, fillMergedCells, type Row } from './grid.ts';
import { findHeader, type Layout } from './header.ts';
import type { Sheet } from './sheets.ts';
import { agreedSpelling, readSpelledValues } from './spelled-values.ts';
import { encodeChunks } from './text-chunks.ts';

type BuiltColumn = SheetColumn & { readonly proves: Spelling | undefined };

function buildColumn(name: string, column: number, rows: readonly Row[], spelling: Spelling): BuiltColumn {
  const values = rows.map((row) => row.value(column));
  const spelled = readSpelledValues(values, spelling);
  const kinds = new Set<Kind>();
  for (const value of spelled?.values ?? values) if (value) kinds.add(value.kind);
  const cellAt = (index: number): string => `cell ${address((rows[index] as Row).index, column)}`;
  const unknown = values.findIndex((value) => value?.kind === 'unknown');
  const doubt = spelled?.doubt;
  return {
    name,
    kinds: [...kinds],
    proves: spelled?.proves,
    problem: unknown < 0 ? undefined : `${cellAt(unknown)} ${values[unknown]?.text}`,
    chunks: encodeChunks(values),
    typedChunks: spelled && encodeChunks(spelled.values),
    ambiguity:
      doubt &&
      `the text '${values[doubt.index]?.text}' in ${cellAt(doubt.index)} can be read in two ways. ` +
        `Give read_excel the option ${doubt.remedy}, or all_varchar => true`,
  };
}

/** With a range or without a header, every row that has a value is the user's. Otherwise the table is looked for. */
function layOut(filled: readonly Row[], { range, header, footer }: Selection): Layout {
  const rows = footer ? filled.slice(0, -footer) : filled;
  if (header === false) return { body: rows };
  if (range) return { header: rows[0], body: rows.slice(1) };
  const layout = findHeader(rows, header === true);
  checkTitles(rows, layout);
  const body = withoutExtraRows(layout, footer);
  if (header === undefined && layout.header) checkOneHeader(body);
  return { ...layout, body };
}

function checkHeader(header: Row, sheet: Sheet): void {
  const column = header.filled.find((candidate) => header.value(candidate)?.kind === 'unknown');
  if (column === undefined) return;
  throw new SpringbokError(
    'BAD_DATA',
    `Cannot read the header of '${sheet.location}', sheet '${sheet.name}': cell ${address(header.index, column)} ` +
      `${header.text(column)}. To leave it out, give read_excel a range, or header => false`,
  );
}

export function buildTable(sheet: Sheet, selection: Selection): SheetTable {
  const layout = layOut(filledRows(sheet, selection.range), selection);
  const { header, body } = layout;
  if (header) checkHeader(header, sheet);
  const columns = filledColumns(header ? [header, ...body] : body);
  checkCellCount(sheet.location, body.length * columns.length);
  if (selection.fillMerged) fillMergedCells(body, sheet);
  const names = columnNames(layout, columns);
  const build = (index: number, spelling: Spelling): BuiltColumn =>
    buildColumn(names[index] as string, columns[index] as number, body, spelling);
  const built = columns.map((_, index) => build(index, selection));
  const proven = agreedSpelling(built.map((column) => column.proves));
  const settled = built.map((column, index) => (column.ambiguity ? build(index, proven) : column));
  return { sheet: sheet.name, rows: body.length, columns: settled };
}
