import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { decompress as unzstd } from 'fzstd';
import { asyncBufferFromFile, type Compressors, parquetMetadataAsync, parquetReadObjects } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import { type Column, messageOf, scalarOf, throwIfCancelled } from '../../../base/index.ts';
import { buildBatch } from '../../batch-builder.ts';
import { scaledText } from '../../casts/fits-type.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { damaged } from './footer.ts';

const BATCH_ROWS = 65_536;

const COMPRESSORS: Compressors = {
  GZIP: (bytes, length) => gunzipSync(bytes, { maxOutputLength: length + 1 }),
  BROTLI: (bytes, length) => brotliDecompressSync(bytes, { maxOutputLength: length + 1 }),
  ZSTD: (bytes) => unzstd(bytes),
};

/** A SELECT of fixed-width columns in the BYTE_STREAM_SPLIT encoding, which the kernel cannot decode. */
export async function decodeSplitColumns(
  file: FileInfo,
  path: string,
  columns: readonly Column[],
  groups: readonly number[],
  context: ReadContext,
): Promise<string> {
  const buffer = context.createRowBuffer(columns);
  const types = columns.map(() => 'text' as const);
  const source = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(source);
  // Without their annotations the values stay bytes. hyparquet would round decimals.
  const schema = metadata.schema.map((node) =>
    node.type ? { ...node, converted_type: undefined, logical_type: undefined } : node,
  );
  for (const group of groups) {
    throwIfCancelled(context.signal);
    const rowGroups = metadata.row_groups.slice(group, group + 1);
    const rows = await parquetReadObjects({
      file: source,
      metadata: { ...metadata, schema, row_groups: rowGroups, num_rows: rowGroups[0]?.num_rows ?? 0n },
      columns: columns.map(({ name }) => name),
      compressors: COMPRESSORS,
    }).catch((error: unknown) => {
      throw damaged(file, messageOf(error));
    });
    if (rows.length !== Number(rowGroups[0]?.num_rows)) throw damaged(file, `row group ${group} is short of rows`);
    for (let start = 0; start < rows.length; start += BATCH_ROWS) {
      const texts = rows
        .slice(start, start + BATCH_ROWS)
        .map((row) => columns.map(({ name, type }) => row[name] && textOf(Buffer.from(row[name]), type)));
      await buffer.append(buildBatch(types, texts));
    }
  }
  return buffer.seal();
}

/** Text that the kernel casts to exactly this value. */
function textOf(bytes: Buffer, type: string): string {
  const hex = bytes.toString('hex');
  const decimal = scalarOf(type, 'decimal');
  if (decimal) return scaledText(BigInt.asIntN(bytes.length * 8, BigInt(`0x${hex}`)), decimal.scale);
  if (type === 'FLOAT') return Object.is(parseFloat16(bytes), -0) ? '-0' : String(parseFloat16(bytes));
  if (type === 'BLOB') return hex.replace(/../g, '\\x$&');
  return type === 'UUID' ? hex : bytes.toString();
}
