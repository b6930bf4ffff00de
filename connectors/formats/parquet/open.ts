import { mapBounded } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { displayLocation, isLocal } from '../../storage/index.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { FormatRead } from '../format.ts';
import { fetchChunks } from './fetch.ts';
import type { ParquetLayout } from './merge.ts';
import { verifyPages } from './page-checksums.ts';
import { type FileScan, scanSql } from './scan-sql.ts';
import type { ParquetPiece } from './split.ts';

const PARALLEL_FILES = 16;
/** Each partly read file may be a branch of the query, and the kernel plans thousands of branches slowly. */
const MANY_FILES = 64;

interface Run {
  readonly file: FileInfo;
  readonly number: number | undefined;
  /** In the file's order. */
  readonly pieces: [ParquetPiece, ...ParquetPiece[]];
}

export async function open(read: FormatRead<ParquetLayout, ParquetPiece>, context: ReadContext): Promise<string> {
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
    return `SELECT NULL FROM repeat(true, ${read.pieces.reduce((sum, { piece }) => sum + piece.rows, 0)})`;
  }
  const scans = await mapBounded(runs, PARALLEL_FILES, async ({ file, number, pieces }): Promise<FileScan> => {
    const { traits } = pieces[0];
    const groups = pieces.map(({ group }) => group);
    const path = await fetchChunks(
      file,
      pieces.flatMap(({ ranges }) => ranges),
      traits,
      context,
    );
    await verifyPages(file, path, pieces, context.signal);
    const decoder = traits.undecodable.length > 0 ? await import('./byte-stream-split.ts') : undefined;
    // A local file has no holes, and the rows of its pruned groups fail the query's filters anyway.
    const mayWiden = runs.length > MANY_FILES && isLocal(file.location) && !decoder;
    return {
      path,
      location: displayLocation(file.location),
      groups: groups.length === (mayWiden ? traits.keptCount : traits.groupCount) ? undefined : groups,
      decoded: await decoder?.decodeSplitColumns(file, path, traits.undecodable, groups, context),
      rows: pieces.reduce((sum, { rows }) => sum + rows, 0),
      number,
      traits,
    };
  });
  return scanSql(read.columns, scans);
}
