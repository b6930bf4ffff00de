import { sizedCache, sumBy } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { ExcelOptions } from './options.ts';
import { askParser } from './parser-thread.ts';
import { chunksOf, type SheetTable } from './protocol.ts';

const MAX_BYTES = 128 * 2 ** 20;
/** What a column costs beside its buffers, so that many small tables are bounded too. */
const COLUMN_BYTES = 1024;

const cache = sizedCache<SheetTable[]>(MAX_BYTES);

/** The tables of the chosen sheets, parsed once for both the inspection and the scans of one version of a file. */
export async function loadTables(file: FileInfo, options: ExcelOptions, context: ReadContext): Promise<SheetTable[]> {
  // One option matters only after parsing.
  const key = JSON.stringify([file.location, file.identity, { ...options, errorsAsNull: false }]);
  const known = cache.get(key);
  if (known) return known;
  const { tables = [] } = await askParser(file, options, context);
  const bytes = sumBy(chunksOf(tables), ({ data, valueOffsets }) => data.byteLength + valueOffsets.byteLength);
  cache.set(key, tables, { size: bytes + COLUMN_BYTES * (1 + sumBy(tables, ({ columns }) => columns.length)) });
  return tables;
}
