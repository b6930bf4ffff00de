import { mapBounded, SpringbokError } from '../../../base/index.ts';
import { extensionOf, formatOfExtension, OTHER_COMPRESSION, READABLE_COMPRESSION } from '../../formats/extensions.ts';
import { FORMATS, findFormat } from '../../formats/index.ts';
import { UNKNOWN_BINARY } from '../../formats/signatures.ts';
import { PLAIN_TEXT, sniff } from '../../formats/sniff.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { FileInfo, StorageContext } from '../../storage/storage.ts';
import type { ListedFile } from '../listing/listing.ts';

const PATTERN_ADVICE = "Choose the files with a pattern, such as 'folder/*.csv'";
const ARCHIVE_PROBLEM = 'it is a zip archive, which is opened only if its name ends with .zip and no archive holds it';

/** The one format of a table's files. `named` is what a `read_*` function asked for, which overrules a file's name. */
export async function detectFormat(
  files: readonly ListedFile[],
  named: string | undefined,
  context: StorageContext,
): Promise<string> {
  const formats = await mapBounded(files, 16, async ({ file, name, isNamed }) => {
    const byName = formatByName(file, name);
    // Exports of any text format are often called .txt.
    if (named && (byName === named || extensionOf(name) === 'txt')) return named;
    const format = byName ?? (await sniff(file, context));
    // The file may be UTF-16, which the reader's options can say.
    if (named && format === UNKNOWN_BINARY) return named;
    if (typeof format !== 'string') {
      const advice = isNamed ? format.advice : PATTERN_ADVICE;
      const problem = `it is ${format.description}, which cannot be read as a table`;
      throw cannotRead('UNSUPPORTED', file.location, advice ? `${problem}. ${advice}` : problem);
    }
    const descriptor = findFormat(format);
    if (named && descriptor?.text && (!byName || findFormat(named)?.text?.readsAnyText)) return named;
    if (format !== PLAIN_TEXT) return format;
    const unpacked = name.toLowerCase().replace(READABLE_COMPRESSION, '');
    return FORMATS.find(({ text }) => text?.fileName?.test(unpacked))?.name ?? format;
  });
  // Any text passes for CSV, so a README or a backup beside the data would add rows.
  const kinds = files.map(({ name, isNamed }, index) => {
    const extension = extensionOf(name);
    const foreign = /^[a-z]+$/.test(extension) ? !formatOfExtension(name) : /^(readme|licen[cs]e)$/i.test(name);
    const isText = formats[index] === 'csv' || formats[index] === 'json';
    return foreign && isText && !isNamed ? `${extension ? `.${extension}` : 'plain'} text` : formats[index];
  });
  const odd = kinds.findIndex((kind) => kind !== kinds[0]);
  if (odd < 0 && formats[0] === 'zip') throw cannotRead('UNSUPPORTED', files[0]?.shown ?? '', ARCHIVE_PROBLEM);
  if (odd < 0) return named ?? (formats[0] as string);
  const pair = [0, odd].map((index) => `'${files[index]?.shown}' is ${kinds[index]}`).join(' and ');
  const message = `A table's files must have one format, but ${pair}. ${PATTERN_ADVICE}`;
  throw new SpringbokError('BAD_DATA', message);
}

function formatByName(file: FileInfo, name: string): string | undefined {
  const format = formatOfExtension(name);
  const packing = OTHER_COMPRESSION.exec(name.toLowerCase().replace(READABLE_COMPRESSION, ''))?.[0];
  // In `a.parquet.snappy` the suffix tells only how the pages are compressed.
  if (!packing || (format === 'parquet' && /snappy|lz4|br/.test(packing))) return format;
  const advice = 'Unpack it, or use gzip, zstd, bzip2 or zip';
  throw cannotRead('UNSUPPORTED', file.location, `${packing} files are not supported. ${advice}`);
}
