import type { Column } from '../../kernel/index.ts';
import type { CsvSyntax, TextSyntax } from '../formats/delimited/syntax.ts';

/** How a declared table's files are written. */
export type StoredFormat = { readonly name: 'parquet' | 'avro' | 'json' } | TextSyntax | CsvSyntax;

export interface DeclaredPartition {
  /** One for each partition column, as text that casts to its type. */
  readonly values: ReadonlyArray<string | null>;
  readonly location: string;
  /** By default, the table's. */
  readonly format?: StoredFormat | undefined;
}

/** A table whose columns are declared rather than inferred. Its folder may be empty, or not exist yet. */
export interface DeclaredTable {
  /** For plans and errors. */
  readonly name: string;
  /** Those that the files hold, with the kernel's types. The partition columns follow them. */
  readonly columns: readonly Column[];
  readonly partitionColumns: readonly Column[];
  readonly location: string;
  readonly format: StoredFormat;
  /** Partitions besides the folders under `location`. Each takes the place of the folder with the same values. */
  readonly partitions: readonly DeclaredPartition[];
}
