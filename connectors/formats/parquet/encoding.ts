import type { Selected } from '../../../base/index.ts';
import { exactCast } from '../../casts/exact-cast.ts';
import { refusing } from '../../casts/refuse-values.ts';
import { storedTypeOf } from '../../casts/stored-type.ts';
import { type CopyWriter, type Encoding, selectList } from '../encoding.ts';

function isLostInParquet(value: string, type: string): string | undefined {
  return type === 'INTERVAL' ? `(microsecond(${value}) % 1000 <> 0 OR hour(${value}) >= 1193)` : undefined;
}

export const PARQUET: Encoding = {
  options: { FORMAT: 'parquet' },
  extension: 'parquet',
  select: (columns) =>
    selectList(columns, (column) =>
      refusing(column, isLostInParquet, "Parquet's intervals have whole milliseconds, up to 1,193 hours"),
    ),
};

/** A query's column in the type that a table would store it as. */
function asStored(column: Selected): Selected {
  const stored = { name: column.name, type: storedTypeOf(column) };
  return { ...stored, sql: exactCast(column, stored) };
}

export const copyWriter: CopyWriter = {
  optionNames: ['COMPRESSION', 'COMPRESSION_LEVEL', 'ROW_GROUP_SIZE', 'FILE_SIZE_BYTES'],
  encodingFor: () => ({ ...PARQUET, select: (columns) => PARQUET.select(columns.map(asStored)) }),
};
