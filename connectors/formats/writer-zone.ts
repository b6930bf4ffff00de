import { quoteText } from '../../base/index.ts';
import type { Metadata } from './julian.ts';

// Hive's TIMESTAMP has no time zone. Its Parquet and Avro writers shift each value from the writer's zone to UTC, and
// since 3.1.2 name that zone in the file, so that a reader can shift it back.

export interface WriterZone {
  /** As Java spells it: a region, or an offset such as `GMT+05:30`. */
  readonly name: string;
  /** Whether the shift was made with `java.util.TimeZone`, which gives times before 1900 today's standard offset. */
  readonly isLegacy: boolean;
}

export const LEGACY_CONVERSION_KEY = 'writer.zone.conversion.legacy';
const UTC = /^(Etc\/)?(UTC?|UCT|GMT|Z|Zulu|Universal)$/;
const FIXED_OFFSET = /^(?:UTC?|GMT)?([+-])(\d\d):(\d\d)$/;

/** The minutes by which a zone is ahead of UTC, unless it is a region. */
export function fixedOffsetOf(name: string): number | undefined {
  const [, sign, hours, minutes] = FIXED_OFFSET.exec(name) ?? [];
  if (sign) return (sign === '-' ? -1 : 1) * (60 * Number(hours) + Number(minutes));
  return UTC.test(name) ? 0 : undefined;
}

/** Undefined if the file names no zone, or UTC. */
export function writerZoneOf(metadata: Metadata): WriterZone | undefined {
  const name = metadata('writer.time.zone');
  return name && !UTC.test(name) ? { name, isLegacy: metadata(LEGACY_CONVERSION_KEY) === 'true' } : undefined;
}

/** The time that the writer was given, from a `TIMESTAMP` or `TIMESTAMP_NS` in UTC. */
export function wallClockSql(utc: string, type: string, zone: WriterZone): string {
  if (type === 'TIMESTAMP_NS') {
    const micros = `make_timestamp(epoch_us(${utc}))`;
    const offset = `epoch_us(${wallClockSql(micros, 'TIMESTAMP', zone)}) - epoch_us(${micros})`;
    return `make_timestamp_ns(epoch_ns(${utc}) + 1000 * (${offset}))`;
  }
  const minutes = fixedOffsetOf(zone.name);
  if (minutes !== undefined) return `(${utc} + to_minutes(${minutes}))`;
  const inZone = (value: string): string => `timezone(${quoteText(zone.name)}, make_timestamptz(epoch_us(${value})))`;
  if (!zone.isLegacy) return inZone(utc);
  // Summer time is ahead of standard time, in either hemisphere.
  const offsets = ["TIMESTAMP '2025-01-01'", "TIMESTAMP '2025-07-01'"].map(
    (day) => `epoch_us(${inZone(day)}) - epoch_us(${day})`,
  );
  const standard = `${utc} + to_microseconds(least(${offsets.join(', ')}))`;
  return `CASE WHEN ${utc} < TIMESTAMP '1900-01-01' THEN ${standard} ELSE ${inZone(utc)} END`;
}
