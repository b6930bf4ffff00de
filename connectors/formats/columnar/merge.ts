import {
  type Column,
  groupByName,
  holdsAny,
  parseType,
  printType,
  SpringbokError,
  sumBy,
} from '../../../base/index.ts';
import { commonType } from '../../casts/widening.ts';
import { displayLocation } from '../../storage/index.ts';
import type { InspectedFile, MergedSchema } from '../format.ts';
import type { ColumnarProfile, LeafSchema } from './profile.ts';

export interface ColumnarLayout {
  /** Columns that no one type can hold. Only a query that reads one fails. */
  readonly conflicts: ReadonlyArray<{ readonly column: string; readonly message: string }>;
}

type File = InspectedFile<ColumnarProfile>;
type Occurrence = Column & { readonly location: string };

type Merged = Omit<MergedSchema<ColumnarLayout>, 'estimatedRows'>;

const REMEDY = 'Read the files apart, and cast it';

/** Most tables have one schema in all files, and are merged again for each query. */
const mergedAlone = new WeakMap<LeafSchema, Merged>();

/** `bytesRemedy` is the advice for a column that holds bytes in some files. */
export function mergeColumnar(files: readonly File[], bytesRemedy = REMEDY): MergedSchema<ColumnarLayout> {
  const estimatedRows = sumBy(files, ({ profile }) => sumBy(profile.groups, ({ rows }) => rows));
  return { ...mergeOnce(files, bytesRemedy), estimatedRows };
}

/** Throws if one of these columns has no type that holds all its values. */
export function checkConflicts({ conflicts }: ColumnarLayout, columns: readonly Column[]): void {
  const conflict = conflicts.find(({ column }) => columns.some(({ name }) => name === column));
  if (conflict) throw new SpringbokError('BAD_DATA', conflict.message);
}

function mergeOnce(files: readonly File[], bytesRemedy: string): Merged {
  const schema = files[0]?.profile.schema;
  if (!schema || files.some(({ profile }) => profile.schema !== schema)) return mergeColumns(files, bytesRemedy);
  const merged = mergedAlone.get(schema) ?? mergeColumns(files, bytesRemedy);
  // A conflict's message names files.
  if (merged.layout.conflicts.length === 0) mergedAlone.set(schema, merged);
  return merged;
}

function mergeColumns(files: readonly File[], bytesRemedy: string): Merged {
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
    if (!common) conflicts.push({ column: name, message: describeConflict(name, variants, bytesRemedy) });
    return { name, type: printType(common ?? parseType(first.type)) };
  });
  return { columns, layout: { conflicts } };
}

function occurrences(files: readonly File[]): Occurrence[] {
  const seen = new Set<LeafSchema>();
  return files.flatMap(({ file: { location }, profile: { schema } }) => {
    if (seen.has(schema)) return [];
    seen.add(schema);
    return schema.columns.map((column) => ({ ...column, location }));
  });
}

function fitsDouble({ schema, wideLeaves }: ColumnarProfile, path: readonly string[]): boolean {
  return !wideLeaves.some((leaf) => schema.leaves[leaf]?.path.every((name, at) => name === path[at]));
}

function describeConflict(name: string, variants: readonly Occurrence[], bytesRemedy: string): string {
  const places = variants.slice(0, 4).map(({ type, location }) => `${type} in '${displayLocation(location)}'`);
  const remedy = variants.some(({ type }) => holdsAny(type, 'blob')) ? bytesRemedy : REMEDY;
  return `Column "${name}" is ${places.join(' and ')}, and no type holds all its values unchanged. ${remedy}`;
}
