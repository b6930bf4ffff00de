// Some writers count the days before 15 October 1582 by the Julian calendar. SQL's is Gregorian throughout, so the
// date that they were given is up to ten days from the one that they stored.

export type Metadata = (key: string) => string | undefined;

/** In days since 1970. */
export const FIRST_GREGORIAN_DAY = -141_427;
/** 1 March of the year 0. A century from there ends with the leap day that the Gregorian calendar may lack. */
const JULIAN_ORIGIN = -719_470;
const CENTURY_DAYS = 36_525;

/** By how many days a stored day is after the one with its Julian date. */
export function julianShift(day: number): number {
  const century = Math.floor((day - JULIAN_ORIGIN) / CENTURY_DAYS);
  return day < FIRST_GREGORIAN_DAY ? century - Math.floor(century / 4) - 2 : 0;
}

/** SQL that shifts a date or timestamp from the Julian calendar. Hours do not depend on the session's zone, as days would. */
export function fromJulianSql(value: string, type: string): string {
  const micros = `epoch_us(${value})`;
  const century = `floor((${micros} / 86400e6 - (${JULIAN_ORIGIN})) / ${CENTURY_DAYS})`;
  const shift = `to_hours(24 * CAST(${century} - floor(${century} / 4) - 2 AS BIGINT))`;
  return `CASE WHEN ${micros} < ${FIRST_GREGORIAN_DAY * 86_400e6} THEN CAST(${value} - ${shift} AS ${type}) ELSE ${value} END`;
}

/** Spark changed its calendar in 3.0, and for INT96 in 3.1. Since then it marks the files that have the old one. */
export function isSparksJulian(metadata: Metadata, isInt96 = false): boolean {
  const version = metadata('org.apache.spark.version');
  if (version === undefined) return false;
  if (Number.parseFloat(version) < (isInt96 ? 3.1 : 3)) return true;
  return metadata(`org.apache.spark.${isInt96 ? 'legacyINT96' : 'legacyDateTime'}`) !== undefined;
}
