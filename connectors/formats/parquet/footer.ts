import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { messageOf, type SpringbokError } from '../../../base/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import { isLocal, readBytes } from '../../storage/index.ts';
import type { FileInfo, StorageContext } from '../../storage/storage.ts';

/** The footer's length and the magic bytes. */
const TRAILER_BYTES = 8;
const MAGIC_BYTES = 4;
/** Reading this much of a local file costs less than opening it. */
const LOCAL_GUESS_BYTES = 16 << 10;
const MAX_FOOTER_BYTES = 256 << 20;

export interface SchemaNode {
  readonly name: string;
  /** A group has none. */
  readonly physical: (typeof PHYSICAL_TYPES)[number] | undefined;
  readonly repeated: boolean;
  readonly childCount: number;
  readonly fieldId: number | undefined;
  readonly convertedType: number | undefined;
  readonly precision: number | undefined;
  /** A Thrift union, whose one field tells the type. */
  readonly logicalType: Thrift | undefined;
}

export interface RawStatistics {
  readonly min: Uint8Array | undefined;
  readonly max: Uint8Array | undefined;
  /** The legacy bounds are older than the format's order for each type, and always compare as signed. */
  readonly legacyMin: Uint8Array | undefined;
  readonly legacyMax: Uint8Array | undefined;
  /** Whether the writer is known to get all the bounds wrong for this type. */
  readonly isMisordered: boolean;
  readonly maxIsExact: boolean;
  readonly nulls: number | undefined;
  readonly nans: number | undefined;
  readonly distinct: number | undefined;
}

export interface RawChunk {
  readonly start: number;
  readonly length: number;
  /** NULLs included. */
  readonly values: number;
  readonly isByteStreamSplit: boolean;
  /** With its page header. */
  readonly dictionaryBytes: number | undefined;
  readonly bloomStart: number | undefined;
  readonly bloomLength: number | undefined;
  readonly statistics: RawStatistics;
}

export interface Footer {
  readonly start: number;
  /** Depth first, the root first. */
  readonly schema: readonly SchemaNode[];
  /** Equal for two files only if their schemas are. */
  readonly schemaKey: string;
  readonly groups: ReadonlyArray<{ readonly rows: number; readonly chunks: readonly RawChunk[] }>;
  readonly createdBy: string;
  /** Long values, such as schemas, are cut off. */
  readonly metadata: ReadonlyMap<string, string>;
}

/** A struct of parquet.thrift. hyparquet's own footer reader rounds statistics, so only its Thrift decoder is used. */
export type Thrift = Readonly<Record<`field_${number}`, unknown>>;

const PHYSICAL_TYPES = ['BOOLEAN', 'INT32', 'INT64', 'INT96', 'FLOAT', 'DOUBLE', 'BINARY', 'FIXED'] as const;
const REPEATED = 2;
const BYTE_STREAM_SPLIT = 9;

const bytesOf = (field: unknown): Uint8Array | undefined => (field instanceof Uint8Array ? field : undefined);
const textOf = (field: unknown): string => Buffer.from(bytesOf(field) ?? []).toString();
const countOf = (field: unknown): number | undefined => (Number(field) >= 0 ? Number(field) : undefined);

export function damaged(file: FileInfo, reason: string): SpringbokError {
  return cannotRead('BAD_DATA', file.location, reason);
}

/** The footer with its trailer, in one read if a guess that is small beside the file holds it, or else two. */
export async function readFooterBytes(
  file: FileInfo,
  context: StorageContext,
  onWhole?: (bytes: Buffer) => void,
): Promise<Buffer> {
  const guess = Math.min(
    file.size,
    Math.max(isLocal(file.location) ? LOCAL_GUESS_BYTES : 1024, Math.min(Math.ceil(file.size / 128), 256 << 10)),
  );
  const tail = Buffer.from(await readBytes(file, { start: file.size - guess, end: file.size }, context));
  const magic = tail.subarray(-MAGIC_BYTES).toString('latin1');
  if (magic === 'PARE') throw cannotRead('UNSUPPORTED', file.location, 'encrypted Parquet is not supported');
  if (magic !== 'PAR1' || file.size < MAGIC_BYTES + TRAILER_BYTES) {
    throw damaged(file, 'it has no Parquet footer, so it is cut off, still being written or not Parquet');
  }
  const length = tail.readUInt32LE(guess - TRAILER_BYTES) + TRAILER_BYTES;
  if (length > file.size - MAGIC_BYTES) throw damaged(file, 'its Parquet footer is damaged');
  if (length > MAX_FOOTER_BYTES) throw cannotRead('LIMIT_EXCEEDED', file.location, 'its footer is over 256 MB');
  if (guess === file.size) onWhole?.(tail);
  if (length <= guess) return tail.subarray(guess - length);
  return Buffer.concat([await readBytes(file, { start: file.size - length, end: file.size - guess }, context), tail]);
}

export function parseFooter(file: FileInfo, bytes: Uint8Array): Footer {
  try {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length - TRAILER_BYTES);
    const root: Thrift = deserializeTCompactProtocol({ view, offset: 0 });
    const pairs = (root.field_5 ?? []) as Thrift[];
    const metadata = pairs.map(({ field_1, field_2 }) => ({ key: textOf(field_1), value: field_2 }));
    // GeoParquet gives its columns their type in a metadata entry.
    const typing = [root.field_2, metadata.find(({ key }) => key === 'geo')?.value];
    const schema = (root.field_2 as Thrift[]).map(schemaNode);
    const createdBy = textOf(root.field_6);
    const misordered = leafNodes({ schema }).map((node) => misordersDecimals(createdBy, node));
    return {
      start: file.size - bytes.length,
      schema,
      schemaKey: keyOf(typing),
      groups: ((root.field_4 ?? []) as Thrift[]).map((group) => ({
        rows: required(group.field_3),
        chunks: (group.field_1 as Thrift[]).map((chunk, leaf) => rawChunk(chunk, misordered[leaf] ?? false)),
      })),
      createdBy,
      metadata: new Map(metadata.map(({ key, value }) => [key, textOf(bytesOf(value)?.subarray(0, 64))])),
    };
  } catch (error) {
    throw damaged(file, `its Parquet footer is damaged (${messageOf(error)})`);
  }
}

/** A text that only equal Thrift values share. */
function keyOf(value: unknown): string {
  if (value instanceof Uint8Array) return `${value.length}:${Buffer.from(value).toString('latin1')}`;
  if (typeof value !== 'object' || value === null) return String(value);
  let key = '{';
  for (const field in value) key += `${field}=${keyOf((value as Record<string, unknown>)[field])},`;
  return `${key}}`;
}

export function leafNodes({ schema }: Pick<Footer, 'schema'>): SchemaNode[] {
  return schema.slice(1).filter((node) => node.childCount === 0);
}

/**
 * Whether this is a decimal whose bytes the writer compares in the wrong order. parquet-cpp did until it became
 * parquet-cpp-arrow 4 (PARQUET-1655). parquet-rs did in releases before 14, and does where the bytes vary in length.
 */
function misordersDecimals(createdBy: string, { physical: type, precision, logicalType }: SchemaNode): boolean {
  if (!(precision || logicalType?.field_5) || (type !== 'BINARY' && type !== 'FIXED')) return false;
  const [, writer, major] = /^(parquet-cpp|parquet-rs) version (\d+)/.exec(createdBy) ?? [];
  return writer === 'parquet-cpp' || (writer === 'parquet-rs' && (type === 'BINARY' || Number(major) < 14));
}

function required(field: unknown): number {
  const count = countOf(field);
  if (count === undefined) throw new Error('a count or offset is missing');
  return count;
}

function schemaNode(element: Thrift): SchemaNode {
  return {
    name: textOf(element.field_4),
    physical: PHYSICAL_TYPES[countOf(element.field_1) ?? -1],
    repeated: element.field_3 === REPEATED,
    childCount: countOf(element.field_5) ?? 0,
    fieldId: countOf(element.field_9),
    convertedType: countOf(element.field_6),
    precision: countOf(element.field_8),
    logicalType: element.field_10 as Thrift | undefined,
  };
}

function rawChunk(chunk: Thrift, isMisordered: boolean): RawChunk {
  const metadata = chunk.field_3 as Thrift;
  const statistics = (metadata.field_12 ?? {}) as Thrift;
  // Some writers put 0 for "no dictionary".
  const dictionaryStart = countOf(metadata.field_11) ?? 0;
  return {
    start: dictionaryStart >= MAGIC_BYTES ? dictionaryStart : required(metadata.field_9),
    length: required(metadata.field_7),
    values: required(metadata.field_5),
    isByteStreamSplit: ((metadata.field_2 ?? []) as number[]).includes(BYTE_STREAM_SPLIT),
    dictionaryBytes: dictionaryStart >= MAGIC_BYTES ? countOf(Number(metadata.field_9) - dictionaryStart) : undefined,
    bloomStart: countOf(metadata.field_14) || undefined,
    bloomLength: countOf(metadata.field_15),
    statistics: {
      isMisordered,
      legacyMax: bytesOf(statistics.field_1),
      legacyMin: bytesOf(statistics.field_2),
      nulls: countOf(statistics.field_3),
      distinct: countOf(statistics.field_4),
      max: bytesOf(statistics.field_5),
      min: bytesOf(statistics.field_6),
      maxIsExact: statistics.field_7 === true,
      nans: countOf(statistics.field_9),
    },
  };
}
