import { type Column, holdsAny, isOf, quoteName, scalarOf } from '../base/index.ts';

/** A whole-number key above `after` and up to `last`. The range with no `after` has the NULLs too. */
export interface KeyBounds<Whole = string> {
  readonly after: Whole | undefined;
  readonly last: Whole | undefined;
}

export interface Bucket {
  readonly bucket: number;
  readonly buckets: number;
}

/** `nullSafe`: a NULL in the column can match. */
export type JoinColumn = Column & { readonly nullSafe: boolean };

/** The rows of a stored output that one consumer of an exchange takes. Columns go by their stored names. */
export type OutputPartition =
  | ({ readonly kind: 'hash'; readonly key: readonly Column[] } & Bucket)
  /** The rows were partitioned as they were stored, and `column` holds their buckets. */
  | { readonly kind: 'routed'; readonly column: string; readonly bucket: number }
  | ({ readonly kind: 'roundRobin' } & Bucket)
  | { readonly kind: 'keyRanges'; readonly key: string; readonly ranges: readonly KeyBounds[] }
  /** Of a sort key's bytes, in hexadecimal: from `low`, and below `high`. */
  | { readonly kind: 'sortRange'; readonly key: string; readonly low?: string; readonly high?: string }
  /** As `hash`, but the rows of some keys are dealt out and those of others go to all. Keys go by `identitySql`. */
  | ({
      readonly kind: 'skewedHash';
      readonly key: readonly JoinColumn[];
      readonly dealt: readonly string[];
      readonly copied: readonly string[];
      /** Rows that cannot match are dropped. Otherwise they are dealt out. */
      readonly dropsNulls: boolean;
    } & Bucket);

/** Whether consumers share the rows out by position, so a rerun must give them in the same order. */
export const isByPosition = (partition: OutputPartition | undefined): boolean =>
  partition?.kind === 'roundRobin' || partition?.kind === 'skewedHash';

/** Equal VARIANT values may hash differently, and a UNION may hold one. */
export const isHashable = (type: string): boolean => !holdsAny(type, 'variant', 'union');

export function hashSql(key: readonly Column[]): string {
  const names = key.filter(({ type }) => isHashable(type)).map(({ name }) => quoteName(name));
  return `hash(${names.join(', ') || '0'})`;
}

/** A hash that tells more keys apart. The kernel folds a 128-bit value's halves together, so 0 and -1 would meet. */
export function identitySql(key: readonly Column[]): string {
  const wide = key.filter(({ type }) => isOf(type, 'uuid', 'decimal') || scalarOf(type, 'integer')?.bits === 128);
  const texts = wide.map(({ name }) => `CAST(${quoteName(name)} AS VARCHAR)`);
  return texts.length > 0 ? `hash(${hashSql(key)}, ${texts.join(', ')})` : hashSql(key);
}

export function cannotMatchSql(key: readonly JoinColumn[]): string {
  const tests = key.filter(({ nullSafe }) => !nullSafe).map(({ name }) => `${quoteName(name)} IS NULL`);
  return `(${tests.join(' OR ') || 'false'})`;
}

/** The kernel's hash tables use the lowest and the highest bits, which must stay evenly spread within a daemon. */
export const bucketSql = (hash: string, buckets: number): string => `(${hash} >> 28) % ${buckets}`;

/** The bucket that a row of a hot key is dealt to. */
export const dealtSql = (buckets: number): string => bucketSql('hash(rowid)', buckets);

export function boundsSql(key: string, { after, last }: KeyBounds<string | bigint>): string {
  const name = quoteName(key);
  if (after === undefined) return last === undefined ? 'true' : `(${name} <= ${last} OR ${name} IS NULL)`;
  return `(${name} > ${after}${last === undefined ? '' : ` AND ${name} <= ${last}`})`;
}

/** The condition on a stored table that picks a partition's rows. */
export function partitionSql(partition: OutputPartition): string {
  switch (partition.kind) {
    case 'hash':
      // Of `bucket = n` the kernel would expect as few rows as one key has, and order its joins by that.
      return `xor(${bucketSql(hashSql(partition.key), partition.buckets)}, CAST(${partition.bucket} AS UBIGINT)) < 1`;
    case 'routed':
      return `${quoteName(partition.column)} = ${partition.bucket}`;
    case 'roundRobin':
      return `rowid % ${partition.buckets} = ${partition.bucket}`;
    case 'keyRanges':
      return partition.ranges.map((range) => boundsSql(partition.key, range)).join(' OR ') || 'false';
    case 'sortRange': {
      const bound = (op: string, hex: string | undefined): string =>
        hex === undefined ? 'true' : `${quoteName(partition.key)} ${op} from_hex('${hex}')`;
      return `${bound('>=', partition.low)} AND ${bound('<', partition.high)}`;
    }
    case 'skewedHash': {
      const { key, bucket, buckets } = partition;
      const isAmong = (hashes: readonly string[]): string =>
        hashes.length > 0
          ? `${identitySql(key)} IN (${hashes.map((hash) => `'${hash}'::UBIGINT`).join(', ')})`
          : 'false';
      const isDealtHere = `${dealtSql(buckets)} = ${bucket}`;
      return `CASE WHEN ${cannotMatchSql(key)} THEN ${partition.dropsNulls ? 'false' : isDealtHere}
        WHEN ${isAmong(partition.dealt)} THEN ${isDealtHere} WHEN ${isAmong(partition.copied)} THEN true
        ELSE ${bucketSql(hashSql(key), buckets)} = ${bucket} END`;
    }
  }
}
