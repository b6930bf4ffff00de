import { sizedCache } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { ExcelOptions } from './options.ts';
import { askParser } from './parser-thread.ts';
import { chunksOf, type SheetTable } from './protocol.ts';

const MAX_BYTES = 128 * 2 ** 20;
/** What a column costs beside its buffers, so that many small tables are bounded too. */
const COLUMN_BYTES = 1024;

const tables = sizedCache<SheetTable[]>(MAX_BYTES);

function bytesOf(table: SheetTable[]): number {
  const overhead = COLUMN_BYTES * (table.flatMap(({ columns }) => columns).length + 1);
  return chunksOf(table).reduce((sum, chunk) => sum + chunk.data.byteLength + chunk.valueOffsets.byteLength, overhead);
}

/** The tables of the chosen sheets, parsed once for both the inspection and the scans of one version of a file. */
export async function loadTables(file: FileInfo, options: ExcelOptions, context: ReadContext): Promise<SheetTable[]> {
  // One option matters only after parsing.
  const key = JSON.stringify([file.location, file.identity, { ...options, errorsAsNull: false }]);
  const known = tables.get(key);
  if (known) return known;
  const table = await askParser(file, { kind: 'tables', options }, context);
  tables.set(key, table, { size: bytesOf(table) });
  return table;
}
