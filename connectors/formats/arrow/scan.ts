import { readSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { type Data, Int32, makeData, Null } from 'apache-arrow';
import { foldName, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import type { RowBuffer } from '../../../kernel/index.ts';
import { batchOf } from '../../batch-builder.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { ByteRange, FileInfo } from '../../storage/storage.ts';
import { FILE_NUMBER } from '../cut-evenly.ts';
import { fileError } from '../file-errors.ts';
import type { FormatRead } from '../format.ts';
import { unionAll } from '../union-all.ts';
import { type FieldNode, nodesOf, rowsOf } from './body.ts';
import { LARGE_BYTES } from './codecs.ts';
import { extendDictionary, readColumn } from './columns.ts';
import { signatureOf } from './inspect.ts';
import { messageAt, type ReadAt, type SchemaPlace, schemaAt } from './messages.ts';
import { readSchema, type StoredField } from './schema.ts';

export interface ArrowPiece {
  readonly schema: SchemaPlace;
  /** Its batches, and the dictionaries that they need, in the order in which they apply. */
  readonly messages: readonly ByteRange[];
}

/** The kernel may read a little past a bitmap's end. */
const SLACK_BYTES = 16;

/** A batch takes many small reads, mostly from memory, and handing each to a thread would cost more than the read. */
function readerOf(handle: FileHandle): ReadAt {
  return async (start, length) => {
    const buffer = Buffer.allocUnsafeSlow(length + SLACK_BYTES).subarray(0, length);
    for (let filled = 0; filled < length; ) {
      const part = [buffer, filled, length - filled, start + filled] as const;
      const bytesRead = length < LARGE_BYTES ? readSync(handle.fd, ...part) : (await handle.read(...part)).bytesRead;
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

/** Gives the wanted fields of each batch. A column that the file lacks is undefined, and comes as NULLs. */
async function* batchesOf(
  readAt: ReadAt,
  piece: ArrowPiece,
  fields: readonly StoredField[],
  wanted: ReadonlyArray<StoredField | undefined>,
): AsyncGenerator<{ rows: number; columns: Data[] }> {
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
      const [rows, nodes] = [rowsOf(header), nodesOf(header, fields, message, readAt)];
      const columns = wanted.map((field, index) =>
        field
          ? readColumn(field, nodes[positions[index] as number] as FieldNode, dictionaries)
          : makeData({ type: new Null(), length: rows }),
      );
      yield { rows, columns: await Promise.all(columns) };
      continue;
    }
    const [id, batch] = [header.number(0, 8), header.table(1)];
    if (kind !== 'dictionary' || !batch) throw new Error('a batch is missing');
    const values = valuesById.get(id);
    if (!values) continue;
    const data = await readColumn(values, nodesOf(batch, [values], message, readAt)[0] as FieldNode, dictionaries);
    const old = header.number(2, 1) !== 0 && dictionaries.get(id);
    dictionaries.set(id, old ? extendDictionary(values, old, data) : data);
  }
}

export async function openArrow(read: FormatRead<unknown, ArrowPiece>, context: ReadContext): Promise<string> {
  const isNumbered = read.fileNumbers !== undefined || read.columns.length === 0;
  const columns = isNumbered ? [...read.columns, FILE_NUMBER] : read.columns;
  const selects: string[] = [];
  /** Neighbouring files whose columns are stored alike share a buffer. */
  let current: { signature: string; buffer: RowBuffer } | undefined;

  async function readPiece(readAt: ReadAt, piece: ArrowPiece, fileNumber: number): Promise<void> {
    const fields = readSchema(await schemaAt(readAt, piece.schema));
    const byName = new Map(fields.map((stored) => [foldName(stored.field.name), stored]));
    const wanted = read.columns.map(({ name }) => byName.get(foldName(name)));
    const signature = wanted.map((field) => field && signatureOf([field])).join(';');
    if (current?.signature !== signature) {
      if (current) selects.push(await current.buffer.seal());
      current = { signature, buffer: context.createRowBuffer(columns) };
    }
    const metadata = wanted.map((stored) => stored?.field.metadata);
    // The kernel takes one batch in while the next is read.
    let appending: Promise<void> | undefined;
    for await (const batch of batchesOf(readAt, piece, fields, wanted)) {
      throwIfCancelled(context.signal);
      if (isNumbered)
        batch.columns.push(makeData({ type: new Int32(), data: new Int32Array(batch.rows).fill(fileNumber) }));
      await appending;
      appending = current.buffer.append(batchOf(batch.columns, metadata)).catch((error: unknown) => {
        // The kernel's complaints about values do not name the file.
        throw error instanceof SpringbokError && /^(INVALID_QUERY|BAD_DATA|INTERNAL)$/.test(error.code)
          ? new Error(error.message)
          : error;
      });
      appending.catch(() => undefined);
      context.metrics.rowsScanned += batch.rows;
    }
    await appending;
  }

  for (const [index, { file, piece }] of read.pieces.entries()) {
    await withFile(file, piece, context, (readAt) => readPiece(readAt, piece, read.fileNumbers?.[index] ?? 0));
  }
  if (current) selects.push(await current.buffer.seal());
  return unionAll(selects);
}

async function withFile(
  file: FileInfo,
  piece: ArrowPiece,
  context: ReadContext,
  work: (readAt: ReadAt) => Promise<void>,
): Promise<void> {
  const path = await context.cache.fetch(file, [piece.schema, ...piece.messages], context);
  let handle: FileHandle | undefined;
  try {
    handle = await open(path);
    await work(readerOf(handle));
  } catch (error) {
    throw fileError(file.location, 'Arrow file', error);
  } finally {
    await handle?.close();
  }
}
