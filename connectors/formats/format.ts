import type { Column } from '../../base/index.ts';
import type { Bounds, ScanRequest } from '../contracts/connector.ts';
import type { ReadContext } from '../contracts/context.ts';
import type { ColumnPath, Literal } from '../contracts/filter.ts';
import type { ByteRange, FileInfo } from '../storage/storage.ts';
import type { WriterZone } from './writer-zone.ts';

/** A `read_*` call's named options, with lower-case names. Values are plain JSON: a struct is an object. */
export type FormatOptions = Readonly<Record<string, unknown>>;

export interface InspectedFile<Profile> {
  readonly file: FileInfo;
  readonly profile: Profile;
}

/** The one schema of a table's files. */
export interface MergedSchema<Layout> {
  /** Names are unique whatever their letter case. There may be none, if no file has any content. */
  readonly columns: readonly Column[];
  readonly estimatedRows: number;
  /** A line that tells the user what was left out. */
  readonly notice?: string | undefined;
  /** For one file whose instants were shifted to UTC by Hive: the zone in which a declared table shows them. */
  readonly writerZone?: WriterZone | undefined;
  /** Plain JSON: whatever else `split` and `open` must know about the table as a whole. */
  readonly layout: Layout;
}

export interface FilePiece<Piece> {
  /** Plain JSON: all that `open` needs to know about this piece and its file. Profiles do not travel with it. */
  readonly piece: Piece;
  /** For EXPLAIN, such as `row groups 0-3`. Empty for a whole file. */
  readonly label: string;
  /** Where the piece lies, whatever the request. It belongs to the block that holds this range's midpoint. With `label`, it tells the pieces of a file apart. */
  readonly range: ByteRange;
  /** The bytes that reading it fetches. */
  readonly bytes: number;
  /** Exactly, if that is known without reading the piece. */
  readonly rows?: number;
  readonly bounds?: Bounds | undefined;
}

export interface FormatRead<Layout, Piece> {
  readonly layout: Layout;
  /** A subset of the merged columns, in the order wanted. It may be empty. */
  readonly columns: readonly Column[];
  /** At least one. Pieces of one file that are neighbours here may be read as one. */
  readonly pieces: readonly { readonly file: FileInfo; readonly piece: Piece }[];
  /**
   * If present, it has a number for each piece, the same for all pieces of a file, and the SELECT ends with one more
   * column that holds each row's number, as an INTEGER. Partition values and file names are looked up by it.
   * With no columns wanted, it is the only one.
   */
  readonly fileNumbers?: readonly number[] | undefined;
  /** Only with `fileNumbers`, for a format that `givesPositions`. A BIGINT follows that column: the row's place in its file, from 0. */
  readonly withPositions?: boolean | undefined;
}

/** A file format. It reaches bytes only through `storageFor` and the file cache, so it works on any storage. */
export interface Format<Profile = unknown, Layout = unknown, Piece = unknown> {
  /** The options that it takes. Any other is refused before the format is called. */
  readonly optionNames: readonly string[];
  /** Whether `inspect` reads all of a file. Such profiles are kept on disk, and made on the daemons for large tables. */
  readonly inspectsWholeFile: boolean;
  /** A profile counts its file's rows exactly, and tells how their values are spread. */
  readonly hasStatistics?: boolean;
  /** As `ScanPlan.isQuickToRepeat`. */
  readonly isQuickToRepeat?: boolean;
  /** `open` follows `FormatRead.withPositions`. */
  readonly givesPositions?: boolean;
  /** Learns all that `merge` and `split` need from a file that is not empty, as plain JSON. Cached by file identity. */
  inspect(file: FileInfo, options: FormatOptions, context: ReadContext): Promise<Profile>;
  /** Columns match by name, and a column's type holds every file's values unchanged. */
  merge(files: readonly InspectedFile<Profile>[], options: FormatOptions): MergedSchema<Layout>;
  /** Cuts a file into pieces in their order, leaving out what the filters exclude. The request names only its columns, and has no limit. */
  split(file: InspectedFile<Profile>, schema: MergedSchema<Layout>, request: ScanRequest): FilePiece<Piece>[];
  /** For a format whose columns may stand for no value at all: only those that a file has something in. */
  heldColumns?(file: InspectedFile<Profile>): readonly Column[];
  /** For a format whose profile does not show all that a file holds: the schema under which `open` fails on anything undeclared. */
  refusingUndeclared?(schema: MergedSchema<Layout>): MergedSchema<Layout>;
  /**
   * The ids of a file's columns and of the struct fields within them, depth first, as `merge` gives them for that file
   * alone. Iceberg and Delta Lake find a renamed column by its id. A field without one has null.
   */
  fieldIds?(profile: Profile): ReadonlyArray<number | null>;
  /** Whether some pieces hold other values of a column than others do. Without it, `split` ignores filters. */
  isClusteredBy?(files: readonly InspectedFile<Profile>[], column: ColumnPath): boolean;
  /** As `Table.guessDistinct`. */
  guessDistinct?(files: readonly InspectedFile<Profile>[], column: string): number | undefined;
  /** As `Table.positionOf`. */
  positionOf?(files: readonly InspectedFile<Profile>[], column: string, value: Literal): number | undefined;
  /** As `Connector.open`. It adds the pieces' rows to `metrics.rowsScanned`. */
  open(read: FormatRead<Layout, Piece>, context: ReadContext): Promise<string>;
}
