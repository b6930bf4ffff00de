import type { ReadContext } from '../../contracts/context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { Selection } from './options.ts';
import { askParser } from './parser-thread.ts';
import { chunksOf, type SheetTable } from './protocol.ts';

const MAX_BYTES = 128 * 2 ** 20;
/** What a column costs beside its buffers, so that many small tables are bounded too. */
const COLUMN_BYTES = 1024;

/** The least recently used comes first. */
const tables = new Map<string, SheetTable[]>();

function bytesOf(table: SheetTable[]): number {
  const overhead = COLUMN_BYTES * (table.flatMap(({ columns }) => columns).length + 1);
  return chunksOf(table).reduce((sum, chunk) => sum + chunk.data.byteLength + chunk.valueOffsets.byteLength, overhead);
}

const sizes = new WeakMap<SheetTable[], number>();

function remember(key: string, table: SheetTable[]): void {
  if (!sizes.has(table)) sizes.set(table, bytesOf(table));
  tables.delete(key);
  tables.set(key, table);
  let total = 0;
  for (const [keptKey, kept] of [...tables].reverse()) {
    const bytes = sizes.get(kept) ?? 0;
    if (total + bytes > MAX_BYTES) tables.delete(keptKey);
    else total += bytes;
  }
}

/** The tables of the chosen sheets, parsed once for both the inspection and the scans of one version of a file. */
export async function loadTables(file: FileInfo, selection: Selection, context: ReadContext): Promise<SheetTable[]> {
  const key = JSON.stringify([file.location, file.identity, selection]);
  const table = tables.get(key) ?? (await askParser(file, { kind: 'tables', selection }, context));
  remember(key, table);
  return table;
}
