import type { Column } from '../../../base/index.ts';
import type { AvroFormat } from '../../formats/avro/descriptor.ts';
import type { CsvSyntax, TextSyntax } from '../../formats/delimited/syntax.ts';
import type { RegexSyntax } from '../../formats/log/regex-table.ts';
import type { SequenceSyntax } from '../../formats/sequence/descriptor.ts';
import { childLocation } from '../../storage/locations.ts';

/** How a declared table's files are written. The name is that of a format's `StoredAs`. */
export type StoredFormat = { readonly name: string } | AvroFormat | LineFormat;

/** A row is a line of text, which holds the columns by position. */
export type LineFormat = TextSyntax | CsvSyntax | RegexSyntax | SequenceSyntax;

export function isLineFormat(name: StoredFormat['name']): name is LineFormat['name'] {
  return name === 'text' || name === 'csv' || name === 'regex' || name === 'sequence';
}

export interface DeclaredColumn extends Column {
  /** The column is or holds a CHAR, whose trailing spaces do not count. */
  readonly isPadded?: boolean;
  /** Which of a padded type's scalars are CHARs, depth first. By default all. */
  readonly paddedScalars?: readonly boolean[];
  /** How many characters each of the type's scalars may have, depth first, or 0 for any number. Only a write heeds it. */
  readonly maxLengths?: readonly number[] | undefined;
  /** The table's writer gives the column a value other than NULL in a file that lacks it, so such a file is refused. */
  readonly hasDefault?: boolean;
}

export interface DeclaredPartition {
  /** One for each partition column, as text that casts to its type. */
  readonly values: ReadonlyArray<string | null>;
  readonly location: string;
  /** By default, the table's. */
  readonly format?: StoredFormat | undefined;
}

/** A table whose columns are declared rather than inferred. Its folder may be empty. */
export interface DeclaredTable {
  /** For plans and errors. */
  readonly name: string;
  /** Tells a table of the catalog from an earlier one of its name. */
  readonly id?: string | undefined;
  /** The columns that the files hold, with the kernel's types. The partition columns follow them. */
  readonly columns: readonly DeclaredColumn[];
  readonly partitionColumns: readonly Column[];
  readonly location: string;
  readonly format: StoredFormat;
  /** Partitions besides the folders under `location`. Each takes the place of the folder with the same values. */
  readonly partitions: readonly DeclaredPartition[];
  /** The table's folders have been made, so one that is missing has been lost with its rows. */
  readonly requiresFolders?: boolean | undefined;
  /** In lower case: columns, and fields as `column.field`, that were dropped. Old files may still hold them. */
  readonly droppedColumns?: readonly string[] | undefined;
  /** From COMPUTE STATS. The estimate is then this times the bytes of its files, and no file is opened for it. */
  readonly rowsPerByte?: number | undefined;
  /** For a metastore's table: `partitions` are all that the table has, whatever folders there are. */
  readonly ignoresFolders?: boolean;
  /** For a metastore's table: folders that it may read beyond what a server allows. Never store or copy this list. */
  readonly openedFolders?: readonly string[];
}

/** Whether this is the table's folder or a `key=value` one below it, which a write makes and removes as it needs. */
export function isInLayout(folder: string, { location }: Pick<DeclaredTable, 'location'>): boolean {
  const start = childLocation(location, '');
  const names = folder.slice(start.length).split('/');
  return folder === location || (folder.startsWith(start) && names.every((name) => name.includes('=')));
}
