import type { ReadContext } from '../../context.ts';
import { binaryFormatOf } from '../../files/sniff.ts';
import { cannotRead } from '../../storage/failures.ts';
import { readBytes } from '../../storage/index.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { Codec } from './unpack.ts';

export interface DelimitedProfile {
  readonly codec: Codec;
  readonly estimatedRows: number;
}

const HEAD_BYTES = 4096;
const GUESSED_PACKED_LINE_BYTES = 25;
const OTHER_CODEC = /\.(bz2|lz4|lzo|lzo_deflate|xz|br|zip)$/i;

/** Hadoop knows a codec by the file's name, and its own two have no mark in their bytes. */
function codecOf({ location }: FileInfo, head: Buffer): Codec {
  const other = OTHER_CODEC.exec(location)?.[0];
  if (other)
    throw cannotRead('UNSUPPORTED', location, `${other} files are not supported. Use gzip, zstd, deflate or snappy`);
  const start = head.toString('hex', 0, 4);
  if (start.startsWith('1f8b')) return 'gzip';
  if (/^(28b52ffd|5.2a4d18)/.test(start)) return 'zstd';
  if (/^(fffe|feff)/.test(start))
    throw cannotRead('UNSUPPORTED', location, "it is UTF-16, and a table's text must be UTF-8");
  return location.endsWith('.deflate') ? 'deflate' : location.endsWith('.snappy') ? 'snappy' : 'none';
}

export async function inspectDelimited(file: FileInfo, context: ReadContext): Promise<DelimitedProfile> {
  const head = Buffer.from(await readBytes(file, { start: 0, end: Math.min(HEAD_BYTES, file.size) }, context));
  const other = binaryFormatOf(head);
  if (other) throw cannotRead('BAD_DATA', file.location, `its format is ${other}, but its table is stored as text`);
  const codec = codecOf(file, head);
  const lines = Math.max(1, head.filter((byte) => byte === 0x0a).length);
  const lineBytes = codec === 'none' ? head.length / lines : GUESSED_PACKED_LINE_BYTES;
  return { codec, estimatedRows: Math.ceil(file.size / lineBytes) };
}
