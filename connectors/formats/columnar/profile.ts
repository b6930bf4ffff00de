import type { Column } from '../../../base/index.ts';
import type { Domain } from '../comparable.ts';
import type { ValueRange } from '../value-range.ts';

// What Parquet and ORC have in common: groups of rows, with statistics for each scalar of the schema.

/** A column chunk's place in the schema. */
export interface Leaf {
  /** An index into the file's columns. */
  readonly column: number;
  /** The folded names of the column and its struct fields, as far as the first list or map. */
  readonly path: readonly string[];
  /** Whether the path leads to this very leaf, which then has one value for each row. */
  readonly isPlain: boolean;
  readonly domain?: Domain | undefined;
}

export interface LeafSchema {
  /** The columns as the kernel reads them. */
  readonly columns: readonly Column[];
  readonly leaves: readonly Leaf[];
}

export interface ChunkStatistics extends ValueRange {
  /** The writer's count of distinct values, or else as many as the chunk's dictionary has room for. */
  readonly distinct?: number | undefined;
}

export interface GroupStatistics {
  readonly rows: number;
  /** One for each leaf. */
  readonly chunks: readonly ChunkStatistics[];
}

export interface ColumnarProfile {
  readonly schema: LeafSchema;
  /** The groups that have rows. */
  readonly groups: readonly GroupStatistics[];
  /** The leaves with integers or decimals that DOUBLE may not hold exactly. */
  readonly wideLeaves: readonly number[];
}
