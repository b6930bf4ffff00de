import { SpringbokError } from '../../../../base/errors.ts';
import { hasSpellings } from '../../spellings/column.ts';
import { ColumnObserver } from '../../spellings/observer.ts';
import { isOutline, OUTLINE_NUMBER } from '../../spellings/outline.ts';
import type { Kind } from '../column-type.ts';
import { checkCellCount } from '../limits.ts';
import { declaredType, type Selection } from '../options.ts';
import type { SheetColumn, SheetTable } from '../protocol.ts';
import { lettersOf } from './cells.ts';
import { columnNames } from './column-names.ts';
import { filledColumns, type Row } from './grid.ts';
import { layOut } from './layout.ts';
import { fillMergedCells } from './merged-cells.ts';
import type { Sheet } from './sheets.ts';
import { encodeChunks } from './text-chunks.ts';

function buildColumn(name: string, column: number, rows: readonly Row[], selection: Selection): SheetColumn {
  const letters = lettersOf(column);
  const kinds = new Set<Kind>();
  let texts: ColumnObserver | undefined;
  let problem: string | undefined;
  const values = rows.map((row) => {
    const value = row.value(column);
    if (value?.kind === 'text') {
      texts ??= new ColumnObserver([], selection, !hasSpellings(declaredType(selection, name)));
      if (!texts.isKnown(value.text)) texts.add(value.text, row.line);
    } else if (value) kinds.add(value.kind);
    if (value?.kind === 'unknown') problem ??= `cell ${letters}${row.line} ${value.text}`;
    return value;
  });
  // A sheet turns section 1.10 into 1.1, so people type it as text among the numbers.
  const typed = texts?.evidence.outline ?? [];
  if (typed.length > 0) {
    const numbers = values.flatMap((value) => (value?.kind === 'float' ? value.text : []));
    if (numbers.every((text) => OUTLINE_NUMBER.test(text)) && isOutline([...typed, ...numbers])) kinds.add('text');
  }
  return { name, letters, kinds: [...kinds], evidence: texts?.evidence, problem, chunks: encodeChunks(values) };
}

function checkHeader(header: Row, sheet: Sheet): void {
  const column = header.filled.find((candidate) => header.value(candidate)?.kind === 'unknown');
  if (column === undefined) return;
  throw new SpringbokError(
    'BAD_DATA',
    `Cannot read the header of '${sheet.location}', sheet '${sheet.name}': cell ${lettersOf(column)}${header.line} ` +
      `${header.text(column)}. To leave it out, give read_excel a range, or header => false`,
  );
}

export function buildTable(sheet: Sheet, selection: Selection): SheetTable {
  const layout = layOut(sheet, selection);
  const { header, body, skipped } = layout;
  if (header) checkHeader(header, sheet);
  const positions = filledColumns(header ? [header, ...body] : body);
  checkCellCount(sheet.location, body.length * positions.length);
  const names = new Map(columnNames(layout, positions).map((name, index) => [positions[index] as number, name]));
  const mergeDoubts = fillMergedCells(body, names, sheet, selection);
  const columns = [...names].map(([column, name]) => ({
    ...buildColumn(name, column, body, selection),
    mergeDoubt: mergeDoubts.get(column),
  }));
  return { sheet: sheet.name, rows: body.length, columns, skipped };
}
