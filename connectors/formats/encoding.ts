import { quoteName, type Selected } from '../../base/index.ts';

/** Options of the kernel's COPY, each with the SQL of its value. */
export type EncodingOptions = Readonly<Record<string, string | number | boolean>>;

/** How rows become a file. The kernel's COPY writes it. */
export interface Encoding {
  readonly options: EncodingOptions;
  /** Further options for a file of these columns. */
  optionsFor?(columns: readonly Selected[]): EncodingOptions;
  readonly extension: string;
  /** The select list for these columns, which fails on a value that the format cannot hold. */
  select(columns: readonly Selected[]): string[];
}

/** How the statement COPY writes a format. */
export interface CopyWriter {
  /** The options that reach the kernel. Its others name files, or change what a path means. */
  readonly optionNames: readonly string[];
  /** The defaults of options, by the extension or FORMAT name that implies them. */
  readonly defaults?: Readonly<Record<string, Readonly<Record<string, string>>>>;
  /** `option` gives the value of an option of the statement. */
  encodingFor(option: (name: string) => string | undefined): Encoding;
}

/** A select list that gives each column's value under the column's name. */
export function selectList(columns: readonly Selected[], sqlOf: (column: Selected) => string): string[] {
  return columns.map((column) => `${sqlOf(column)} AS ${quoteName(column.name)}`);
}
