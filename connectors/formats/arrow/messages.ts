import type { ByteRange } from '../../storage/storage.ts';
import type { BatchMemory } from '../batch-memory.ts';
import { Refusal } from '../file-errors.ts';
import { FlatTable } from './flatbuffer.ts';

const MAX_METADATA_BYTES = 64 << 20;
const MAX_MESSAGES = 1_000_000;
const FILE_MAGIC = 'ARROW1';
const CONTINUATION = -1;
const [VERSION_4, VERSION_5] = [3, 4];
const KINDS = [undefined, 'schema', 'dictionary', 'batch'] as const;

/** Gives exactly these bytes of a file, in memory that starts at a multiple of 8. */
export type ReadAt = (start: number, length: number, memory?: BatchMemory) => Promise<Buffer>;

export interface Message extends ByteRange {
  readonly kind: 'schema' | 'dictionary' | 'batch';
  readonly header: FlatTable;
  readonly bodyStart: number;
}

/** A message's place. A dictionary has its id, and whether it adds to the one before it. */
export type Place = readonly [start: number, end: number, dictionary?: number, isDelta?: boolean];

/** The metadata that holds the schema: a stream's first message, or a file's footer. */
export interface SchemaPlace extends ByteRange {
  readonly isFooter: boolean;
}

/** Where all of a file's messages are. */
export interface Contents {
  readonly schema: SchemaPlace;
  /** In the order in which they apply. */
  readonly places: readonly Place[];
}

async function readMetadata(readAt: ReadAt, start: number, length: number, size: number): Promise<FlatTable> {
  if (length <= 0 || start < 0 || start + length > size) throw new Error('unexpected end');
  if (length > MAX_METADATA_BYTES)
    throw new Refusal('LIMIT_EXCEEDED', 'it has more than 64 MiB of metadata in one place');
  return new FlatTable(await readAt(start, length));
}

/** Gives only the end of the marker that ends a stream. Arrow before 0.15 wrote no continuation word. */
async function readMessage(readAt: ReadAt, start: number, size: number): Promise<Message | number> {
  const prefix = await readAt(start, Math.max(0, Math.min(8, size - start)));
  const prefixBytes = prefix.readInt32LE() === CONTINUATION ? 8 : 4;
  const length = prefix.readInt32LE(prefixBytes - 4);
  if (length === 0) return start + prefixBytes;
  const message = await readMetadata(readAt, start + prefixBytes, length, size);
  const [kind, header] = [KINDS[message.number(1, 1)], message.table(2)];
  if (!kind || !header) throw new Error('a message is of an unknown kind');
  if (![VERSION_4, VERSION_5].includes(message.number(0, 2)))
    throw new Refusal('UNSUPPORTED', 'its version of Arrow is unknown');
  const bodyStart = start + prefixBytes + length;
  const end = bodyStart + message.number(3, 8);
  if (end < bodyStart || end > size) throw new Error('unexpected end');
  return { kind, header, start, bodyStart, end };
}

function checkCount(count: number): void {
  if (count > MAX_MESSAGES) throw new Refusal('LIMIT_EXCEEDED', `it has more than ${MAX_MESSAGES} batches`);
}

async function placesInStream(readAt: ReadAt, from: number, size: number): Promise<Place[]> {
  const places: Place[] = [];
  for (let at = from; at < size; ) {
    const message = await readMessage(readAt, at, size);
    if (message === size) break;
    if (typeof message === 'number' || message.kind === 'schema') throw new Error('more follows the end of its stream');
    const { kind, header, start, end } = message;
    checkCount(
      places.push(kind === 'batch' ? [start, end] : [start, end, header.number(0, 8), header.number(2, 1) !== 0]),
    );
    at = end;
  }
  return places;
}

/** A file's dictionaries are never replaced, and all of them apply to every batch. */
async function contentsOfFile(readAt: ReadAt, size: number): Promise<Contents> {
  const tailStart = size - FILE_MAGIC.length - 4;
  const tail = await readAt(tailStart, size - tailStart);
  if (tail.toString('latin1', 4) !== FILE_MAGIC) throw new Error('its footer is missing');
  const footerStart = tailStart - tail.readInt32LE();
  const footer = await readMetadata(readAt, footerStart, tail.readInt32LE(), size);
  const [dictionaries = [], batches = []] = [2, 3].map((field) =>
    footer.structs(field, 3).map(([start = 0, metadata = 0, body = 0]): Place => [start, start + metadata + body]),
  );
  checkCount(dictionaries.length + batches.length);
  // Messages lie end to end, so a gap is a batch that the footer has lost. Before them is only a copy of the schema.
  const inOrder = [...dictionaries, ...batches].sort(([a], [b]) => a - b);
  let end = inOrder[0]?.[0] ?? footerStart;
  for (const place of inOrder) {
    if (place[0] < end || place[0] - end >= 64 || place[1] <= place[0]) throw new Error('its footer misplaces a batch');
    end = place[1];
  }
  if (
    end < 0 ||
    end > footerStart ||
    footerStart - end >= 72 ||
    (inOrder.length === 0 && footerStart > tailStart - footerStart + 128)
  )
    throw new Error('its footer misplaces a batch');
  const places = [...dictionaries.map(([start, end]): Place => [start, end, 0, true]), ...batches];
  return { schema: { start: footerStart, end: tailStart, isFooter: true }, places };
}

export async function readContents(readAt: ReadAt, size: number): Promise<Contents> {
  const head = await readAt(0, Math.min(FILE_MAGIC.length, size));
  if (head.toString('latin1', 0, 4) === 'FEA1') {
    throw new Refusal(
      'UNSUPPORTED',
      'it is a Feather file of version 1. Write it again as version 2, which is the default',
    );
  }
  if (head.toString('latin1') === FILE_MAGIC) return contentsOfFile(readAt, size);
  const first = await readMessage(readAt, 0, size);
  if (typeof first === 'number' || first.kind !== 'schema') throw new Error('it starts with no schema');
  return {
    schema: { start: 0, end: first.end, isFooter: false },
    places: await placesInStream(readAt, first.end, size),
  };
}

/** A file starts with its schema too, but Polars writes that copy without its length. */
export async function schemaAt(readAt: ReadAt, { start, end, isFooter }: SchemaPlace): Promise<FlatTable> {
  const schema = isFooter
    ? (await readMetadata(readAt, start, end - start, end)).table(1)
    : (await messageAt(readAt, { start, end })).header;
  if (!schema) throw new Error('it has no schema');
  return schema;
}

export async function messageAt(readAt: ReadAt, { start, end }: ByteRange): Promise<Message> {
  const message = await readMessage(readAt, start, end);
  if (typeof message === 'number') throw new Error('a batch is missing');
  return message;
}
