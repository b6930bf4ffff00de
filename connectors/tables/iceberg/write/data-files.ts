import { randomBytes } from 'node:crypto';
import { open, rm } from 'node:fs/promises';
import { mapBounded, type ScalarType, sumBy, throwIfCancelled } from '../../../../base/index.ts';
import { type Footer, leafNodes, parseFooter, type RawChunk } from '../../../formats/parquet/footer.ts';
import { writerFor } from '../../../storage/index.ts';
import { scalarType } from '../../lake/fields.ts';
import type { TableFormatModule } from '../../table-format.ts';
import { type EncodedFile, encodeFolder } from '../../write/encode.ts';
import { bytesOfValue, compareValues, type Value, valueOfBytes } from '../values.ts';

// A task's part of a write: Parquet files, and what the manifest will say of each.

const PARALLEL_UPLOADS = 8;
const TRAILER_BYTES = 8;

/** A field outside lists and maps, of which statistics are kept. */
export interface MeasuredField {
  readonly id: number;
  readonly type: string;
  /** Engines differ in how they count the NULLs of a struct's field. */
  readonly hasCounts: boolean;
  /** The most characters or bytes in a bound of text or bytes. With 0, no type has bounds. */
  readonly boundLength: number;
}

/** The bounds are in hex. */
export interface ColumnFacts {
  readonly id: number;
  readonly bytes: number;
  readonly values?: number | undefined;
  readonly nulls?: number | undefined;
  readonly nans?: number | undefined;
  readonly lower?: string | undefined;
  readonly upper?: string | undefined;
}

export interface FileFacts {
  readonly rows: number;
  readonly size: number;
  readonly offsets: readonly number[];
  readonly columns: readonly ColumnFacts[];
}

async function footerOf({ path, size }: EncodedFile): Promise<Footer> {
  const handle = await open(path);
  const tail = async (length: number): Promise<Buffer> =>
    (await handle.read(Buffer.alloc(length), 0, length, size - length)).buffer;
  try {
    const length = (await tail(TRAILER_BYTES)).readUInt32LE() + TRAILER_BYTES;
    return parseFooter({ location: path, size, identity: '' }, await tail(length));
  } finally {
    await handle.close();
  }
}

function valueOfStatistic(stored: Uint8Array | undefined, type: ScalarType): Value | undefined {
  const bytes = stored && Buffer.from(stored);
  // The kernel stores a decimal of up to 18 digits as an integer.
  return valueOfBytes(bytes, type.family === 'decimal' && type.precision <= 18 ? scalarType('BIGINT') : type);
}

/** A short bound of text or bytes. Undefined if nothing short is greater. */
function shortened(bytes: Buffer, length: number, isText: boolean, isUpper: boolean): Buffer | undefined {
  const units = isText ? Array.from(bytes.toString(), (sign) => sign.codePointAt(0) as number) : [...bytes];
  if (units.length <= length) return bytes;
  const start = units.slice(0, length);
  if (isUpper) {
    const at = start.findLastIndex((unit) => (isText ? unit < 0x10ffff && unit !== 0xd7ff : unit < 0xff));
    if (at < 0) return undefined;
    start.splice(at, length, (start[at] as number) + 1);
  }
  return isText ? Buffer.from(String.fromCodePoint(...start)) : Buffer.from(start);
}

function boundOf(
  chunks: readonly RawChunk[],
  type: ScalarType,
  length: number,
  side: 'min' | 'max',
): string | undefined {
  const filled = chunks.filter(({ values, statistics }) => statistics.nulls !== values);
  const values = filled.map(({ statistics }) => valueOfStatistic(statistics[side], type));
  if (values.includes(undefined)) return undefined;
  const value = (values as Value[]).sort(compareValues).at(side === 'min' ? 0 : -1);
  if (value === undefined) return undefined;
  if (Buffer.isBuffer(value))
    return shortened(value, length, type.family === 'varchar', side === 'max')?.toString('hex');
  // To the kernel both zeros are one value, and to Iceberg they are two.
  return bytesOfValue(value === 0 ? (side === 'min' ? -0 : 0) : value, type).toString('hex');
}

function columnFacts(id: number, chunks: readonly RawChunk[], field: MeasuredField | undefined): ColumnFacts {
  const type = field?.boundLength ? scalarType(field.type) : undefined;
  const [lower, upper] =
    field && type ? (['min', 'max'] as const).map((side) => boundOf(chunks, type, field.boundLength, side)) : [];
  const isCounted = field?.hasCounts && chunks.every(({ statistics }) => statistics.nulls !== undefined);
  return {
    ...{ id, lower, upper, bytes: sumBy(chunks, ({ length }) => length) },
    ...(isCounted && {
      values: sumBy(chunks, ({ values }) => values),
      nulls: sumBy(chunks, ({ statistics }) => statistics.nulls ?? 0),
      // The kernel gives no bounds to a chunk that holds a NaN.
      nans: type?.family === 'float' && upper !== undefined ? 0 : undefined,
    }),
  };
}

function factsOf(footer: Footer, size: number, fields: ReadonlyMap<number, MeasuredField>): FileFacts {
  const { groups } = footer;
  return {
    size,
    rows: sumBy(groups, ({ rows }) => rows),
    offsets: groups.map(({ chunks }) => (chunks[0] as RawChunk).start),
    columns: leafNodes(footer).map(({ fieldId = -1 }, leaf) =>
      columnFacts(
        fieldId,
        groups.map(({ chunks }) => chunks[leaf] as RawChunk),
        fields.get(fieldId),
      ),
    ),
  };
}

export const writeFiles: NonNullable<TableFormatModule['writeFiles']> = async (select, sink, context) => {
  const { rows, files } = await encodeFolder(select, sink, context);
  const fields = new Map((sink.layout as readonly MeasuredField[]).map((field) => [field.id, field]));
  const writer = await writerFor(sink.folder);
  // An earlier run of this task may have been given up, and still be writing.
  const run = randomBytes(4).toString('hex');
  const written = await mapBounded(files, PARALLEL_UPLOADS, async (file, index) => {
    throwIfCancelled(context.signal);
    const facts = factsOf(await footerOf(file), file.size, fields);
    const name = `${[sink.position, index].map((number) => String(number).padStart(5, '0')).join('-')}-${run}.parquet`;
    if (facts.rows > 0) await writer.put(`${sink.folder}/${name}`, file, 'direct', context);
    await rm(file.path);
    return facts.rows > 0 ? [{ name, partition: file.partition, facts }] : [];
  });
  return { rows, files: written.flat() };
};
