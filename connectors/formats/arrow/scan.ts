import { readSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { type Data, makeData, Null } from 'apache-arrow';
import { type Column, foldName, KernelError, mapBounded } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { FileChanged } from '../../storage/failures.ts';
import type { ByteRange } from '../../storage/storage.ts';
import { fileError } from '../file-errors.ts';
import type { FormatRead } from '../format.ts';
import { unionAll } from '../scan-sql.ts';
import { type FileBatches, streamBatches } from '../stream-batches.ts';
import { type FieldNode, nodesOf, rowsOf } from './body.ts';
import { LARGE_BYTES } from './codecs.ts';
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

/** A piece whose bytes are on the local disk. */
interface FetchedPiece extends ArrowPiece {
  readonly location: string;
  readonly path: string;
  readonly fileNumber: number;
}

/** A piece's open file. In `wanted`, a column that the file lacks is undefined. */
interface OpenPiece {
  readonly readAt: ReadAt;
  readonly fields: readonly StoredField[];
  readonly wanted: ReadonlyArray<StoredField | undefined>;
}

async function withOpenPiece<T>(
  { location, path, schema }: FetchedPiece,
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
    // The kernel's complaints about values do not name the file.
    const isOfValues = error instanceof KernelError && error.code !== 'LIMIT_EXCEEDED' && error.code !== 'UNSUPPORTED';
    throw fileError(location, 'Arrow file', isOfValues ? new Error(error.message) : error);
  } finally {
    await handle?.close();
  }
}

const nulls = (length: number): Data => makeData({ type: new Null(), length });

/** Gives the wanted fields of each batch. */
async function* batchesOf(
  piece: ArrowPiece,
  { readAt, fields, wanted }: OpenPiece,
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
        field ? readColumn(field, nodes[positions[index] as number] as FieldNode, dictionaries) : nulls(rows),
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

/** Pieces whose wanted columns are stored alike. */
interface PieceGroup {
  readonly wanted: OpenPiece['wanted'];
  readonly pieces: FetchedPiece[];
}

const areAlike = (one: OpenPiece['wanted'], other: OpenPiece['wanted']): boolean =>
  one.every((field, index) => signatureOf(field ? [field] : []) === signatureOf(other[index] ? [other[index]] : []));

function streamGroup(
  read: FormatRead<unknown, ArrowPiece>,
  { wanted, pieces }: PieceGroup,
  context: ReadContext,
): Promise<string> {
  const batches: FileBatches = {
    emptyColumns: wanted.map((field) => (field ? emptyColumn(field) : nulls(0))),
    metadata: wanted.map((stored) => stored?.field.metadata),
    estimatedRows: pieces.reduce((sum, piece) => sum + piece.estimatedRows, 0),
    async produce(send) {
      for (const piece of pieces) {
        await withOpenPiece(piece, read.columns, async (opened) => {
          // The kernel would take the buffers for those of other types.
          if (!areAlike(opened.wanted, wanted)) throw new FileChanged(piece.location);
          for await (const { rows, columns } of batchesOf(piece, opened)) {
            context.metrics.rowsScanned += rows;
            await send({ columns, rows, fileNumber: piece.fileNumber });
          }
        });
      }
    },
  };
  return streamBatches(read, batches, context);
}

export async function openArrow(read: FormatRead<unknown, ArrowPiece>, context: ReadContext): Promise<string> {
  const groups: PieceGroup[] = [];
  for (const [index, { file, piece }] of read.pieces.entries()) {
    const path = await context.cache.fetch(file, [piece.schema, ...piece.messages], context);
    const fetched = { ...piece, location: file.location, path, fileNumber: read.fileNumbers?.[index] ?? 0 };
    const wanted = await withOpenPiece(fetched, read.columns, async (opened) => opened.wanted);
    const last = groups.at(-1);
    if (last && areAlike(last.wanted, wanted)) last.pieces.push(fetched);
    else groups.push({ wanted, pieces: [fetched] });
  }
  return unionAll(await mapBounded(groups, 1, (group) => streamGroup(read, group, context)));
}
