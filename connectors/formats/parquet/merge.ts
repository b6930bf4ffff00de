import { type Column, foldName } from '../../../base/index.ts';
import { type ColumnarLayout, mergeColumnar } from '../columnar/merge.ts';
import type { FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import type { ParquetProfile } from './profile.ts';

const BYTES_REMEDY = 'If the bytes are text, use read_parquet(..., binary_as_string => true)';

/** A declared table merges each file alone, and names its TIMESTAMP_NS columns in the option `nanosecondColumns`. */
export function merge(
  files: readonly InspectedFile<ParquetProfile>[],
  options: FormatOptions,
): MergedSchema<ColumnarLayout> {
  const { columns, layout, estimatedRows } = mergeColumnar(files, BYTES_REMEDY);
  const precise = (options.nanosecondColumns ?? []) as readonly string[];
  // INT96 has nanoseconds and any year, so it is read as whichever kind of timestamp is declared.
  const asDeclared = (column: Column, position: number): Column =>
    files[0]?.profile.int96Columns[position]?.type === 'TIMESTAMP' && precise.includes(foldName(column.name))
      ? { ...column, type: 'TIMESTAMP_NS' }
      : column;
  return { columns: precise.length > 0 ? columns.map(asDeclared) : columns, layout, estimatedRows };
}
