import { closeSync, openSync, readSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Null } from 'apache-arrow';
import { getOrCreate, groupAdjacent, mapBounded } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { totalBytes } from '../../storage/ranges.ts';
import type { ByteRange, FileInfo } from '../../storage/storage.ts';
import { nulls } from '../arrow-data.ts';
import type { BatchMemory } from '../batch-memory.ts';
import { batchError } from '../file-errors.ts';
import type { FormatRead } from '../format.ts';
import { type SendRows, type StreamedPiece, streamBatches } from '../stream-batches.ts';
import { allOf, Batch } from './batch.ts';
import { type Compression, type ReadSync, type Unpack, unpackerOf, unpackMessage } from './chunks.ts';
import { columnReader, emptyColumn, presenceReader, type SourceOf } from './columns.ts';
import { Integers } from './integers.ts';
import type { Writer } from './statistics.ts';
import { Stream } from './stream.ts';
import { readStripeFooter, type StreamKind, type StripeFooter, type StripePlace, streamsOf } from './stripe-footer.ts';
import { type OrcType, typedOf, typesIn } from './types.ts';

/** What all pieces of a file have in common. */
export interface FileTraits {
  readonly compression: Compression;
  readonly writer: Writer;
  readonly dropsNanoseconds: boolean;
  /** The requested columns, with null for one that the file lacks. */
  readonly columns: ReadonlyArray<OrcType | null>;
}

export interface OrcPiece extends StripePlace {
  readonly firstRow: number;
  readonly traits: FileTraits;
}

const PARALLEL_FILES = 8;
const BATCH_BYTES = 4 << 20;
const MAX_BATCH_ROWS = 1 << 16;
/** Until a batch has been decoded, a byte of the file is taken to make this many. */
const GUESSED_EXPANSION = 32;
const ROOT_ID = 0;

/** A stripe whose requested streams are on the local disk. */
interface LocalStripe {
  readonly path: string;
  readonly piece: OrcPiece;
  readonly footer: StripeFooter;
  readonly ranges: readonly ByteRange[];
}

let scratch = Buffer.alloc(0);

/** Chunks are small and mostly in memory, so handing each to a thread would cost more than the read. */
async function withFile<T>(path: string, work: (read: ReadSync) => T | Promise<T>): Promise<T> {
  const descriptor = openSync(path, 'r');
  try {
    return await work((start, length) => {
      if (scratch.length < length) scratch = Buffer.allocUnsafeSlow(Math.ceil(1.25 * length));
      for (let filled = 0; filled < length; ) {
        const bytesRead = readSync(descriptor, scratch, filled, length - filled, start + filled);
        if (bytesRead === 0) throw new Error('unexpected end');
        filled += bytesRead;
      }
      return scratch.subarray(0, length);
    });
  } finally {
    closeSync(descriptor);
  }
}

function sourcesIn({ piece, footer }: LocalStripe, read: ReadSync, unpack: Unpack, column: string): SourceOf {
  const { writer, dropsNanoseconds } = piece.traits;
  return (id) => {
    const stored = footer.columns[id];
    if (!stored) throw new Error('a stripe lacks a column');
    const { streams, version, dictionarySize } = stored;
    const stream = (kind: StreamKind): Stream => new Stream(streams[kind] && unpack(read, streams[kind]));
    return {
      ...{ column, dictionarySize, writer, writerZone: footer.writerZone, dropsNanoseconds, stream },
      hasNulls: streams.present !== undefined,
      integers: (kind, isSigned = false) => new Integers(stream(kind), version, isSigned),
    };
  };
}

async function sendStripe(stripe: LocalStripe, read: ReadSync, send: SendRows, memory: BatchMemory): Promise<void> {
  const { rows, traits } = stripe.piece;
  const unpack = await unpackerOf(traits.compression);
  const readers = traits.columns.map((type) => type && columnReader(type, sourcesIn(stripe, read, unpack, type.name)));
  // A whole row may be NULL, unless the root is itself the one column.
  const hasFields = traits.columns.some((type) => type && type.id !== ROOT_ID);
  const readPresence = hasFields ? presenceReader(sourcesIn(stripe, read, unpack, '')(ROOT_ID)) : undefined;
  const storedRowBytes = totalBytes(stripe.ranges) / rows;
  let rowBytes = GUESSED_EXPANSION * storedRowBytes + 16 * readers.length;
  for (let left = rows; left > 0; ) {
    // The kernel's threads wait for the event loop to hand them the batches that are ready.
    await nextTurn();
    const length = Math.min(left, MAX_BATCH_ROWS, Math.ceil(BATCH_BYTES / rowBytes));
    const batch = new Batch(memory);
    const present = readPresence?.(allOf(length), batch) ?? allOf(length);
    await send(
      readers.map((reader) => reader?.(present, batch) ?? nulls(length)),
      length,
    );
    // Long values may follow many short ones.
    rowBytes = Math.max(batch.usedBytes / length, storedRowBytes);
    left -= length;
  }
}

/** Fetches the stripes' footers, and then the streams that they name for the requested columns. */
async function fetchStripes(file: FileInfo, pieces: readonly OrcPiece[], context: ReadContext): Promise<LocalStripe[]> {
  const { compression, columns } = (pieces[0] as OrcPiece).traits;
  const ids = columns.flatMap((type) => (type ? typesIn(type).map(({ id }) => id) : []));
  const footerRanges = ids.length > 0 ? pieces.map(({ footerStart, end }) => ({ start: footerStart, end })) : [];
  const unpack = await unpackerOf(compression);
  const stripes = await withFile(await context.cache.fetch(file, footerRanges, context), (read) =>
    pieces.map((piece) => {
      const bytes = ids.length > 0 ? read(piece.footerStart, piece.end - piece.footerStart) : Buffer.alloc(0);
      const footer = readStripeFooter(unpackMessage(bytes, unpack), piece);
      return { piece, footer, ranges: [ROOT_ID, ...ids].flatMap((id) => streamsOf(footer, id)) };
    }),
  );
  const path = await context.cache.fetch(
    file,
    stripes.flatMap(({ ranges }) => ranges),
    context,
  );
  return stripes.map((stripe) => ({ ...stripe, path }));
}

export async function openOrc(read: FormatRead<unknown, OrcPiece>, context: ReadContext): Promise<string> {
  const numbered = read.pieces.map((part, index) => ({ ...part, fileNumber: read.fileNumbers?.[index] ?? 0 }));
  const shapes = new Map<string, StreamedPiece['emptyColumns']>();
  const runs = groupAdjacent(numbered, ({ file, fileNumber }) => `${fileNumber} ${file.location}`);
  const pieces = await mapBounded(runs, PARALLEL_FILES, async (run) => {
    const [{ file, piece: first, fileNumber }] = run;
    const naming = <T>(work: Promise<T>): Promise<T> =>
      work.catch((error: unknown) => Promise.reject(batchError(file.location, 'ORC file', error)));
    const types = first.traits.columns.map((type) => type && typedOf(type));
    const emptyColumns = getOrCreate(shapes, JSON.stringify(types.map((typed) => typed?.[0])), () =>
      types.map((typed) => emptyColumn(typed?.[1] ?? new Null())),
    );
    const stripes = await naming(
      fetchStripes(
        file,
        run.map(({ piece }) => piece),
        context,
      ),
    );
    return stripes.map(
      (stripe): StreamedPiece => ({
        ...{ emptyColumns, fileNumber, estimatedRows: stripe.piece.rows, firstRow: stripe.piece.firstRow },
        produce: (send, memory) => naming(withFile(stripe.path, (own) => sendStripe(stripe, own, send, memory))),
      }),
    );
  });
  return streamBatches(read, pieces.flat(), context);
}
