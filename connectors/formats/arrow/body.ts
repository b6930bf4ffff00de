import type { BatchMemory } from '../batch-memory.ts';
import { Refusal } from '../file-errors.ts';
import { CODECS } from './codecs.ts';
import type { FlatTable } from './flatbuffer.ts';
import type { Message, ReadAt } from './messages.ts';
import type { StoredField } from './schema.ts';

const NOT_PACKED = -1;
/** Of the columns that a query reads from one batch, unpacked. */
const MAX_BATCH_BYTES = 2 ** 31 - 1;
const MAX_BATCH_VALUES = 1 << 28;

/** One field's part of a batch. Its buffers are read on demand. */
export interface FieldNode {
  readonly length: number;
  readonly nullCount: number;
  readonly children: readonly FieldNode[];
  buffers(): Promise<Buffer[]>;
}

const BUFFER_COUNTS = { null: 0, struct: 1, array: 1, bits: 2, fixed: 2, list: 2, dictionary: 2, views: 2, bytes: 3 };

export function rowsOf(batch: FlatTable): number {
  return checkedLength(batch.number(0, 8));
}

function checkedLength(length: number): number {
  if (length < 0) throw new Error('a length is negative');
  if (length > MAX_BATCH_VALUES) throw tooLarge();
  return length;
}

function tooLarge(): Refusal {
  const limit = `2 GiB, or ${MAX_BATCH_VALUES} values in a column`;
  return new Refusal('LIMIT_EXCEEDED', `a batch has more than ${limit}. Write the file in smaller batches`);
}

/** The nodes of a `RecordBatch` table, one for each of its fields. */
export function nodesOf(
  batch: FlatTable,
  fields: readonly StoredField[],
  message: Message,
  readAt: ReadAt,
  memory: BatchMemory,
): FieldNode[] {
  const [lengths, regions, viewCounts] = [batch.structs(1, 2), batch.structs(2, 2), batch.structs(4, 1)];
  const compression = batch.table(3);
  const next = { length: 0, region: 0, viewCount: 0 };
  let totalBytes = 0;

  function count(bytes: number): number {
    totalBytes += bytes;
    if (totalBytes > MAX_BATCH_BYTES) throw tooLarge();
    return bytes;
  }

  async function readBuffer([offset = 0, length = 0]: readonly number[]): Promise<Buffer> {
    if (offset < 0 || length < 0 || message.bodyStart + offset + length > message.end) throw new RangeError();
    const stored = await readAt(message.bodyStart + offset, count(length), memory);
    if (!compression || length === 0) return stored;
    const [size, packed] = [Number(stored.readBigInt64LE()), stored.subarray(8)];
    if (size === NOT_PACKED) return packed;
    const codec = CODECS[compression.number(0, 1)];
    if (!codec || size < 0) throw new Error('its compression is unknown');
    const bytes = memory.take(count(size));
    if (size > 0 && (await codec(packed, bytes)) !== size) throw new Error('a buffer does not unpack to its size');
    return bytes;
  }

  function nodeOf({ layout, children }: StoredField): FieldNode {
    const [length, nullCount = 0] = lengths[next.length++] ?? [];
    const [extra = -1] = layout.kind === 'views' ? (viewCounts[next.viewCount++] ?? []) : [0];
    const first = next.region;
    next.region += (layout.kind === 'unread' ? layout.bufferCount : BUFFER_COUNTS[layout.kind]) + extra;
    if (length === undefined || extra < 0) throw new Error('a batch does not fit the schema');
    const own = regions.slice(first, next.region);
    return {
      length: checkedLength(length),
      nullCount,
      children: children.map(nodeOf),
      buffers: () => Promise.all(own.map(readBuffer)),
    };
  }

  const nodes = fields.map(nodeOf);
  const isWhole = next.length === lengths.length && next.region === regions.length;
  if (!isWhole || nodes.some(({ length }) => length !== rowsOf(batch)))
    throw new Error('a batch does not fit the schema');
  return nodes;
}
