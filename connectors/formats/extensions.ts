import { formatWithExtension } from './registry.ts';

export const READABLE_COMPRESSION = /\.(gz|gzip|zst|zstd|bz2|bzip2)$/;
export const OTHER_COMPRESSION = /\.(snappy|sz|deflate|lz4|lzo|lzo_deflate|xz|br|7z|tar|tgz)$/;

/** The format that a file's name shows, or else `zip`. */
export function formatOfExtension(name: string): string | undefined {
  const extension = extensionOf(name);
  return formatWithExtension(extension)?.name ?? (extension === 'zip' ? extension : undefined);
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
