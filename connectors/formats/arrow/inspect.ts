import { sizedCache } from '../../../base/caches.ts';
import { type Column, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import { batchOf } from '../../batch-builder.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { windowOn } from '../../storage/window.ts';
import { rowsOf } from './body.ts';
import { emptyColumn } from './columns.ts';
import { messageAt, type Place, readContents, type SchemaPlace, schemaAt } from './messages.ts';
import { readSchema, type StoredField } from './schema.ts';

const WINDOW_BYTES = 64 << 10;

export interface ArrowProfile {
  readonly columns: ReadonlyArray<Column & { readonly unreadType?: string | undefined }>;
  readonly schema: SchemaPlace;
  readonly places: readonly Place[];
  readonly estimatedRows: number;
  readonly pieceBytes: number;
}

const knownTypes = sizedCache<readonly string[]>(100_000);

/** Spells all that the kernel's types depend on. */
export function signatureOf(fields: readonly StoredField[]): string {
  return fields.map(({ field, children }) => `${field.type}${[...field.metadata]}(${signatureOf(children)})`).join();
}

/** The kernel says what it makes of each column. */
async function kernelTypes(fields: readonly StoredField[], context: ReadContext): Promise<readonly string[]> {
  const key = signatureOf(fields);
  const known = fields.length === 0 ? [] : knownTypes.get(key);
  if (known) return known;
  const buffer = context.kernel.createRowBuffer(fields.map((_, index) => ({ name: `c${index}` })));
  try {
    await buffer.append(
      batchOf(
        fields.map(emptyColumn),
        fields.map(({ field }) => field.metadata),
      ),
    );
    const types = (await context.kernel.describe(await buffer.seal(), context.statement)).map(({ type }) => type);
    knownTypes.set(key, types, { size: types.length });
    return types;
  } catch (error) {
    throwIfCancelled(context.signal);
    throw error instanceof SpringbokError ? new Error(error.message) : error;
  } finally {
    await buffer.drop();
  }
}

export async function inspectArrow(file: FileInfo, pieceBytes: number, context: ReadContext): Promise<ArrowProfile> {
  // A stream has no index, so every message's header is read.
  const readAt = windowOn(file, WINDOW_BYTES, context);
  const { schema, places } = await readContents(readAt, file.size);
  const fields = readSchema(await schemaAt(readAt, schema));
  const readable = fields.filter(({ unreadType }) => !unreadType);
  const types = (await kernelTypes(readable, context)).values();
  const columns = fields.map(({ field: { name }, unreadType }) =>
    unreadType ? { name, type: 'VARCHAR', unreadType } : { name, type: types.next().value as string },
  );
  const batches = places.filter((place) => place.length === 2);
  const first = batches[0] && (await messageAt(readAt, { start: batches[0][0], end: file.size }));
  const estimatedRows = first ? rowsOf(first.header) * batches.length : 0;
  return { columns, schema, places, estimatedRows, pieceBytes };
}
