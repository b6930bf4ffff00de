import { SpringbokError } from '../../../kernel/index.ts';
import type { ReadContext } from '../../context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { Format } from '../format.ts';
import { columnType, type Kind } from './column-type.ts';
import { type ExcelOptions, OPTION_NAMES, parseOptions } from './options.ts';
import { askParser } from './parser-thread.ts';
import type { SheetInfo } from './protocol.ts';
import { openSheets } from './scan.ts';
import { loadTable } from './table-cache.ts';

export type { SheetInfo } from './protocol.ts';

interface SheetProfile {
  readonly sheet: string;
  readonly rows: number;
  readonly columns: readonly { readonly name: string; readonly kinds: readonly Kind[] }[];
}

export const format: Format<SheetProfile, ExcelOptions, null> = {
  optionNames: OPTION_NAMES,
  inspectsWholeFile: true,

  async inspect(file, options, context) {
    const { sheet, rows, columns } = await loadTable(file, parseOptions(options).selection, context);
    return { sheet, rows, columns: columns.map(({ name, kinds }) => ({ name, kinds })) };
  },

  merge(files, options) {
    const layout = parseOptions(options);
    const merged = new Map<string, { name: string; kinds: Set<Kind> }>();
    for (const { name, kinds } of files.flatMap(({ profile }) => profile.columns)) {
      const column = merged.get(name.toLowerCase()) ?? { name, kinds: new Set() };
      for (const kind of kinds) column.kinds.add(kind);
      merged.set(name.toLowerCase(), column);
    }
    const [only] = files;
    if (merged.size === 0 && only && files.length === 1) {
      const where = `${layout.selection.range ? 'that range of ' : ''}sheet '${only.profile.sheet}'`;
      const advice = 'excel_sheets lists the sheets and their ranges';
      throw new SpringbokError('BAD_DATA', `Cannot read '${only.file.location}': ${where} is empty. ${advice}`);
    }
    const typeOf = (kinds: Set<Kind>): string => (layout.allVarchar ? 'VARCHAR' : columnType(kinds));
    return {
      columns: [...merged.values()].map(({ name, kinds }) => ({ name, type: typeOf(kinds) })),
      estimatedRows: files.reduce((sum, { profile }) => sum + profile.rows, 0),
      layout,
    };
  },

  split: ({ file, profile }) =>
    profile.rows === 0 ? [] : [{ piece: null, label: '', range: { start: 0, end: file.size }, bytes: file.size }],

  open: openSheets,
};

/** A workbook's sheets in the order of their tabs. */
export function listSheets(file: FileInfo, context: ReadContext): Promise<SheetInfo[]> {
  return askParser(file, { kind: 'sheets' }, context);
}
