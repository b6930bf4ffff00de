import {
  type Column,
  isOf,
  isZonedTimestamp,
  NULL_TYPE,
  parseType,
  quoteName,
  quoteText,
  SpringbokError,
  scalarsIn,
} from '../../base/index.ts';
import type { LastResult } from '../catalog/temporary-space.ts';

/** Before 1973 a zone's offset may have seconds, which the kernel does not print. */
const CUT_OFFSET = String.raw`(\b(0\d{3}|1[0-8]\d\d|19[0-6]\d|197[0-2])-\d\d-\d\d|\(BC\)) [\d:.]+([+-]\d\d:|-00)`;

/** The value that a text stands for, or an error where the text does not say all of it. */
function typedValue(text: string, { name, type }: Column): string {
  if (type === NULL_TYPE) return 'NULL';
  const value = `CAST(${text} AS ${type})`;
  const refusal = `error(${quoteText(`The table _ cannot hold the column ${name} exactly. Use its own query`)})`;
  const scalars = scalarsIn(parseType(type));
  if (scalars.some((one) => isOf(one, 'union', 'variant'))) return `CASE WHEN ${text} IS NOT NULL THEN ${refusal} END`;
  if (!scalars.some(isZonedTimestamp)) return value;
  const byClock = `CAST(regexp_replace(${text}, '[+-][0-9:]+$', '') AS ${type})`;
  const mended =
    type === 'TIMESTAMP WITH TIME ZONE' ? `WHEN abs(epoch(${byClock}) - epoch(${value})) < 60 THEN ${byClock}` : '';
  return `CASE WHEN regexp_matches(${text}, '${CUT_OFFSET}') IS NOT TRUE THEN ${value} ${mended} ELSE ${refusal} END`;
}

export function lastResultQuery(result: LastResult): string {
  if ('problem' in result)
    throw new SpringbokError('NOT_FOUND', `There is no table _: the last result ${result.problem}`);
  const items = result.columns.map(
    (column, at) => `${typedValue(`kept.c${at}`, column)} AS ${quoteName(column.name || `column${at}`)}`,
  );
  return `SELECT ${items.join(', ')} FROM read_parquet(${quoteText(result.path)}, hive_partitioning => false) AS kept`;
}
