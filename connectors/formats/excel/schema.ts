import { cannotRead } from '../../storage/failures.ts';
import { describeSkipped } from '../finder/skipped.ts';
import type { FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import { habitsOf, type Interpreted, interpret } from '../spellings/column.ts';
import { BOUND, evidenceOfNumbers, type Habits, mergeEvidence } from '../spellings/evidence.ts';
import { declaredType } from '../spellings/options.ts';
import { requireColumns } from '../text/declared-type.ts';
import { byFoldedName, uniqueNames } from '../text/names.ts';
import { emptyRange } from '../text/number-range.ts';
import { columnType } from './column-type.ts';
import { type ExcelOptions, excelOptions } from './options.ts';
import type { ColumnProfile, SheetTable } from './protocol.ts';

export type SheetProfile = SheetTable<ColumnProfile>;

export interface ExcelLayout {
  readonly options: FormatOptions;
  readonly habits: Habits;
  /** The column that holds each row's sheet, if the table has several. */
  readonly sheetColumn: string | undefined;
}

const habitsIn = (sheets: readonly SheetProfile[], otherwise?: Habits): Habits =>
  habitsOf(
    sheets.flatMap(({ columns }) => columns.flatMap(({ evidence }) => evidence ?? [])),
    otherwise,
  );

/** `interpretation` tells what the column's text cells spell, if it has any. */
export type InterpretedColumn<Column> = Column & { readonly interpretation: Interpreted | undefined };

export function interpretTexts<Column extends ColumnProfile>(
  sheet: SheetTable<Column>,
  options: ExcelOptions,
  table: Habits,
): InterpretedColumn<Column>[] {
  const habits = habitsIn([sheet], table);
  return sheet.columns.map((column) => {
    const { name, kinds, evidence } = column;
    const isAmongNumbers = evidence?.kinds[BOUND] && kinds.some((kind) => kind === 'integer' || kind === 'float');
    const all = isAmongNumbers ? mergeEvidence(evidence, evidenceOfNumbers(emptyRange())) : evidence;
    return { ...column, interpretation: all && interpret(all, habits, options, declaredType(options, name)) };
  });
}

export function mergeSheets(
  files: readonly InspectedFile<SheetProfile[]>[],
  given: FormatOptions,
): MergedSchema<ExcelLayout> {
  const options = excelOptions(given);
  const sheets = files.flatMap(({ file, profile }) => profile.map((sheet) => ({ ...sheet, location: file.location })));
  const habits = habitsIn(sheets);
  const merged = byFoldedName(sheets.flatMap((sheet) => interpretTexts(sheet, options, habits)));
  const [only] = sheets;
  if (merged.size === 0 && only && files.length === 1) {
    const where = `${options.range ? 'that range of ' : ''}sheet '${only.sheet}'`;
    throw cannotRead('BAD_DATA', only.location, `${where} is empty. excel_sheets lists the sheets and their ranges`);
  }
  const columns = [...merged.values()].map((same) => {
    const [kinds, texts] = [same.flatMap((one) => one.kinds), same.flatMap((one) => one.interpretation ?? [])];
    return { name: same[0].name, type: declaredType(options, same[0].name) ?? columnType(kinds, texts) };
  });
  requireColumns(options.types, columns, only?.location ?? '');
  const sheetColumn = options.sheets && merged.size > 0 ? uniqueNames([...merged.keys(), 'sheet']).at(-1) : undefined;
  return {
    columns: sheetColumn ? [...columns, { name: sheetColumn, type: 'VARCHAR' }] : columns,
    estimatedRows: sheets.reduce((sum, { rows }) => sum + rows, 0),
    notice: describeSkipped(sheets),
    layout: { options: given, habits, sheetColumn },
  };
}
