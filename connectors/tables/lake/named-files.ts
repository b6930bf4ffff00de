import { hasCode, sizedCache, TtlCache } from '../../../base/index.ts';
import { checkAllowed } from '../../storage/access/access.ts';
import { cannotRead } from '../../storage/failures.ts';
import { checkPermission, isLocal, readBytes, storageFor } from '../../storage/index.ts';
import type { FileInfo, StorageContext } from '../../storage/storage.ts';

// The files that a table's metadata names are never changed, so what has been parsed of one serves every later query.

const MAX_METADATA_BYTES = 256 << 20;
/** A request for each remote file would cost more than a listing of plain files does. */
const FRESH_MS = 60_000;

const remoteFiles = new TtlCache<FileInfo>(FRESH_MS, 200_000);
/** Weighed in bytes of memory, roughly. */
const parsedFiles = sizedCache<NonNullable<unknown>>(256 << 20);

export const fileOf = ({ location, size, identity }: FileInfo): FileInfo => ({ location, size, identity });

/** A file that `table` needs, once the statement has been found to have access to it. */
export async function findNamedFile(location: string, table: string, context: StorageContext): Promise<FileInfo> {
  const stat = async (): Promise<FileInfo> => {
    const entry = await (await storageFor(location)).stat(location, context);
    if (entry?.kind === 'file') return fileOf(entry);
    throw cannotRead('NOT_FOUND', location, `it does not exist, though it is a file of the table ${table}`);
  };
  if (isLocal(location)) return stat();
  await checkAllowed(location, context.access);
  const file = await remoteFiles.getOrLoad(location, stat);
  await checkPermission(file, context);
  return file;
}

export function readWholeFile(file: FileInfo, context: StorageContext): Promise<Buffer> {
  if (file.size > MAX_METADATA_BYTES)
    throw cannotRead('LIMIT_EXCEEDED', file.location, `metadata may have ${MAX_METADATA_BYTES >> 20} MiB`);
  return readBytes(file, { start: 0, end: file.size }, context).then((bytes) => Buffer.from(bytes.buffer));
}

/** What `parse` has made of this version of the file before, or else makes now. The caller has checked its access. */
export async function parsedOnce<Value extends NonNullable<unknown>>(
  { location, identity }: Pick<FileInfo, 'location' | 'identity'>,
  parse: () => Promise<{ value: Value; bytes: number }>,
): Promise<Value> {
  const key = `${location}\n${identity}`;
  const known = parsedFiles.get(key);
  if (known) return known as Value;
  const { value, bytes } = await parse().catch((error: unknown) => {
    // The file may be mended before the next query.
    if (hasCode(error, 'BAD_DATA', 'NOT_FOUND')) remoteFiles.delete(location);
    throw error;
  });
  parsedFiles.set(key, value, { size: key.length + Math.ceil(bytes) });
  return value;
}
