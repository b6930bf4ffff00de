import type { Exporter, WriteChunk } from './exporter.ts';

export { delimitedExporter } from './delimited.ts';
export type { Chunk, Exporter, WriteChunk } from './exporter.ts';
export { jsonObjects, portableJson } from './json.ts';

export type BinaryFormat = 'parquet' | 'arrow' | 'arrows' | 'xlsx';

/** Each format's code loads when it is first used. */
export async function binaryExporter(format: BinaryFormat, write: WriteChunk, signal: AbortSignal): Promise<Exporter> {
  if (format === 'parquet') return new (await import('./parquet.ts')).ParquetExporter(write, signal);
  if (format === 'xlsx') return new (await import('./workbook.ts')).WorkbookExporter(write);
  return (await import('./arrow.ts')).arrowExporter(write, format === 'arrow' ? 'file' : 'stream');
}
