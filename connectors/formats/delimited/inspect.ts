import type { ReadContext } from '../../contracts/context.ts';
import type { Codec } from '../../storage/compression/decompress.ts';
import { compressionOf } from '../../storage/compression/decompress.ts';
import { cannotRead } from '../../storage/failures.ts';
import { readBytes } from '../../storage/index.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { binaryKindOf, SIGNATURE_BYTES } from '../signatures.ts';
import type { LineProfile } from './lines.ts';

const GUESSED_PACKED_LINE_BYTES = 25;
const OTHER_CODEC = /\.(lz4|lzo|lzo_deflate|xz|br|zip)$/i;

/** Hadoop knows a codec by the file's name, and its own two have no mark in their bytes. */
function codecOf({ location }: FileInfo, head: Buffer): Codec {
  const other = OTHER_CODEC.exec(location)?.[0];
  if (other)
    throw cannotRead(
      'UNSUPPORTED',
      location,
      `${other} files are not supported. Use gzip, zstd, bzip2, deflate or snappy`,
    );
  const compression = compressionOf(head);
  if (compression !== 'none') return compression;
  if (/^(fffe|feff)/.test(head.toString('hex', 0, 2)))
    throw cannotRead('UNSUPPORTED', location, "it is UTF-16, and a table's text must be UTF-8");
  return location.endsWith('.deflate') ? 'deflate' : location.endsWith('.snappy') ? 'snappy' : 'none';
}

export async function inspectDelimited(file: FileInfo, context: ReadContext): Promise<LineProfile> {
  const head = Buffer.from(await readBytes(file, { start: 0, end: Math.min(SIGNATURE_BYTES, file.size) }, context));
  const codec = codecOf(file, head);
  const other = codec === 'none' && binaryKindOf(head);
  if (other) throw cannotRead('BAD_DATA', file.location, `it is ${other.description}, but its table is stored as text`);
  const lines = Math.max(1, head.filter((byte) => byte === 0x0a).length);
  const lineBytes = codec === 'none' ? head.length / lines : GUESSED_PACKED_LINE_BYTES;
  return { codec, estimatedRows: Math.ceil(file.size / lineBytes) };
}
