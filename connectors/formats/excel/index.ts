import type { ReadContext } from '../../contracts/context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { Format } from '../format.ts';
import { excelOptions, OPTION_NAMES } from './options.ts';
import { askParser } from './parser-thread.ts';
import type { SheetInfo } from './protocol.ts';
import { openSheets } from './scan.ts';
import { type ExcelLayout, mergeSheets, type SheetProfile } from './schema.ts';
import { loadTables } from './table-cache.ts';

export const format: Format<SheetProfile[], ExcelLayout, null> = {
  optionNames: OPTION_NAMES,
  inspectsWholeFile: true,

  async inspect(file, options, context) {
    const tables = await loadTables(file, excelOptions(options), context);
    return tables.map((table) => ({
      ...table,
      columns: table.columns.map(({ name, letters, kinds, evidence }) => ({ name, letters, kinds, evidence })),
    }));
  },

  merge: mergeSheets,

  split: ({ file, profile }) =>
    profile.some(({ rows }) => rows > 0)
      ? [{ piece: null, label: '', range: { start: 0, end: file.size }, bytes: file.size }]
      : [],

  open: openSheets,
};

/** A workbook's sheets in the order of their tabs. */
export async function listSheets(file: FileInfo, context: ReadContext): Promise<SheetInfo[]> {
  return (await askParser(file, undefined, context)).sheets ?? [];
}
