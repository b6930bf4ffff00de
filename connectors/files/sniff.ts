import { constants, gunzipSync } from 'node:zlib';
import { MemoryCache } from '../cache/memory-cache.ts';
import { readBytes } from '../storage/index.ts';
import type { FileInfo, StorageContext } from '../storage/storage.ts';

const HEAD_BYTES = 512;
/** zstd gives nothing until a whole block, of up to 128 KB, has come. */
const ZSTD_HEAD_BYTES = 129 << 10;
const JSON_START = /^(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*["}]/;

const sniffedFormats = new MemoryCache<string>(200_000);

/** The format that a file's first bytes show. Text that is not JSON counts as CSV. */
export async function sniff(file: FileInfo, context: StorageContext): Promise<string> {
  const read = async (length: number): Promise<Buffer> =>
    Buffer.from(await readBytes(file, { start: 0, end: Math.min(length, file.size) }, context));
  const key = JSON.stringify([file.location, file.identity]);
  const format = sniffedFormats.get(key) ?? (await formatOfHead(read));
  sniffedFormats.set(key, format);
  return format;
}

/** The format that these first bytes show, unless they may be text or packed text. */
export function binaryFormatOf(bytes: Buffer): string | undefined {
  const head = bytes.toString('latin1', 0, 4);
  // Text may begin with the same letters, as ORCHID does. Hive's text has the separators 1 to 3.
  const isBinary = bytes.subarray(0, HEAD_BYTES).some((byte) => byte === 0 || (byte > 3 && byte < 9) || byte === 0x15);
  if (isBinary && head.startsWith('PAR1')) return 'parquet';
  if (isBinary && head.startsWith('ORC')) return 'ORC';
  if (isBinary && head.startsWith('SEQ')) return 'SequenceFile';
  if (isBinary && head.startsWith('RCF')) return 'RCFile';
  if (head.startsWith('Obj\x01')) return 'avro';
  if (head.startsWith('PK\x03\x04') || head.startsWith('\xd0\xcf\x11\xe0')) return 'excel';
  return undefined;
}

async function formatOfHead(read: (length: number) => Promise<Buffer>): Promise<string> {
  const bytes = await read(HEAD_BYTES);
  const binary = binaryFormatOf(bytes);
  if (binary) return binary;
  let head = bytes.toString('latin1');
  if (head.startsWith('\x1f\x8b')) head = gzipHead(bytes);
  else if (head.startsWith('\x28\xb5\x2f\xfd')) head = await zstdHead(await read(ZSTD_HEAD_BYTES));
  return JSON_START.test(head) ? 'json' : 'csv';
}

function gzipHead(bytes: Buffer): string {
  try {
    return gunzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH }).toString('latin1', 0, HEAD_BYTES);
  } catch {
    // The format's own reader reports the damage.
    return '';
  }
}

async function zstdHead(bytes: Buffer): Promise<string> {
  const { Decompress } = await import('fzstd');
  let head = '';
  try {
    new Decompress((block) => {
      head = Buffer.from(block.subarray(0, HEAD_BYTES)).toString('latin1');
      throw new Error('One block is enough');
    }).push(bytes);
  } catch {
    // Either the first block has come, or the format's own reader reports the damage.
  }
  return head;
}
