const EXTENSIONS: Readonly<Record<string, readonly string[]>> = {
  parquet: ['parquet', 'parq', 'pq'],
  csv: ['csv', 'tsv', 'txt', 'psv', 'tab'],
  json: ['json', 'jsonl', 'ndjson'],
  xml: ['xml'],
  excel: ['xlsx', 'xlsm', 'xls', 'xlsb', 'ods'],
  avro: ['avro'],
  arrow: ['arrow', 'arrows', 'feather', 'ipc'],
  zip: ['zip'],
  ORC: ['orc'],
  SequenceFile: ['seq'],
};
export const FORMAT_BY_EXTENSION = new Map(
  Object.entries(EXTENSIONS).flatMap(([format, list]) => list.map((extension) => [extension, format])),
);
export const READABLE_COMPRESSION = /\.(gz|gzip|zst|zstd|bz2|bzip2)$/;
export const OTHER_COMPRESSION = /\.(snappy|sz|deflate|lz4|lzo|lzo_deflate|xz|br|7z|tar|tgz)$/;

export function formatOfExtension(name: string): string | undefined {
  return FORMAT_BY_EXTENSION.get(extensionOf(name));
}

/** Whether the name ends as Hadoop's codecs end it. The bytes of some of them have no mark. */
export function hasCodecExtension(name: string): boolean {
  return /\.(snappy|deflate|lz4|lzo|lzo_deflate)$/i.test(name);
}

export function extensionOf(name: string): string {
  const bare = name.toLowerCase().replace(READABLE_COMPRESSION, '').replace(OTHER_COMPRESSION, '');
  // Rotated files end with a number, as in `app.log.2`.
  return /\.([^.]+)(\.\d+)?$/.exec(bare)?.[1] ?? '';
}
