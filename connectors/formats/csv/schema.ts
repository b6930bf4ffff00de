import { SpringbokError } from '../../../base/index.ts';
import { describeSkipped } from '../finder/skipped.ts';
import type { FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import { commonType, interpret } from '../spellings/column.ts';
import type { Evidence } from '../spellings/evidence.ts';
import { habitsOf } from '../spellings/habits.ts';
import type { Habits, Interpretation } from '../spellings/interpretation.ts';
import { requireColumns } from '../text/declared-type.ts';
import { foldText } from '../text/names.ts';
import { totalRows } from '../text/pieces.ts';
import type { CsvProfile } from './inspect.ts';
import { type CsvOptions, csvOptions, declaredType } from './options.ts';

export interface CsvLayout {
  readonly options: FormatOptions;
  readonly habits: Habits;
}

const evidenceOf = ({ columns }: CsvProfile): Evidence[] => columns.map(({ evidence }) => evidence);

export interface FileColumn {
  readonly name: string;
  readonly position: number;
  readonly declared: string | undefined;
  readonly interpretation: Interpretation;
}

export function fileColumns(profile: CsvProfile, options: CsvOptions, table: Habits): FileColumn[] {
  const { delimiter } = profile.dialect;
  const file = { ...habitsOf(evidenceOf(profile), table), delimiter };
  return profile.columns.map(({ name, evidence }, position) => {
    const declared = declaredType(options, name, position);
    return { name, position, declared, interpretation: interpret(evidence, file, options, declared) };
  });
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
  throw new SpringbokError(
    'BAD_DATA',
    `${problem}. Pass header => true or header => false, or a pattern that leaves out a file that is not data`,
  );
}

export function mergeCsv(files: readonly InspectedFile<CsvProfile>[], given: FormatOptions): MergedSchema<CsvLayout> {
  const options = csvOptions(given);
  if (options.names.length === 0 && options.header === undefined) requireSameHeading(files);
  const profiles = files.map(({ profile }) => profile);
  const isOneWriter = new Set(profiles.map(({ dialect }) => dialect.delimiter)).size === 1;
  const habits = isOneWriter ? habitsOf(profiles.flatMap(evidenceOf)) : {};
  const byName = new Map<string, FileColumn[]>();
  for (const column of profiles.flatMap((profile) => fileColumns(profile, options, habits))) {
    const same = byName.get(foldText(column.name));
    if (same) same.push(column);
    else byName.set(foldText(column.name), [column]);
  }
  requireColumns(options.typesByName, [...byName.keys()], files[0]?.file.location ?? '');
  if (byName.size > 0 && options.typesByPosition.length > byName.size) {
    throw new SpringbokError('INVALID_QUERY', `The option types lists more types than the ${byName.size} columns`);
  }
  const columns = [...byName.values()].map((same) => {
    const { name, declared } = same[0] as FileColumn;
    return { name, type: declared ?? commonType(same.map(({ interpretation }) => interpretation)) };
  });
  const estimatedRows = profiles.reduce((sum, { extent }) => sum + totalRows(extent), 0);
  const notice = describeSkipped(
    files.map(({ file, profile }) => ({ location: file.location, skipped: profile.skipped })),
  );
  return { columns, estimatedRows, notice, layout: { options: given, habits } };
}
