import type { FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import { habitsOf, typeOfValues, type Values } from '../spellings/column.ts';
import type { Evidence, Habits } from '../spellings/evidence.ts';
import { requireColumns } from '../text/declared-type.ts';
import { columnsOf, typeOfField, valuesIn, type XmlField } from './fields.ts';
import { askForRow, describeOutside, findRows, rowChoices } from './find-rows.ts';
import type { XmlProfile } from './inspect.ts';
import { type RowPath, xmlOptions } from './options.ts';
import { allShapes, mergeShapes, type Shape, shapeAt } from './shape.ts';

export interface XmlLayout {
  readonly options: FormatOptions;
  readonly rowPath: RowPath;
  /** The keys from a document's shape to that of its rows, unless the option `row` names the rows. */
  readonly rowKeys: readonly string[] | undefined;
  readonly fields: readonly XmlField[];
  readonly habits: Habits;
}

export function rowsOf({ document, row }: XmlProfile, rowKeys: XmlLayout['rowKeys']): Shape | undefined {
  return rowKeys ? shapeAt(document, rowKeys) : row;
}

export const evidenceIn = (row: Shape): Evidence[] => allShapes(row).map(({ evidence }) => evidence);

export function mergeXml(files: readonly InspectedFile<XmlProfile>[], options: FormatOptions): MergedSchema<XmlLayout> {
  const { row: givenPath, typing } = xmlOptions(options);
  const locations = files.map(({ file }) => file.location);
  const [location = ''] = locations;
  const document = mergeShapes(files.map(({ profile }) => profile.document));
  const found = givenPath ? undefined : findRows(document, location);
  const rowKeys = found?.map(({ key }) => key);
  const rowPath = givenPath ?? { steps: found?.map(({ local }) => local) ?? [], isAbsolute: true };
  const rows = files.flatMap(({ profile }) => rowsOf(profile, rowKeys) ?? []);
  if (rows.length === 0) throw askForRow(location, `it has no element ${options.row}`, rowChoices(document));

  const row = found?.at(-1) ?? mergeShapes(rows);
  // XML Schema's decimals have a point, so `1.234` is a fraction unless other values say otherwise.
  const habits = habitsOf(rows.flatMap(evidenceIn), { delimiter: '<' });
  const ownHabits = new Map(rows.map((own) => [own, habitsOf(evidenceIn(own), habits)]));
  const valuesAt = (keys: readonly string[]): Values[] =>
    [...ownHabits].flatMap(([own, habits]) => {
      const evidence = shapeAt(own, keys)?.evidence;
      return evidence ? { evidence, habits } : [];
    });
  const fields = columnsOf(row, (keys, name) => typeOfValues(name, valuesAt(keys), typing));
  requireColumns(typing.types, fields.flatMap(valuesIn), location);
  return {
    columns: fields.map((field) => ({ name: field.name, type: typeOfField(field) })),
    estimatedRows: row.count,
    notice: describeOutside(document, row, locations),
    layout: { options, rowPath, rowKeys, fields, habits },
  };
}
