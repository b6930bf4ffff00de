import { type Column, foldName, groupByName, holdsAny, parseType, printType, sumBy } from '../../../base/index.ts';
import { commonType } from '../../casts/widening.ts';
import { displayLocation } from '../../storage/index.ts';
import type { FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import type { FileSchema, ParquetProfile } from './profile.ts';

export interface ParquetLayout {
  /** Columns that no one type can hold. Only a query that reads one fails. */
  readonly conflicts: ReadonlyArray<{ readonly column: string; readonly message: string }>;
}

type File = InspectedFile<ParquetProfile>;
type Occurrence = Column & { readonly location: string };

type Merged = Omit<MergedSchema<ParquetLayout>, 'estimatedRows'>;

/** Most tables have one schema in all files, and are merged again for each query. */
const mergedAlone = new WeakMap<FileSchema, Merged>();

/** A declared table merges each file alone, and names its TIMESTAMP_NS columns in the option `nanosecondColumns`. */
export function merge(files: readonly File[], options: FormatOptions): MergedSchema<ParquetLayout> {
  const estimatedRows = sumBy(files, ({ profile }) => sumBy(profile.groups, ({ rows }) => rows));
  const { columns, layout } = mergeOnce(files);
  const precise = (options.nanosecondColumns ?? []) as readonly string[];
  // INT96 has nanoseconds and any year, so it is read as whichever kind of timestamp is declared.
  const asDeclared = (column: Column, position: number): Column =>
    files[0]?.profile.int96Columns[position]?.type === 'TIMESTAMP' && precise.includes(foldName(column.name))
      ? { ...column, type: 'TIMESTAMP_NS' }
      : column;
  return { columns: precise.length > 0 ? columns.map(asDeclared) : columns, layout, estimatedRows };
}

function mergeOnce(files: readonly File[]): Merged {
  const schema = files[0]?.profile.schema;
  if (!schema || files.some(({ profile }) => profile.schema !== schema)) return mergeColumns(files);
  const merged = mergedAlone.get(schema) ?? mergeColumns(files);
  // A conflict's message names files.
  if (merged.layout.conflicts.length === 0) mergedAlone.set(schema, merged);
  return merged;
}

function mergeColumns(files: readonly File[]): Merged {
  // A file without rows adds its columns, but its types are often guesses.
  const filled = files.filter(({ profile }) => profile.groups.length > 0);
  const typed = groupByName(occurrences(filled));
  const conflicts: Array<{ column: string; message: string }> = [];
  const columns = [...groupByName(occurrences(files))].map(([key, all]): Column => {
    const { name } = all[0];
    const variants = [...new Map((typed.get(key) ?? [all[0]]).map((found) => [found.type, found])).values()];
    const [first] = variants as [Occurrence];
    if (variants.length === 1 && !holdsAny(first.type, 'null')) return { name, type: first.type };
    const trees = variants.map(({ type }) => parseType(type));
    const common = commonType(trees, [key], (path) => filled.every(({ profile }) => fitsDouble(profile, path)));
    if (!common) conflicts.push({ column: name, message: describeConflict(name, variants) });
    return { name, type: printType(common ?? parseType(first.type)) };
  });
  return { columns, layout: { conflicts } };
}

function occurrences(files: readonly File[]): Occurrence[] {
  const seen = new Set<FileSchema>();
  return files.flatMap(({ file: { location }, profile: { schema } }) => {
    if (seen.has(schema)) return [];
    seen.add(schema);
    return schema.columns.map((column) => ({ ...column, location }));
  });
}

function fitsDouble({ schema, wideLeaves }: ParquetProfile, path: readonly string[]): boolean {
  return !wideLeaves.some((leaf) => schema.leaves[leaf]?.path.every((name, at) => name === path[at]));
}

function describeConflict(name: string, variants: readonly Occurrence[]): string {
  const places = variants.slice(0, 4).map(({ type, location }) => `${type} in '${displayLocation(location)}'`);
  const remedy = variants.some(({ type }) => holdsAny(type, 'blob'))
    ? 'If the bytes are text, use read_parquet(..., binary_as_string => true)'
    : 'Read the files apart, and cast it';
  return `Column "${name}" is ${places.join(' and ')}, and no type holds all its values unchanged. ${remedy}`;
}
