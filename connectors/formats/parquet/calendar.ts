import { parseType, rewriteScalarsSql, unique } from '../../../base/index.ts';
import { FIRST_GREGORIAN_DAY, fromJulianSql, isSparksJulian } from '../julian.ts';
import { LEGACY_CONVERSION_KEY, wallClockSql, writerZoneOf } from '../writer-zone.ts';
import { type Footer, leafNodes, type SchemaNode, type Thrift } from './footer.ts';
import type { FileSchema, Shift } from './profile.ts';
import { boundsOf, timestampUnit } from './statistics.ts';

const SPARK_SCHEMA_KEY = 'org.apache.spark.sql.parquet.row.metadata';
const CONVERTED_TYPES = { date: 6, timestampMillis: 9, timestampMicros: 10 };

/** How many of a leaf's units make a day, if its writer says that it has the Julian calendar. */
function julianUnits(node: SchemaNode, { metadata, createdBy }: Footer): number | undefined {
  // Before 2.4.6 Spark gave no version, and had no later Parquet library than 1.10.
  const isByEarlySpark = metadata.has(SPARK_SCHEMA_KEY) && /^parquet-mr( version 1\.(\d|10)\.|$)/.test(createdBy);
  const find = (key: string): string | undefined =>
    metadata.get(key) ?? (isByEarlySpark && key === 'org.apache.spark.version' ? '2' : undefined);
  const hasHivesJulianDates = find('writer.date.proleptic') === 'false';
  // Hive's INT96 has the Julian calendar whatever its dates have.
  const isByHive = hasHivesJulianDates || metadata.has(LEGACY_CONVERSION_KEY);
  if (node.physical === 'INT96') return isSparksJulian(find, true) || isByHive ? 1 : undefined;
  if (node.convertedType === CONVERTED_TYPES.date) return isSparksJulian(find) || hasHivesJulianDates ? 1 : undefined;
  const isTimestamp =
    node.convertedType === CONVERTED_TYPES.timestampMillis || node.convertedType === CONVERTED_TYPES.timestampMicros;
  // Spark's TIMESTAMP_NTZ never had the old calendar.
  const isLocal = (node.logicalType?.field_8 as Thrift | undefined)?.field_1 === false;
  return isTimestamp && !isLocal && isSparksJulian(find) ? 86_400e9 / timestampUnit(node) : undefined;
}

/** For each leaf, whether it may have values of the Julian calendar. */
export function julianLeaves(footer: Footer): boolean[] {
  return leafNodes(footer).map((node, leaf) => {
    const units = julianUnits(node, footer);
    if (units === undefined) return false;
    return footer.groups.some(({ chunks }) => {
      const statistics = chunks[leaf]?.statistics;
      const { min } = statistics ? boundsOf(node, { kind: 'exact', scale: 0 }, statistics) : {};
      return min === undefined || Number(min) <= FIRST_GREGORIAN_DAY * units;
    });
  });
}

/** For each column that has a shifted leaf: what must be undone for each of its leaves. */
export function shiftedColumns(
  footer: Footer,
  { leaves }: FileSchema,
  julian: readonly boolean[],
): Record<number, Shift[]> {
  const zone = writerZoneOf((key) => footer.metadata.get(key));
  const shifts = leafNodes(footer).map(({ physical }, leaf): Shift => {
    return { isJulian: julian[leaf] ?? false, zone: physical === 'INT96' ? zone : undefined };
  });
  const shifted = leaves.filter((_, leaf) => shifts[leaf]?.isJulian || shifts[leaf]?.zone);
  const shiftsOf = (column: number): Shift[] => shifts.filter((_, leaf) => leaves[leaf]?.column === column);
  return Object.fromEntries(unique(shifted.map(({ column }) => column)).map((column) => [column, shiftsOf(column)]));
}

/** A column's value with the dates and times that its writer was given. There is a shift for each of the type's scalars. */
export function unshiftedSql(stored: string, columnType: string, shifts: readonly Shift[]): string {
  return rewriteScalarsSql(stored, parseType(columnType), (value, { name: type }, leaf) => {
    const { isJulian, zone } = shifts[leaf] ?? {};
    const gregorian = isJulian ? fromJulianSql(value, type) : value;
    return zone ? wallClockSql(gregorian, type, zone) : gregorian;
  });
}
