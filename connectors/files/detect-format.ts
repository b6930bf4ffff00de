import { constants, gunzipSync } from 'node:zlib';
import { SpringbokError } from '../../kernel/index.ts';
import { MemoryCache } from '../cache/memory-cache.ts';
import { cannotRead } from '../storage/failures.ts';
import { readBytes } from '../storage/index.ts';
import type { FileInfo, StorageContext } from '../storage/storage.ts';
import type { ListedFile } from './listing.ts';
import { mapBounded } from './map-bounded.ts';

const EXTENSIONS: Readonly<Record<string, readonly string[]>> = {
  parquet: ['parquet', 'parq', 'pq'],
  csv: ['csv', 'tsv', 'txt', 'psv', 'tab'],
  json: ['json', 'jsonl', 'ndjson'],
  excel: ['xlsx', 'xlsm', 'xls', 'xlsb', 'ods'],
  avro: ['avro'],
  ORC: ['orc'],
  SequenceFile: ['seq'],
};
const FORMAT_BY_EXTENSION = new Map(
  Object.entries(EXTENSIONS).flatMap(([format, list]) => list.map((extension) => [extension, format])),
);
const REFUSED_FORMATS = ['ORC', 'SequenceFile', 'RCFile'];
const READABLE_COMPRESSION = /\.(gz|gzip|zst|zstd)$/;
const OTHER_COMPRESSION = /\.(bz2|snappy|sz|deflate|lz4|lzo|lzo_deflate|xz|br|zip|7z|tar|tgz)$/;
const HEAD_BYTES = 512;

const sniffedFormats = new MemoryCache<string>(200_000);

/** The one format of a table's files. `named` is what a `read_*` function asked for, which overrules a file's name. */
export async function detectFormat(
  files: readonly ListedFile[],
  named: string | undefined,
  context: StorageContext,
): Promise<string> {
  const formats = await mapBounded(files, 16, async ({ file, name }) => {
    const byName = formatByName(file, name);
    // Exports of any text format are often called .txt.
    if (named && (byName === named || extensionOf(name) === 'txt')) return named;
    const format = byName ?? (await sniff(file, context));
    if (REFUSED_FORMATS.includes(format)) {
      throw cannotRead('UNSUPPORTED', file.location, `${format} files are not supported. Convert the table to Parquet`);
    }
    return named && !byName && (format === 'csv' || format === 'json') ? named : format;
  });
  // Any text passes for CSV, so a README or a backup beside the data would add rows.
  const kinds = files.map(({ name }, index) => {
    const extension = extensionOf(name);
    const foreign = /^[a-z]+$/.test(extension)
      ? !FORMAT_BY_EXTENSION.has(extension)
      : /^(readme|licen[cs]e)$/i.test(name);
    const isText = formats[index] === 'csv' || formats[index] === 'json';
    return foreign && isText ? `${extension ? `.${extension}` : 'plain'} text` : formats[index];
  });
  const odd = kinds.findIndex((kind) => kind !== kinds[0]);
  if (odd < 0) return named ?? (formats[0] as string);
  const pair = [0, odd].map((index) => `'${files[index]?.shown}' is ${kinds[index]}`).join(' and ');
  const message = `A table's files must have one format, but ${pair}. Choose the files with a pattern, such as 'folder/*.csv'`;
  throw new SpringbokError('BAD_DATA', message);
}

function extensionOf(name: string): string {
  const bare = name.toLowerCase().replace(READABLE_COMPRESSION, '').replace(OTHER_COMPRESSION, '');
  return /\.([^.]+)$/.exec(bare)?.[1] ?? '';
}

function formatByName(file: FileInfo, name: string): string | undefined {
  const format = FORMAT_BY_EXTENSION.get(extensionOf(name));
  const packing = OTHER_COMPRESSION.exec(name.toLowerCase().replace(READABLE_COMPRESSION, ''))?.[0];
  // In `a.parquet.snappy` the suffix tells only how the pages are compressed.
  if (!packing || (format === 'parquet' && /snappy|lz4|br/.test(packing))) return format;
  throw cannotRead('UNSUPPORTED', file.location, `${packing} files are not supported. Unpack it, or use gzip or zstd`);
}

async function sniff(file: FileInfo, context: StorageContext): Promise<string> {
  const key = JSON.stringify([file.location, file.identity]);
  const format =
    sniffedFormats.get(key) ??
    formatOfHead(await readBytes(file, { start: 0, end: Math.min(HEAD_BYTES, file.size) }, context));
  sniffedFormats.set(key, format);
  return format;
}

function formatOfHead(bytes: Uint8Array): string {
  const head = Buffer.from(bytes).toString('latin1');
  // Text may begin with the same letters, as ORCHID does. Hive's text has the separators 1 to 3.
  const isBinary = bytes.some((byte) => byte === 0 || (byte > 3 && byte < 9) || byte === 0x15);
  if (isBinary && head.startsWith('PAR1')) return 'parquet';
  if (isBinary && head.startsWith('ORC')) return 'ORC';
  if (isBinary && head.startsWith('SEQ')) return 'SequenceFile';
  if (isBinary && head.startsWith('RCF')) return 'RCFile';
  if (head.startsWith('Obj\x01')) return 'avro';
  if (head.startsWith('PK\x03\x04') || head.startsWith('\xd0\xcf\x11\xe0')) return 'excel';
  const text = head.startsWith('\x1f\x8b') ? unzippedHead(bytes) : head;
  return /^(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*["}]/.test(text) ? 'json' : 'csv';
}

function unzippedHead(bytes: Uint8Array): string {
  try {
    return gunzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH }).toString('latin1', 0, HEAD_BYTES);
  } catch {
    // The format's own reader reports the damage.
    return '';
  }
}
