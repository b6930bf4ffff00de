import { SpringbokError } from '../../../base/index.ts';
import { describeSkipped } from '../finder/skipped.ts';
import type { FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import { interpret } from '../spellings/column.ts';
import { BOUND, evidenceOfNumbers, mergeEvidence } from '../spellings/evidence.ts';
import { habitsOf } from '../spellings/habits.ts';
import type { Habits, Interpretation } from '../spellings/interpretation.ts';
import { requireColumns } from '../text/declared-type.ts';
import { foldText, uniqueNames } from '../text/names.ts';
import { emptyRange } from '../text/number-range.ts';
import { columnType, type Kind } from './column-type.ts';
import { declaredType, parseOptions, type Selection } from './options.ts';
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

/** For each of a sheet's columns, what its text cells spell, if it has any. */
export function interpretTexts(
  sheet: SheetProfile,
  selection: Selection,
  table: Habits,
): Array<Interpretation | undefined> {
  const habits = habitsIn([sheet], table);
  return sheet.columns.map(({ name, kinds, evidence }) => {
    const isAmongNumbers = evidence?.kinds[BOUND] && kinds.some((kind) => kind === 'integer' || kind === 'float');
    const all = isAmongNumbers ? mergeEvidence(evidence, evidenceOfNumbers(emptyRange())) : evidence;
    return all && interpret(all, habits, selection, declaredType(selection, name));
  });
}

export function mergeSheets(
  files: readonly InspectedFile<SheetProfile[]>[],
  options: FormatOptions,
): MergedSchema<ExcelLayout> {
  const { selection, allVarchar } = parseOptions(options);
  const sheets = files.flatMap(({ file, profile }) => profile.map((sheet) => ({ ...sheet, location: file.location })));
  const habits = habitsIn(sheets);
  const merged = new Map<string, { name: string; kinds: Kind[]; texts: Interpretation[] }>();
  for (const sheet of sheets) {
    const texts = interpretTexts(sheet, selection, habits);
    for (const [index, { name, kinds }] of sheet.columns.entries()) {
      const column = merged.get(foldText(name)) ?? { name, kinds: [], texts: [] };
      column.kinds.push(...kinds);
      if (texts[index]) column.texts.push(texts[index]);
      merged.set(foldText(name), column);
    }
  }
  const [only] = sheets;
  if (merged.size === 0 && only && files.length === 1) {
    const where = `${selection.range ? 'that range of ' : ''}sheet '${only.sheet}'`;
    const advice = 'excel_sheets lists the sheets and their ranges';
    throw new SpringbokError('BAD_DATA', `Cannot read '${only.location}': ${where} is empty. ${advice}`);
  }
  requireColumns(selection.types, [...merged.keys()], only?.location ?? '');
  const columns = [...merged.values()].map(({ name, kinds, texts }) => ({
    name,
    type: declaredType(selection, name) ?? (allVarchar ? 'VARCHAR' : columnType(kinds, texts)),
  }));
  const sheetColumn = selection.sheets && merged.size > 0 ? uniqueNames([...merged.keys(), 'sheet']).at(-1) : undefined;
  return {
    columns: sheetColumn ? [...columns, { name: sheetColumn, type: 'VARCHAR' }] : columns,
    estimatedRows: sheets.reduce((sum, { rows }) => sum + rows, 0),
    notice: describeSkipped(sheets),
    layout: { options, habits, sheetColumn },
  };
}
