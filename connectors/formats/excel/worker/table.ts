import { SpringbokError } from '../../../../base/errors.ts';
import { groupBy, quoteText } from '../../../../base/index.ts';
import { hasSpellings } from '../../spellings/column.ts';
import { ColumnObserver } from '../../spellings/observer.ts';
import { declaredType } from '../../spellings/options.ts';
import { isOutline, OUTLINE_NUMBER } from '../../spellings/outline.ts';
import { uniqueNames } from '../../text/names.ts';
import type { Kind } from '../column-type.ts';
import { checkCellCount } from '../limits.ts';
import type { ExcelOptions } from '../options.ts';
import type { SheetColumn, SheetTable } from '../protocol.ts';
import { lettersOf } from './cells.ts';
import { filledColumns, type Row } from './grid.ts';
import { type Layout, layOut } from './layout.ts';
import { fillMergedCells } from './merged-cells.ts';
import { currencyOf } from './number-formats.ts';
import type { Sheet } from './sheets.ts';
import { encodeChunks } from './text-chunks.ts';

const CURRENCY_COLUMN = /currenc|ccy|währung|devise|moneda|moeda|valuta/i;

/** Unique names: a repeated one takes its group's name or else a number, and a missing one its position. */
function columnNames({ groups, header }: Layout, columns: readonly number[]): string[] {
  const label = (row: Row | undefined, at: number): string => row?.text(at).replace(/\s+/g, ' ').normalize() ?? '';
  // A lone text above the header is a title.
  const above = groups && groups.filled.length > 1 ? groups : undefined;
  const names = columns.map((column) => label(header, column) || label(above, column));
  const repeats = groupBy(names, String);
  let group = '';
  const qualified = names.map((name, index) => {
    group = label(above, columns[index] as number) || group;
    return name && group && repeats.get(name)?.[1] ? `${group} ${name}` : name;
  });
  return uniqueNames(qualified);
}

/** A sheet keeps an amount's currency in its format, so a sum would add dollars to yen. */
function doubtAboutCurrencies(name: string, column: number, rows: readonly Row[]): string | undefined {
  const formats = [...new Set(rows.map((row) => row.formatOf(column)))];
  const [one, other] = new Set(formats.flatMap((format) => currencyOf(format) ?? []));
  return (
    other &&
    `its amounts are in ${one} and in ${other}. To read them all the same, pass types => {${quoteText(name)}: 'DOUBLE'}`
  );
}

function buildColumn(name: string, column: number, rows: readonly Row[], options: ExcelOptions): SheetColumn {
  const letters = lettersOf(column);
  const kinds = new Set<Kind>();
  let texts: ColumnObserver | undefined;
  let problem: string | undefined;
  const values = rows.map((row) => {
    const value = row.value(column);
    if (value?.kind === 'text') {
      texts ??= new ColumnObserver([], options, !hasSpellings(declaredType(options, name)));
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
  const cell = `cell ${lettersOf(column)}${header.line} ${header.text(column)}`;
  const problem = `Cannot read the header of '${sheet.location}', sheet '${sheet.name}': ${cell}`;
  throw new SpringbokError('BAD_DATA', `${problem}. To leave it out, give read_excel a range, or header => false`);
}

export function buildTable(sheet: Sheet, options: ExcelOptions): SheetTable {
  const layout = layOut(sheet, options);
  const { header, body, skipped } = layout;
  if (header) checkHeader(header, sheet);
  const positions = filledColumns(header ? [header, ...body] : body);
  checkCellCount(sheet.location, body.length * positions.length);
  const names = new Map(columnNames(layout, positions).map((name, index) => [positions[index] as number, name]));
  const mergeDoubts = fillMergedCells(body, names, sheet, options);
  const tellsCurrency = [...names.values()].some((name) => CURRENCY_COLUMN.test(name));
  const columns = [...names].map(([column, name]) => {
    const mixed = tellsCurrency || declaredType(options, name) ? undefined : doubtAboutCurrencies(name, column, body);
    return { ...buildColumn(name, column, body, options), doubt: mergeDoubts.get(column) ?? mixed };
  });
  return { sheet: sheet.name, rows: body.length, columns, skipped };
}
