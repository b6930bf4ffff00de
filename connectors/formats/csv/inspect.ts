import { SpringbokError } from '../../../kernel/index.ts';
import type { ReadContext } from '../../context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { type Extent, scanFile } from '../text/scan-file.ts';
import { countLineBreaks, openTextFile, type TextFile } from '../text/text-file.ts';
import { CsvScanner } from './csv-scanner.ts';
import type { Evidence } from './evidence.ts';
import type { CsvOptions } from './options.ts';
import { QUOTING_ADVICE } from './row-rules.ts';
import { type Dialect, findTableStart } from './table-start.ts';

export interface CsvProfile {
  readonly dialect: Dialect;
  readonly extent: Extent;
  readonly hasHeader: boolean;
  readonly hasPlainStart: boolean;
  readonly hasQuotedLineBreaks: boolean;
  /** The most fields with values, and the fewest fields, that a row may have. */
  readonly fields: { readonly most: number; readonly fewest: number };
  /** In the order of the fields. */
  readonly columns: readonly { readonly name: string; readonly evidence: Evidence }[];
}

async function inspectWith(file: TextFile, options: CsvOptions, context: ReadContext): Promise<CsvProfile> {
  const table = await findTableStart(file, options);
  const { dialect, preamble, names, namedFields, hasHeader } = table;
  const scanner = new CsvScanner(file.location, table, options);
  const firstLine = 1 + countLineBreaks(preamble, 0, preamble.length);
  const extent = await scanFile(
    { file, scanner, preamble, firstLine, pieceBytes: options.pieceBytes, splittable: true },
    context,
  );
  const columns = scanner.columns.map(({ evidence }, index) => ({ name: names[index] as string, evidence }));
  const lastUsed = columns.findLastIndex(({ evidence }) =>
    Object.values(evidence.kinds).some(({ value }) => value !== ''),
  );
  return {
    dialect,
    extent,
    hasHeader,
    hasPlainStart: table.isPlain,
    hasQuotedLineBreaks: scanner.hasQuotedLineBreaks,
    fields: { most: names.length, fewest: namedFields },
    columns: columns.slice(0, Math.max(namedFields, lastUsed + 1)),
  };
}

export async function inspectCsv(info: FileInfo, options: CsvOptions, context: ReadContext): Promise<CsvProfile> {
  const file = await openTextFile(info, options, context);
  try {
    return await inspectWith(file, options, context);
  } catch (error) {
    // The first quote that shows a file's way of quoting may come anywhere.
    if (!(error instanceof SpringbokError && error.message.endsWith(QUOTING_ADVICE))) throw error;
    if (options.quote !== undefined || options.escape !== undefined) throw error;
    for (const other of [{ escape: '\\' }, { quote: '' }]) {
      const profile = await inspectWith(file, { ...options, ...other }, context).catch((again: unknown) => {
        if (!(again instanceof SpringbokError && again.code === 'BAD_DATA')) throw again;
      });
      // Only tab-separated files are commonly written with no quoting at all.
      if (profile && (profile.dialect.quote !== '' || profile.dialect.delimiter === '\t')) return profile;
    }
    throw error;
  }
}
