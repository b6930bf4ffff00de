import { SpringbokError } from '../../../kernel/index.ts';
import type { FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import { requireColumns } from '../text/declared-type.ts';
import { foldName } from '../text/names.ts';
import { totalRows } from '../text/pieces.ts';
import { commonType, type Habits, type Interpretation, interpret, valueKinds } from './column.ts';
import { isDateKind, provenOrders } from './date-column.ts';
import type { CsvProfile } from './inspect.ts';
import { isNumberKind, provenMarks } from './number-column.ts';
import { type CsvOptions, csvOptions, declaredType } from './options.ts';

export interface CsvLayout {
  readonly options: FormatOptions;
  readonly habits: Habits;
}

/** The decimal marks and the orders of day and month that columns prove. Columns of text prove nothing. */
function habitsOf(profiles: readonly CsvProfile[], otherwise: Habits = {}): Habits {
  const columns = profiles.flatMap((profile) => profile.columns.map(({ evidence }) => valueKinds(evidence)));
  const marks = provenMarks(columns.filter((kinds) => kinds.every(isNumberKind)).flat());
  const orders = provenOrders(columns.filter((kinds) => kinds.every(isDateKind)).flat());
  const only = <T>(found: T[], fallback: T | undefined): T | undefined =>
    found.length > 1 ? undefined : (found[0] ?? fallback);
  return { mark: only(marks, otherwise.mark), order: only(orders, otherwise.order) };
}

export interface FileColumn {
  readonly name: string;
  readonly position: number;
  readonly declared: string | undefined;
  readonly interpretation: Interpretation;
}

export function fileColumns(profile: CsvProfile, options: CsvOptions, table: Habits): FileColumn[] {
  const { delimiter } = profile.dialect;
  const file = { ...habitsOf([profile], table), delimiter };
  return profile.columns.map(({ name, evidence }, position) => {
    const declared = declaredType(options, name, position);
    return { name, position, declared, interpretation: interpret(evidence, file, options, declared) };
  });
}

function requireSameHeading(files: readonly InspectedFile<CsvProfile>[]): void {
  const withRows = files.filter(({ profile }) => profile.columns.length > 0);
  const [named, bare] = [true, false].map((wanted) => withRows.find(({ profile }) => profile.hasHeader === wanted));
  const names = new Set(named?.profile.columns.map(({ name }) => foldName(name)));
  // A first row of text passes for a header, until another file's first row shares nothing with it.
  const other = bare ?? withRows.find(({ profile }) => !profile.columns.some(({ name }) => names.has(foldName(name))));
  if (!named || !other) return;
  const difference = bare ? 'does not' : 'has none of its names';
  const problem = `'${named.file.location}' seems to start with a header and '${other.file.location}' ${difference}`;
  throw new SpringbokError('BAD_DATA', `${problem}. Pass header => true or header => false`);
}

export function mergeCsv(files: readonly InspectedFile<CsvProfile>[], given: FormatOptions): MergedSchema<CsvLayout> {
  const options = csvOptions(given);
  if (options.names.length === 0 && options.header === undefined) requireSameHeading(files);
  const profiles = files.map(({ profile }) => profile);
  const isOneWriter = new Set(profiles.map(({ dialect }) => dialect.delimiter)).size === 1;
  const habits = isOneWriter ? habitsOf(profiles) : {};
  const byName = new Map<string, FileColumn[]>();
  for (const column of profiles.flatMap((profile) => fileColumns(profile, options, habits))) {
    const same = byName.get(foldName(column.name));
    if (same) same.push(column);
    else byName.set(foldName(column.name), [column]);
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
  return { columns, estimatedRows, layout: { options: given, habits } };
}
