import { readSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import type { Data } from 'apache-arrow';
import { type Column, foldName, getOrCreate } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { FileChanged } from '../../storage/failures.ts';
import type { ByteRange } from '../../storage/storage.ts';
import { nulls } from '../arrow-data.ts';
import { BatchMemory } from '../batch-memory.ts';
import { batchError } from '../file-errors.ts';
import type { FormatRead } from '../format.ts';
import { type SendRows, type StreamedPiece, streamBatches } from '../stream-batches.ts';
import { type FieldNode, nodesOf, rowsOf } from './body.ts';
import { emptyColumn, extendDictionary, readColumn } from './columns.ts';
import { signatureOf } from './inspect.ts';
import { messageAt, type ReadAt, type SchemaPlace, schemaAt } from './messages.ts';
import { readSchema, type StoredField } from './schema.ts';

export interface ArrowPiece {
  readonly schema: SchemaPlace;
  /** Its batches, and the dictionaries that they need, in the order in which they apply. */
  readonly messages: readonly ByteRange[];
  readonly estimatedRows: number;
}

const LARGE_READ_BYTES = 1 << 20;

/** A batch takes many small reads, mostly from memory, and handing each to a thread would cost more than the read. */
function readerOf(handle: FileHandle): ReadAt {
  return async (start, length, memory = new BatchMemory()) => {
    const buffer = memory.take(length);
    for (let filled = 0; filled < length; ) {
      const part = [buffer, filled, length - filled, start + filled] as const;
      const bytesRead =
        length < LARGE_READ_BYTES ? readSync(handle.fd, ...part) : (await handle.read(...part)).bytesRead;
      if (bytesRead === 0) throw new Error('unexpected end');
      filled += bytesRead;
    }
    return buffer;
  };
}

/** The fields of the dictionaries that these fields use, by id. */
function dictionaryFields(fields: readonly StoredField[]): Array<[number, StoredField]> {
  return fields.flatMap(
    ({ layout, children }): Array<[number, StoredField]> =>
      layout.kind === 'dictionary' ? [[layout.id, layout.values]] : dictionaryFields(children),
  );
}

/** A piece's open file. In `wanted`, a column that the file lacks is undefined. */
interface OpenPiece {
  readonly readAt: ReadAt;
  readonly fields: readonly StoredField[];
  readonly wanted: ReadonlyArray<StoredField | undefined>;
}

async function withOpenPiece<T>(
  { location, path }: { readonly location: string; readonly path: string },
  { schema }: ArrowPiece,
  columns: readonly Column[],
  work: (opened: OpenPiece) => Promise<T>,
): Promise<T> {
  let handle: FileHandle | undefined;
  try {
    handle = await open(path);
    const readAt = readerOf(handle);
    const fields = readSchema(await schemaAt(readAt, schema));
    const byName = new Map(fields.map((stored) => [foldName(stored.field.name), stored]));
    return await work({ readAt, fields, wanted: columns.map(({ name }) => byName.get(foldName(name))) });
  } catch (error) {
    throw batchError(location, 'Arrow file', error);
  } finally {
    await handle?.close();
  }
}

async function sendBatches(
  piece: ArrowPiece,
  { readAt, fields, wanted }: OpenPiece,
  send: SendRows,
  memory: BatchMemory,
): Promise<void> {
  const used = dictionaryFields(wanted.filter((field) => field !== undefined));
  const valuesById = new Map(used);
  if (used.some(([id, values]) => signatureOf([values]) !== signatureOf([valuesById.get(id) as StoredField]))) {
    throw new Error('a dictionary has two types');
  }
  const dictionaries = new Map<number, Data>();
  const positions = wanted.map((field) => (field ? fields.indexOf(field) : -1));
  for (const range of piece.messages) {
    const message = await messageAt(readAt, range);
    const { kind, header } = message;
    if (kind === 'batch') {
      const [rows, nodes] = [rowsOf(header), nodesOf(header, fields, message, readAt, memory)];
      const columns = wanted.map((field, index) =>
        field ? readColumn(field, nodes[positions[index] as number] as FieldNode, dictionaries) : nulls(rows),
      );
      await send(await Promise.all(columns), rows);
      continue;
    }
    const [id, batch] = [header.number(0, 8), header.table(1)];
    if (kind !== 'dictionary' || !batch) throw new Error('a batch is missing');
    const values = valuesById.get(id);
    if (!values) continue;
    // A dictionary outlives the next batch, so it has memory of its own.
    const [node] = nodesOf(batch, [values], message, readAt, new BatchMemory());
    const data = await readColumn(values, node as FieldNode, dictionaries);
    const old = header.number(2, 1) !== 0 && dictionaries.get(id);
    dictionaries.set(id, old ? extendDictionary(values, old, data) : data);
  }
}

const signatureOfWanted = (wanted: OpenPiece['wanted']): string =>
  wanted.map((one) => signatureOf(one ? [one] : [])).join(';');

export async function openArrow(read: FormatRead<unknown, ArrowPiece>, context: ReadContext): Promise<string> {
  const pieces: StreamedPiece[] = [];
  const shapes = new Map<string, Pick<StreamedPiece, 'emptyColumns' | 'metadata'>>();
  for (const [index, { file, piece }] of read.pieces.entries()) {
    const local = { ...file, path: await context.cache.fetch(file, [piece.schema, ...piece.messages], context) };
    const wanted = await withOpenPiece(local, piece, read.columns, async (opened) => opened.wanted);
    const signature = signatureOfWanted(wanted);
    const shape = getOrCreate(shapes, signature, () => ({
      emptyColumns: wanted.map((stored) => (stored ? emptyColumn(stored) : nulls(0))),
      metadata: wanted.map((stored) => stored?.field.metadata),
    }));
    const produce: StreamedPiece['produce'] = (send, memory) =>
      withOpenPiece(local, piece, read.columns, (opened) => {
        // The kernel would take the buffers for those of other types.
        if (signatureOfWanted(opened.wanted) !== signature) throw new FileChanged(file.location);
        return sendBatches(piece, opened, send, memory);
      });
    pieces.push({ ...shape, estimatedRows: piece.estimatedRows, fileNumber: read.fileNumbers?.[index] ?? 0, produce });
  }
  return streamBatches(read, pieces, context);
}
