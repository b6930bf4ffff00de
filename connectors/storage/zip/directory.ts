import { isUtf8 } from 'node:buffer';
import yauzl from 'yauzl';
import { sizedCache } from '../../../base/caches.ts';
import { checkExpansion } from '../compression/expansion.ts';
import { damagedArchive } from '../compression/zip-member.ts';
import { cannotRead } from '../failures.ts';
import { checkPermission } from '../index.ts';
import type { FileInfo, Member, StorageContext } from '../storage.ts';
import { windowOn } from '../window.ts';

const MAX_ENTRIES = 200_000;
const MAX_NAME_BYTES = 32 << 20;
const MAX_DEPTH = 100;
const WINDOW_BYTES = 1 << 20;
const ENTRY_MAGIC = 'PK\x01\x02';
const LOCAL_HEADER_BYTES = 30;
const [FILE_TYPE_MASK, SYMBOLIC_LINK] = [0o170000, 0o120000];

/** A file or folder in an archive. */
export interface ZipEntry extends Omit<Member, 'archive'> {
  readonly path: string;
  readonly isFolder: boolean;
  readonly size: number;
  readonly modified: number;
}

const knownDirectories = sizedCache<readonly ZipEntry[]>(2 * MAX_ENTRIES);

function entryOf(entry: yauzl.Entry): ZipEntry {
  // macOS and Info-ZIP write UTF-8 without the flag that says so.
  const flags = entry.generalPurposeBitFlag | (isUtf8(entry.fileNameRaw) ? 0x800 : 0);
  const name = yauzl.getFileNameLowLevel(flags, entry.fileNameRaw, entry.extraFields, false);
  const names = name.split('/').filter((part) => part !== '' && part !== '.');
  if (names.includes('..')) throw new Error(`the name '${name.slice(0, 200)}' climbs out of the archive`);
  if (names.length > MAX_DEPTH) throw new Error(`a file lies more than ${MAX_DEPTH} folders deep`);
  const isLink = ((entry.externalFileAttributes >>> 16) & FILE_TYPE_MASK) === SYMBOLIC_LINK;
  const isFolder = name.endsWith('/') || names.length === 0;
  // Neither is ever read, so no checksum would show the damage.
  if ((isFolder || entry.uncompressedSize === 0) && entry.crc32 !== 0 && !entry.isEncrypted()) {
    throw new Error(`'${name.slice(0, 200)}' has a checksum but no content`);
  }
  return {
    path: names.join('/'),
    isFolder,
    size: entry.uncompressedSize,
    modified: entry.getLastModDate().getTime(),
    offset: entry.relativeOffsetOfLocalHeader,
    packedBytes: entry.compressedSize,
    method: entry.isEncrypted() ? 'encrypted' : isLink ? 'link' : entry.compressionMethod,
    crc: entry.crc32,
  };
}

async function readEntries(file: FileInfo, context: StorageContext): Promise<ZipEntry[]> {
  // yauzl makes two small reads for each entry, which must not each be a request.
  const readAt = windowOn(file, WINDOW_BYTES, context);
  const reader = new (class extends yauzl.RandomAccessReader {
    override read(
      target: Buffer,
      offset: number,
      length: number,
      at: number,
      done: (error: Error | null) => void,
    ): void {
      readAt(at, length)
        .then((bytes) => target.set(bytes, offset))
        .then(() => done(null), done);
    }
  })();
  const zip = await yauzl.fromRandomAccessReaderPromise(reader, file.size, { decodeStrings: false });
  const tooMany = (): Error =>
    cannotRead('LIMIT_EXCEEDED', file.location, `an archive may hold ${MAX_ENTRIES} files, with 32 MiB of names`);
  if (zip.entryCount > MAX_ENTRIES) throw tooMany();
  const entries: ZipEntry[] = [];
  let nameBytes = 0;
  for await (const entry of zip.eachEntry()) {
    nameBytes += entry.fileNameLength;
    if (nameBytes > MAX_NAME_BYTES) throw tooMany();
    entries.push(entryOf(entry));
  }
  // Without zip64, some writers let the count run over at 65,536.
  const next = await readAt(Number(zip.readEntryCursor), ENTRY_MAGIC.length);
  if (next.toString('latin1') === ENTRY_MAGIC) throw new Error('it holds more files than it says');
  // Files that share their bytes would be counted twice, and are how the worst bombs are made.
  let end = 0;
  for (const { offset, packedBytes, path } of entries.toSorted((a, b) => a.offset - b.offset)) {
    if (offset < end) throw new Error(`'${path}' overlaps another file`);
    end = offset + LOCAL_HEADER_BYTES + packedBytes;
  }
  if (end > file.size) throw new Error('unexpected end');
  const unpackedBytes = entries.reduce((sum, { size }) => sum + size, 0);
  checkExpansion(file.location, file.size, unpackedBytes);
  return entries;
}

/** What an archive's central directory lists, in its order. */
export async function readDirectory(file: FileInfo, context: StorageContext): Promise<readonly ZipEntry[]> {
  await checkPermission(file, context);
  const key = JSON.stringify([file.location, file.identity]);
  const entries =
    knownDirectories.get(key) ??
    (await readEntries(file, context).catch((error: unknown) => {
      throw damagedArchive(file.location, error);
    }));
  knownDirectories.set(key, entries, { size: entries.length + 1 });
  return entries;
}
