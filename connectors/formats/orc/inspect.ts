import { sumBy } from '../../../base/index.ts';
import { DOUBLE_DIGITS } from '../../casts/widening.ts';
import { totalBytes } from '../../storage/ranges.ts';
import type { FileInfo, StorageContext } from '../../storage/storage.ts';
import type { ChunkStatistics, ColumnarProfile, GroupStatistics } from '../columnar/profile.ts';
import { Refusal } from '../file-errors.ts';
import type { ValueRange } from '../value-range.ts';
import type { Compression } from './chunks.ts';
import type { Message } from './message.ts';
import { type OrcSchema, schemaOf } from './schema.ts';
import { rangeOf, type Writer } from './statistics.ts';
import { type StripePlace, streamsOf } from './stripe-footer.ts';
import { readTail, type Tail } from './tail.ts';
import { columnsOf, type OrcType, readTypes, typesIn } from './types.ts';

/** The columns of a file that holds changes to rows. */
const ACID_COLUMNS = 'operation,originaltransaction,bucket,rowid,currenttransaction,row';
const CALENDARS = { julian: 1, gregorian: 2 };
const MAX_CHUNKS = 5_000_000;

export interface Stripe extends StripePlace, GroupStatistics {
  /** Its place in the file, in which empty stripes count too. */
  readonly index: number;
  readonly firstRow: number;
}

export interface OrcProfile extends ColumnarProfile {
  readonly schema: OrcSchema;
  readonly groups: readonly Stripe[];
  readonly compression: Compression;
  readonly writer: Writer;
  /** For each column, its share of the last stripe's bytes. */
  readonly shares: readonly number[];
}

function writerOf({ footer, writerVersion }: Tail, types: readonly OrcType[]): Writer {
  const isJava = (footer.number(9) ?? 0) === 0;
  const calendar = footer.number(11) || (isJava ? CALENDARS.julian : CALENDARS.gregorian);
  // Iceberg stores Gregorian days, and leaves the footer to say the default.
  const isByIceberg = types.some(({ fieldId }) => fieldId !== undefined);
  return { isJava, version: writerVersion, isJulian: calendar === CALENDARS.julian && !isByIceberg };
}

function fitsDouble({ kind, precision = 0 }: OrcType, { min, max }: ValueRange): boolean {
  if (kind !== 'long' && precision <= DOUBLE_DIGITS) return true;
  const limit = kind === 'long' ? 2n ** 53n : 10n ** BigInt(DOUBLE_DIGITS);
  return min !== undefined && max !== undefined && BigInt(min) >= -limit && BigInt(max) <= limit;
}

export async function inspectOrc(file: FileInfo, context: StorageContext): Promise<OrcProfile> {
  const tail = await readTail(file, context);
  const { footer, stripes, lastStripe } = tail;
  const schema = schemaOf(readTypes(footer));
  if (schema.columns.map(({ name }) => name.toLowerCase()).join() === ACID_COLUMNS)
    throw new Refusal('UNSUPPORTED', 'it belongs to a transactional (ACID) Hive table, which is not supported');
  const { leaves } = schema;
  if (stripes.length * leaves.length > MAX_CHUNKS)
    throw new Refusal('LIMIT_EXCEEDED', `its stripes times its columns are more than ${MAX_CHUNKS}`);
  const types = typesIn(schema.root);
  const writer = writerOf(tail, types);

  /** By leaf, from a message's list of statistics by type. */
  const rangesIn = (message: Message, field: number, rows: number): ValueRange[] => {
    const byId = message.map(field, (statistics, id) =>
      types[id] ? rangeOf(statistics, types[id], rows, writer) : {},
    );
    return leaves.map(({ id }) => (byId.length === types.length && byId[id]) || {});
  };
  const fileRows = sumBy(stripes, ({ rows }) => rows);
  const ofFile = rangesIn(footer, 7, fileRows);
  const ofStripes = tail.stripeStatistics?.map(1, (own, index) => rangesIn(own, 1, stripes[index]?.rows ?? 0));
  const chunksOf = (index: number, rows: number): ChunkStatistics[] =>
    leaves.map(({ id, isPlain, path }, leaf) => {
      if (!isPlain) return {};
      const { nulls, ...bounds } = ofFile[leaf] as ValueRange;
      const inherited = { ...bounds, nulls: nulls === fileRows ? rows : nulls === 0 ? 0 : undefined };
      const own = ofStripes?.length === stripes.length ? ofStripes[index]?.[leaf] : inherited;
      // pyarrow may count the fields of a NULL struct as values.
      const counted = path.length > 1 ? { ...own, nulls: undefined } : own;
      // A small dictionary of one stripe is a guess at those of the others.
      const size = lastStripe?.columns[id]?.dictionarySize;
      return {
        ...counted,
        distinct: size && Math.ceil(size * Math.max(1, (2 * size > lastRows ? rows : 0) / lastRows)),
      };
    });

  const last = stripes.at(-1);
  const [lastRows, lastBytes] = [last?.rows || 1, (last && last.end - last.start) || 1];
  let endRow = 0;
  const groups = stripes.map((stripe, index): Stripe => {
    endRow += stripe.rows;
    return { ...stripe, index, firstRow: endRow - stripe.rows, chunks: chunksOf(index, stripe.rows) };
  });
  return {
    schema,
    groups: groups.filter(({ rows }) => rows > 0),
    compression: tail.compression,
    writer,
    wideLeaves: leaves.flatMap(({ id }, leaf) => (fitsDouble(types[id] as OrcType, ofFile[leaf] ?? {}) ? [] : [leaf])),
    shares: columnsOf(schema.root).map(
      (column) =>
        totalBytes(typesIn(column).flatMap(({ id }) => (lastStripe ? streamsOf(lastStripe, id) : []))) / lastBytes,
    ),
  };
}
