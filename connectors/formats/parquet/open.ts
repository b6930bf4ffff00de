import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { sizedCache } from '../../../base/caches.ts';
import { mapBounded, sumBy } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { displayLocation, isLocal } from '../../storage/index.ts';
import type { ByteRange, FileInfo } from '../../storage/storage.ts';
import type { ColumnarLayout } from '../columnar/merge.ts';
import type { FormatRead } from '../format.ts';
import { Extents } from './extents.ts';
import { parseFooter } from './footer.ts';
import { verifyPages } from './page-checksums.ts';
import { type FileScan, scanSql } from './scan-sql.ts';
import type { FileTraits, ParquetPiece } from './split.ts';

const PARALLEL_FILES = 16;
/** Each partly read file may be a branch of the query, and the kernel plans thousands of branches slowly. */
const MANY_FILES = 64;

interface Run {
  readonly file: FileInfo;
  readonly number: number | undefined;
  /** In the file's order. */
  readonly pieces: [ParquetPiece, ...ParquetPiece[]];
}

export async function open(read: FormatRead<ColumnarLayout, ParquetPiece>, context: ReadContext): Promise<string> {
  const runs: Run[] = [];
  for (const [index, { file, piece }] of read.pieces.entries()) {
    const number = read.fileNumbers?.[index];
    const last = runs.at(-1);
    const continues = last?.file.location === file.location && last.number === number;
    if (continues && (last.pieces.at(-1) as ParquetPiece).group < piece.group) last.pieces.push(piece);
    else runs.push({ file, number, pieces: [piece] });
    context.metrics.rowsScanned += piece.rows;
  }
  if (read.columns.length === 0 && !read.fileNumbers) {
    return `SELECT NULL FROM repeat(true, ${sumBy(read.pieces, ({ piece }) => piece.rows)})`;
  }
  const scans = await mapBounded(runs, PARALLEL_FILES, async ({ file, number, pieces }): Promise<FileScan> => {
    const { traits } = pieces[0];
    const groups = pieces.map(({ group }) => group);
    const chunks = pieces.flatMap(({ ranges }) => ranges);
    const path = await fetchChunks(file, chunks, traits, context);
    await verifyPages(file, path, pieces, context.signal);
    const decoder = traits.undecodable.length > 0 ? await import('./byte-stream-split.ts') : undefined;
    // A local file has no holes, and the rows of its pruned groups fail the query's filters anyway.
    const mayWiden = runs.length > MANY_FILES && isLocal(file.location) && !decoder;
    return {
      path,
      location: displayLocation(file.location),
      groups: groups.length === (mayWiden ? traits.keptCount : traits.groupCount) ? undefined : groups,
      decoded: await decoder?.decodeSplitColumns(file, path, traits.undecodable, groups, context),
      rows: sumBy(pieces, ({ rows }) => rows),
      number,
      traits,
    };
  });
  return scanSql(read.columns, scans, read.withPositions);
}

const knownBloomFilters = sizedCache<readonly ByteRange[]>(200_000);

/**
 * A path at which the kernel finds all that it reads for these chunks. The kernel reads no page index. But for any
 * filter, a join's included, it may read the column's Bloom filter in every row group, even in a group that it skips.
 */
async function fetchChunks(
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
