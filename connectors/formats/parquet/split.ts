import { type Column, foldName, getOrCreate, isNested, NULL_TYPE, sumBy } from '../../../base/index.ts';
import type { ScanRequest } from '../../contracts/connector.ts';
import { cannotRead } from '../../storage/failures.ts';
import { isLocal } from '../../storage/index.ts';
import { normalize, totalBytes } from '../../storage/ranges.ts';
import type { ByteRange } from '../../storage/storage.ts';
import { type ColumnarLayout, checkConflicts } from '../columnar/merge.ts';
import { mayMatch, wholeNumberBounds } from '../columnar/prune.ts';
import type { FilePiece, InspectedFile, MergedSchema } from '../format.ts';
import type { FileSchema, Int96Column, ParquetProfile, Shift } from './profile.ts';

/** What all pieces of a file have in common. */
export interface FileTraits {
  /** How many row groups have rows. */
  readonly groupCount: number;
  /** How many row groups the filters leave. */
  readonly keptCount: number;
  readonly footerStart: number;
  readonly binaryAsText: boolean;
  /** Whether the kernel must map the file's columns onto the table's. */
  readonly needsSchema: boolean;
  /**
   * By position, the file's types of the requested nested columns that differ from the table's. They are cast afterwards:
   * when the kernel maps such a column and a query takes one field of it, the kernel fails an assertion.
   */
  readonly nestedTypes: Readonly<Record<number, string>>;
  /** The requested leaves that have Bloom filters. */
  readonly bloomLeaves: readonly number[];
  /** The positions of the requested columns whose statistics the kernel must not use. */
  readonly misleading: readonly number[];
  /** By position, the requested columns that are read in parts, and checked. */
  readonly int96: Readonly<Record<number, Int96Column>>;
  /** By position, the requested columns whose dates or times are shifted back. */
  readonly shifts: Readonly<Record<number, readonly Shift[]>>;
  /** The requested columns that the kernel cannot decode, as the file declares them. */
  readonly undecodable: ReadonlyArray<Column & { readonly position: number }>;
}

export interface ParquetPiece {
  readonly group: number;
  readonly rows: number;
  /** What must be fetched of the requested columns. */
  readonly ranges: readonly ByteRange[];
  /** The pages of each requested chunk. */
  readonly chunks: readonly ByteRange[];
  readonly traits: FileTraits;
}

/** The kernel's own columns, which a stored one of the same name would hide. */
const VIRTUAL_COLUMNS = ['file_index', 'file_row_group_number', 'file_row_number'];

function extentOf(chunks: readonly ByteRange[]): ByteRange {
  let { start, end } = chunks[0] ?? { start: 0, end: 0 };
  for (const chunk of chunks) [start, end] = [Math.min(start, chunk.start), Math.max(end, chunk.end)];
  return { start, end };
}

const indexesByName = new WeakMap<FileSchema, ReadonlyMap<string, number>>();

export function split(
  { file, profile }: InspectedFile<ParquetProfile>,
  { layout }: MergedSchema<ColumnarLayout>,
  request: ScanRequest,
): FilePiece<ParquetPiece>[] {
  checkConflicts(layout, request.columns);

  const { schema } = profile;
  const indexNames = (): Map<string, number> => new Map(schema.columns.map(({ name }, at) => [foldName(name), at]));
  const indexByName = getOrCreate(indexesByName, schema, indexNames);
  const stored = request.columns.map(({ name }) => indexByName.get(foldName(name)) ?? -1);
  const wanted = new Set(stored);
  const rounded = profile.roundedColumns.find((column) => wanted.has(column));
  if (rounded !== undefined) {
    const remedy = 'To round them, use read_parquet(..., wide_decimals_as_double => true)';
    const reason = `column "${schema.columns[rounded]?.name}" has decimals of more than 38 digits. ${remedy}`;
    throw cannotRead('UNSUPPORTED', file.location, reason);
  }
  const leaves = schema.leaves.flatMap(({ column }, leaf) => (wanted.has(column) ? [leaf] : []));
  const differing = request.columns.flatMap(({ type }, position) => {
    const own = schema.columns[stored[position] ?? -1]?.type ?? NULL_TYPE;
    return own === type ? [] : [{ position, own, nested: isNested(type) }];
  });
  const groups = profile.groups.filter(mayMatch({ kind: 'and', filters: request.filters }, schema));
  const byPosition = <T>(byColumn: Readonly<Record<number, T>>): Record<number, T> =>
    Object.fromEntries(stored.flatMap((column, position) => (byColumn[column] ? [[position, byColumn[column]]] : [])));
  const traits: FileTraits = {
    groupCount: profile.groups.length,
    keptCount: groups.length,
    footerStart: profile.footerStart,
    binaryAsText: schema.binaryAsText,
    needsSchema: differing.some(({ nested }) => !nested) || VIRTUAL_COLUMNS.some((name) => indexByName.has(name)),
    nestedTypes: Object.fromEntries(
      differing.flatMap(({ nested, position, own }) => (nested ? [[position, own]] : [])),
    ),
    bloomLeaves: leaves.filter((leaf) => profile.bloomBytes[leaf]),
    misleading: stored.flatMap((column, position) => (profile.misleadingColumns.includes(column) ? [position] : [])),
    int96: byPosition(profile.int96Columns),
    shifts: byPosition(profile.shiftedColumns),
    undecodable: stored.flatMap((column, position) =>
      profile.undecodableColumns.includes(column) ? [{ ...(schema.columns[column] as Column), position }] : [],
    ),
  };

  const bloomBytes = sumBy(leaves, (leaf) => profile.bloomBytes[leaf] ?? 0);
  const sharedBytes = file.size - profile.footerStart + (isLocal(file.location) ? 0 : bloomBytes);
  const boundsIn = wholeNumberBounds(request.bounded ?? [], schema);
  return groups.map(({ index, rows, chunks }) => {
    const requested = leaves.flatMap((leaf) => chunks[leaf] ?? []);
    const ranges = normalize(requested);
    const pages = requested.map(({ start, pagesEnd }) => ({ start, end: pagesEnd }));
    return {
      piece: { group: index, rows, ranges, chunks: pages, traits },
      label: traits.groupCount === 1 ? '' : `row group ${index}`,
      range: extentOf(chunks),
      rows,
      bounds: boundsIn(chunks),
      bytes: totalBytes(ranges) + Math.ceil(sharedBytes / groups.length),
    };
  });
}
