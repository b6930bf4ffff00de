import { holdsScalarSql, isOf, parseType, type Selected, SpringbokError } from '../../../base/index.ts';
import { refusal } from '../../casts/refuse-values.ts';
import type { Encoding } from '../../formats/encoding.ts';
import type { DeclaredTable } from '../../tables/declared/declared-table.ts';
import type { HiveStorage, HiveTable } from './api.ts';

// What Hive and Spark take for granted of the files of their tables.

export function cannotChange(name: string, problem: string): SpringbokError {
  return new SpringbokError('UNSUPPORTED', `Cannot write to ${name}: ${problem}`);
}

/** Readers find a bucket's or a skewed value's rows by the names of files and folders, which ours do not follow. */
export function checkLayout(name: string, storage: HiveStorage | undefined, parameters: HiveTable['parameters']): void {
  if ((storage?.bucketCount ?? 0) > 0 || parameters?.has('spark.sql.sources.schema.numBuckets'))
    throw cannotChange(name, 'it has buckets, which are not supported');
  if (storage?.hasSkewFolders) throw cannotChange(name, 'it keeps skewed values in folders, which is not supported');
}

export function checkWritable(table: DeclaredTable, { storage, parameters }: HiveTable): void {
  const { name, format } = table;
  checkLayout(name, storage, parameters);
  if (parameters?.get('immutable')?.toLowerCase() === 'true') throw cannotChange(name, 'it is marked immutable');
  const preset = table.columns.find(({ hasDefault }) => hasDefault);
  if (preset) throw cannotChange(name, `column '${preset.name}' has a default value, which is not supported`);
  // Hive's delimiter is one byte, and ours would be several.
  const delimiters =
    'mapKeyDelimiter' in format ? [format.fieldDelimiter, format.collectionDelimiter, format.mapKeyDelimiter] : [];
  if (delimiters.some((delimiter) => /\P{ASCII}/u.test(delimiter)))
    throw cannotChange(name, 'a delimiter is not ASCII');
}

/** Refuses the values that Hive would cut or misread, and stores timestamps as it does. */
export function encodingForHive(encoding: Encoding, table: DeclaredTable, record: HiveTable): Encoding {
  const checked = (column: Selected, position: number): Selected => {
    const { maxLengths = [] } = table.columns[position] ?? {};
    const isUnfit = holdsScalarSql(column.sql, parseType(column.type), (value, type, at) => {
      if (isOf(type, 'date', 'timestamp')) return `NOT isfinite(${value})`;
      return maxLengths[at] ? `length(${value}) > ${maxLengths[at]}` : undefined;
    });
    const failure = refusal(column.sql, column.name, 'its type in the metastore does not hold it');
    return isUnfit ? { ...column, sql: `CASE WHEN ${isUnfit} THEN ${failure} ELSE ${column.sql} END` } : column;
  };
  // Before version 4, Hive reads no other timestamps than INT96. Spark does not read those as TIMESTAMP_NTZ.
  const types = [...(record.storage?.columns ?? []).map(({ type }) => type), ...(record.parameters?.values() ?? [])];
  const isInt96 = table.format.name === 'parquet' && !types.some((type) => /timestamp(_ntz| with)/i.test(type));
  return {
    ...encoding,
    options: isInt96 ? { ...encoding.options, WRITE_TIMESTAMP_AS_INT96: true } : encoding.options,
    select: (columns) => encoding.select(columns.map(checked)),
  };
}
