import { SpringbokError } from '../../../base/index.ts';
import { describeSkipped } from '../finder/skipped.ts';
import type { FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import { habitsOf, typeOfValues, type Values } from '../spellings/column.ts';
import type { Evidence, Habits } from '../spellings/evidence.ts';
import { requireColumns } from '../text/declared-type.ts';
import { byFoldedName, foldText } from '../text/names.ts';
import { totalRows } from '../text/pieces.ts';
import type { CsvProfile } from './inspect.ts';
import { csvOptions, declaredTypeAt } from './options.ts';

export interface CsvLayout {
  readonly options: FormatOptions;
  readonly habits: Habits;
}

type FileColumn = Values & { readonly name: string; readonly position: number };

const evidenceOf = ({ evidence }: Pick<Values, 'evidence'>): Evidence => evidence;

/** Each of a file's columns, with the habits of the file or else of the table. */
export function fileColumns({ columns, dialect }: CsvProfile, table: Habits): FileColumn[] {
  const habits = habitsOf(columns.map(evidenceOf), { ...table, delimiter: dialect.delimiter });
  return columns.map((column, position) => ({ ...column, position, habits }));
}

/** A column proves more with its values in all files than with those of each, as `1.234` does with `2,5`. */
function tableHabits(profiles: readonly CsvProfile[]): Habits {
  if (new Set(profiles.map(({ dialect }) => dialect.delimiter)).size > 1) return {};
  const columns = profiles.flatMap((profile) => profile.columns);
  const united = [...byFoldedName(columns).values()].map((same) => ({
    kinds: Object.fromEntries(same.flatMap(({ evidence }) => Object.entries(evidence.kinds))),
  }));
  return habitsOf([...columns.map(evidenceOf), ...united]);
}

function requireSameHeading(files: readonly InspectedFile<CsvProfile>[]): void {
  const withRows = files.filter(({ profile }) => profile.columns.length > 0);
  const [named, bare] = [true, false].map((wanted) => withRows.find(({ profile }) => profile.hasHeader === wanted));
  const names = new Set(named?.profile.columns.map(({ name }) => foldText(name)));
  // A first row of text passes for a header, until another file's first row shares nothing with it.
  const other = bare ?? withRows.find(({ profile }) => !profile.columns.some(({ name }) => names.has(foldText(name))));
  if (!named || !other) return;
  const difference = bare ? 'does not' : 'has none of its names';
  const problem = `'${named.file.location}' seems to start with a header and '${other.file.location}' ${difference}`;
  const advice = 'Pass header => true or header => false, or a pattern that leaves out a file that is not data';
  throw new SpringbokError('BAD_DATA', `${problem}. ${advice}`);
}

export function mergeCsv(files: readonly InspectedFile<CsvProfile>[], given: FormatOptions): MergedSchema<CsvLayout> {
  const options = csvOptions(given);
  if (options.names.length === 0 && options.header === undefined) requireSameHeading(files);
  const profiles = files.map(({ profile }) => profile);
  const habits = tableHabits(profiles);
  const byName = byFoldedName(profiles.flatMap((profile) => fileColumns(profile, habits)));
  if (byName.size > 0 && options.typesByPosition.length > byName.size) {
    throw new SpringbokError('INVALID_QUERY', `The option types lists more types than the ${byName.size} columns`);
  }
  const columns = [...byName.values()].map((same) => {
    const [{ name, position }] = same;
    return { name, type: declaredTypeAt(options, name, position) ?? typeOfValues(name, same, options) };
  });
  requireColumns(options.types, columns, files[0]?.file.location ?? '');
  const estimatedRows = profiles.reduce((sum, { extent }) => sum + totalRows(extent), 0);
  const notice = describeSkipped(files.map(({ file, profile: { skipped } }) => ({ ...file, skipped })));
  return { columns, estimatedRows, notice, layout: { options: given, habits } };
}
