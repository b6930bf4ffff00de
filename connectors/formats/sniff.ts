import { sizedCache } from '../../base/caches.ts';
import { hasCode } from '../../base/index.ts';
import { compressionOf, decompress } from '../storage/compression/decompress.ts';
import { readBytes, storageFor } from '../storage/index.ts';
import type { FileInfo, StorageContext } from '../storage/storage.ts';
import { FORMATS } from './registry.ts';
import { type BinaryKind, binaryKindOf, headOf, SIGNATURE_BYTES } from './signatures.ts';

/** zstd and bzip2 give nothing until a whole block has come. */
const PACKED_HEAD_BYTES = { gzip: 2 * SIGNATURE_BYTES, zstd: 129 << 10, bzip2: 1 << 20 };
/** The format of text that starts as no other format does. */
export const PLAIN_TEXT = 'csv';
const WORKBOOK: BinaryKind = { description: 'a workbook', format: 'excel' };
const ZIP: BinaryKind = { description: 'a zip archive', format: 'zip' };
/** Zip files that are one document, by a part that they always have. */
const DOCUMENTS: ReadonlyArray<readonly [RegExp, BinaryKind]> = [
  [/^xl\/workbook\.(xml|bin)$/i, WORKBOOK],
  [/^word\/document\d*\.xml$/, { description: 'a Word document (docx)' }],
  [/^ppt\/presentation\.xml$/, { description: 'a PowerPoint presentation (pptx)' }],
  [
    /^Index\/Document\.iwa$/,
    { description: 'a Numbers, Pages or Keynote document', advice: 'Export it as xlsx or CSV' },
  ],
];

const sniffed = sizedCache<string | BinaryKind>(200_000);

/** The format that a file's first bytes show, or else what the file is. */
export async function sniff(file: FileInfo, context: StorageContext): Promise<string | BinaryKind> {
  const key = JSON.stringify([file.location, file.identity]);
  const found = sniffed.get(key) ?? (await kindOf(file, context));
  sniffed.set(key, found);
  return typeof found === 'string' ? found : (found.format ?? found);
}

/** Tells an archive from the documents that are zip files too. */
export async function kindOfZip(file: FileInfo, context: StorageContext): Promise<BinaryKind> {
  const { readDirectory } = await import('../storage/zip/directory.ts');
  const entries = await readDirectory(file, context);
  const [, document] = DOCUMENTS.find(([part]) => entries.some(({ path }) => part.test(path))) ?? [];
  if (document || !entries.some(({ path }) => path === 'META-INF/manifest.xml')) return document ?? ZIP;
  // OpenDocument's first file is its media type, which is never packed.
  const start = Buffer.from(await readBytes(file, { start: 0, end: Math.min(128, file.size) }, context));
  const isOther = /opendocument\.(text|presentation|graphics)/.test(start.toString('latin1'));
  return isOther ? { description: 'an OpenDocument text, presentation or drawing' } : WORKBOOK;
}

async function kindOf(file: FileInfo, context: StorageContext): Promise<string | BinaryKind> {
  const storage = await storageFor(file.location);
  const read = (length: number): AsyncIterable<Uint8Array> =>
    storage.read(file, { start: 0, end: Math.min(length, file.size) }, context);
  let head: Buffer = Buffer.from(
    await readBytes({ ...file, mayGrow: true }, { start: 0, end: Math.min(SIGNATURE_BYTES, file.size) }, context),
  );
  const compression = compressionOf(head);
  if (compression !== 'none') {
    head = await headOf(untilDamage(decompress(read(PACKED_HEAD_BYTES[compression]), compression, file.location)));
  }
  const kind = binaryKindOf(head);
  const start = head.toString('latin1');
  if (!kind) return FORMATS.find(({ text }) => text?.start?.test(start))?.name ?? PLAIN_TEXT;
  if (compression === 'none') return kind.format === 'zip' ? kindOfZip(file, context) : kind;
  return {
    description: `${kind.description}, compressed with ${compression}`,
    advice: kind.advice ?? (kind.format && 'Unpack it first'),
  };
}

/** Only a file's start is unpacked here, and its format's own reader reports real damage. */
async function* untilDamage(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* chunks;
  } catch (error) {
    if (!hasCode(error, 'BAD_DATA')) throw error;
  }
}
