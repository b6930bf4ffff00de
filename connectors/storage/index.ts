import { createReadStream } from 'node:fs';
import { loadOnce } from '../../base/load-once.ts';
import { guarded, guardedWriter } from './access/guards.ts';
import { asWriteFailure, cannotRead, cannotWrite, checkRange } from './failures.ts';
import { schemeOf } from './locations.ts';
import type { ByteRange, FileInfo, Storage, StorageContext } from './storage.ts';
import { storedFile } from './versions.ts';
import type { StorageWriter } from './writer.ts';

export { absoluteLocation, childLocation, displayLocation, isLocal, withoutTrailingSlash } from './locations.ts';
export { isOnDisk, mayDifferElsewhere, storedFile } from './versions.ts';

type Loader = () => Promise<{ storage: Storage }>;

const loadLocal: Loader = loadOnce(() => import('./local.ts'));
const loadHdfs: Loader = loadOnce(() => import('./hdfs/index.ts'));
const loadS3: Loader = loadOnce(() => import('./object-stores/s3.ts'));
const loadAzure: Loader = loadOnce(() => import('./object-stores/azure.ts'));
const loadHttp: Loader = loadOnce(() => import('./http/index.ts'));
const LOADERS = new Map<string, Loader>([
  ['hdfs', loadHdfs],
  ['webhdfs', loadHdfs],
  ['swebhdfs', loadHdfs],
  ['s3', loadS3],
  ['s3a', loadS3],
  ['az', loadAzure],
  ['https', loadHttp],
  ['http', loadHttp],
]);

const storagesInUse = new Set<Storage>();

export const isStorageScheme = (scheme: string): boolean => LOADERS.has(scheme);

export async function storageFor(location: string): Promise<Storage> {
  const scheme = schemeOf(location);
  const load = scheme === undefined ? loadLocal : LOADERS.get(scheme);
  if (!load) {
    const known = [...LOADERS.keys()].map((name) => `${name}://`).join(', ');
    throw cannotRead('UNSUPPORTED', location, `${scheme}:// is not a known storage. Use a local path or ${known}`);
  }
  const { storage } = await load();
  storagesInUse.add(storage);
  return withMembers(guarded(storage));
}

const loadMembers = loadOnce(() => import('./compression/zip-member.ts'));

/** Reads the files in archives too. Access rules and permissions apply to the archive. */
function withMembers(storage: Storage): Storage {
  return {
    ...storage,
    async *read(file, range, context) {
      if (file.member) yield* (await loadMembers()).readMember(storage, file, file.member, range, context);
      else yield* storage.read(file, range, context);
    },
  };
}

const WRITER_LOADERS: Readonly<Record<string, () => Promise<{ writer: StorageWriter }>>> = {
  local: loadOnce(() => import('./local-writer.ts')),
  hdfs: loadOnce(() => import('./hdfs/writer.ts')),
  s3: loadOnce(() => import('./object-stores/s3-writer.ts')),
};

export async function writerFor(location: string): Promise<StorageWriter> {
  const load = WRITER_LOADERS[(await storageFor(location).catch(asWriteFailure)).name];
  if (load) return guardedWriter((await load()).writer);
  const problem = `${schemeOf(location)}:// is read-only. Use a local path, hdfs:// or s3://`;
  throw cannotWrite('UNSUPPORTED', location, problem);
}

export async function checkPermission(file: FileInfo, context: StorageContext): Promise<void> {
  await (await storageFor(file.location)).checkPermission?.(storedFile(file), context);
}

/** The range in one buffer of its own. */
export async function readBytes(file: FileInfo, range: ByteRange, context: StorageContext): Promise<Uint8Array> {
  checkRange(file, range);
  const storage = await storageFor(file.location);
  const bytes = new Uint8Array(range.end - range.start);
  let filled = 0;
  // A packed file cannot be entered in its middle, so its unpacked copy is read.
  const copy = file.member && range.start > 0 && bytes.length > 0 && (await context.fetchWhole?.(file));
  const chunks = copy
    ? createReadStream(copy, { start: range.start, end: range.end - 1, highWaterMark: 1 << 20 })
    : storage.read(file, range, context);
  for await (const chunk of chunks) {
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
  return bytes;
}

/** Closes pooled connections. Storages may be used again afterwards. */
export async function closeStorages(): Promise<void> {
  await Promise.all([...storagesInUse].map((storage) => storage.close?.()));
}
