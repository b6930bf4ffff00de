import type { InputSplit, QueryHeader, ScanInput } from '../protocol.ts';

/** A split that the hot tier can hold. */
export interface KeyedSplit {
  readonly split: InputSplit;
  readonly key: string;
  readonly columns: readonly string[];
}

/** Undefined if the split has no identity. Reading may depend on the time zone, and a bucket has only some of the rows. */
export function withKey(split: InputSplit, { bucket }: ScanInput, { settings }: QueryHeader): KeyedSplit | undefined {
  if (!split.identity) return undefined;
  const { rows, columns } = split.identity;
  const share = bucket ? ` ${columns[bucket.column]} ${bucket.bucket}/${bucket.buckets}` : '';
  return { split, key: `${rows} ${settings.TimeZone}${share}`, columns };
}
