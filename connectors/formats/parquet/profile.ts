import type { ChunkStatistics, ColumnarProfile, LeafSchema } from '../columnar/profile.ts';
import type { WriterZone } from '../writer-zone.ts';

export interface FileSchema extends LeafSchema {
  readonly binaryAsText: boolean;
  /** As `Format.fieldIds`. */
  readonly fieldIds: ReadonlyArray<number | null>;
}

export interface Chunk extends ChunkStatistics {
  readonly start: number;
  readonly end: number;
  /** Where the footer says that the chunk's pages end. The kernel may read on to `end`. */
  readonly pagesEnd: number;
}

export interface RowGroup {
  /** The group's place in the file, in which empty row groups count too. */
  readonly index: number;
  readonly rows: number;
  /** One for each leaf. */
  readonly chunks: readonly Chunk[];
}

export interface Int96Column {
  readonly type: string;
  /** With a struct of a date and a time in the place of each INT96. */
  readonly partsType: string;
}

/** How a leaf's stored values differ from those that its writer was given. */
export interface Shift {
  readonly isJulian: boolean;
  readonly zone?: WriterZone | undefined;
}

export interface ParquetProfile extends ColumnarProfile {
  readonly schema: FileSchema;
  /** The row groups that have rows. */
  readonly groups: readonly RowGroup[];
  readonly footerStart: number;
  /** For each leaf, the bytes of its Bloom filters in all row groups. */
  readonly bloomBytes: readonly number[];
  /** The columns whose statistics the kernel would believe though they may be wrong. */
  readonly misleadingColumns: readonly number[];
  /** The columns in an encoding that the kernel cannot decode. */
  readonly undecodableColumns: readonly number[];
  /** The INT96 columns whose values their type may not hold. */
  readonly int96Columns: Readonly<Record<number, Int96Column>>;
  /** The columns whose dates or times the writer may have shifted, with an entry for each of their leaves. */
  readonly shiftedColumns: Readonly<Record<number, readonly Shift[]>>;
  /** The columns with decimals that the kernel would round to DOUBLE, unless the user has allowed that. */
  readonly roundedColumns: readonly number[];
}
