import { once } from 'node:events';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import yauzl from 'yauzl';
import { checkUnpackedSize } from '../limits.ts';

/** Pictures, macros and pivot caches can be most of a workbook, and hold no cell. */
const UNUSED_PART = /\/$|(^|\/)(media|embeddings|pivotCache|printerSettings|Pictures|Thumbnails)\/|vbaProject\.bin$/i;

/** A zip file's parts by name. yauzl stops at a part that outgrows its declared size, so a lie gains nothing. */
export async function unzip(bytes: Buffer, location: string): Promise<Map<string, Buffer>> {
  const zip = await promisify<Buffer, yauzl.Options, yauzl.ZipFile>(yauzl.fromBuffer)(bytes, {});
  const entries: yauzl.Entry[] = [];
  zip.on('entry', (entry) => UNUSED_PART.test(entry.fileName) || entries.push(entry));
  await once(zip, 'end');
  const declaredBytes = entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  checkUnpackedSize(location, declaredBytes);
  const openEntry = promisify<yauzl.Entry, NodeJS.ReadableStream>(zip.openReadStream.bind(zip));
  const parts = new Map<string, Buffer>();
  for (const entry of entries) {
    if (entry.isEncrypted()) throw new Error('a part is encrypted');
    const content = Buffer.allocUnsafe(entry.uncompressedSize);
    let filled = 0;
    for await (const chunk of await openEntry(entry)) filled += (chunk as Buffer).copy(content, filled);
    if (crc32(content) !== entry.crc32) throw new Error(`wrong checksum in ${entry.fileName}`);
    parts.set(entry.fileName, content);
  }
  return parts;
}
