import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { sizedCache } from '../../../base/caches.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { isLocal } from '../../storage/index.ts';
import type { ByteRange, FileInfo } from '../../storage/storage.ts';
import { Extents } from './extents.ts';
import { parseFooter } from './footer.ts';
import type { FileTraits } from './split.ts';

const knownBloomFilters = sizedCache<readonly ByteRange[]>(200_000);

/**
 * A path at which the kernel finds all that it reads for these chunks. It reads no page index, but for any filter,
 * a join's included, it may read the column's Bloom filter in every row group, even in those that it skips.
 */
export async function fetchChunks(
  file: FileInfo,
  chunks: readonly ByteRange[],
  { footerStart, bloomLeaves }: FileTraits,
  context: ReadContext,
): Promise<string> {
  const footerRange = { start: footerStart, end: file.size };
  const ranges = [...chunks, footerRange];
  if (bloomLeaves.length === 0 || isLocal(file.location)) return context.cache.fetch(file, ranges, context);

  // The filters' places come from the footer here, since listing them in every piece would make plans quadratic.
  const key = JSON.stringify([file.location, file.identity, bloomLeaves]);
  let filters = knownBloomFilters.get(key);
  if (!filters) {
    const path = await context.cache.fetch(file, [footerRange], context);
    const footer = parseFooter(file, await buffer(createReadStream(path, { start: footerStart })));
    const extents = new Extents(footer);
    const filtered = footer.groups.flatMap((group) => bloomLeaves.flatMap((leaf) => group.chunks[leaf] ?? []));
    filters = filtered.flatMap((chunk) => extents.ofBloomFilter(chunk) ?? []);
    knownBloomFilters.set(key, filters, { size: filters.length + 10 });
  }
  return context.cache.fetch(file, [...ranges, ...filters], context);
}
